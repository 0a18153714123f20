// The operations of this folder, which its Go files implement.
import type { Data } from "../web/base/host";

export function compareBytes(a: Data, b: Data): number;
export function indexOfBytes(haystack: Data, needle: Data, last: boolean): number;
