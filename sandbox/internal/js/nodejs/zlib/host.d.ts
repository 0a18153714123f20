// The operations of this folder, which its Go files implement. The handles are those of the Compression standard's.
import type { Data, Handle } from "../../web/base/host";

export type Format = "gzip" | "deflate" | "raw" | "brotli";
export function newZlibWriter(format: Format, level: number, windowBits: number, dictionary?: Data): Handle;
/** "either" is gzip or deflate. Input that ends early is an error unless isPartial is set. */
export function newZlibReader(format: Format | "either", isPartial: boolean, dictionary?: Data): Handle;
export function crc32(data: Data, start: number): number;
