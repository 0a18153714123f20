// The operations of this folder, which its Go files implement.
import type { Data, Handle } from "../base/host";

export function newDecoder(label: string, fatal: boolean): [decoder: Handle, encoding: string] | undefined;
export function decode(decoder: Handle, bytes: Data | undefined, stream: boolean): string;
export function strictBase64(text: string): string | undefined;
