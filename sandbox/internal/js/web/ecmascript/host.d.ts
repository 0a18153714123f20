// The operations of this folder, which its Go files implement.
import type { Handle } from "../base/host";

export function newMatcher(source: string, flags: string): Handle;
export function matchIndices(matcher: Handle, input: string, at: number): [name: string, span?: [number, number]][];
