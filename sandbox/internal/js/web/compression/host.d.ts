// The operations of this folder, which its Go files implement.
import type { Bytes, Data, Handle } from "../base/host";

export function newCompressor(format: string): Handle;
/** An absent chunk ends the input. With flush, all the input so far can be read from the output. */
export function compress(compressor: Handle, chunk?: Data, flush?: boolean): Bytes;
export function newDecompressor(format: string): Handle;
export function feed(decompressor: Handle, chunk?: Data): void;
/** Gives a bounded piece of the output, or nothing if all that was fed is used up. */
export function decompress(decompressor: Handle): Bytes | undefined;
export function discard(decompressor: Handle): void;
