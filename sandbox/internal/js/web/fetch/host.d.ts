// The operations of this folder, which its Go files implement.
import type { Bytes, Data, Handle, Pair } from "../base/host";

export function requestHeaders(request: Handle): Pair[];
/** Parses JSON, or throws a SyntaxError. No object in the result can pass for an envelope. */
export function parseData(text: string): unknown;
export function parseMultipart(
  body: Data,
  boundary: string,
): [name: string, content: Bytes, filename?: string, type?: string][];
