// https://nodejs.org/api/string_decoder.html
import { type Codec, toText } from "../../web/base/host";
import { concat, viewOf } from "../../web/base/idl";
import { codecOf } from "./buffer";
import { invalidType } from "./errors";

const NOTHING = new Uint8Array(0);

/** Counts the bytes at the end that are only the start of a character. */
function unfinished(bytes: Uint8Array, codec: Codec): number {
  const { length } = bytes;
  if (codec === "base64" || codec === "base64url") return length % 3;
  if (codec === "utf16le") {
    const odd = length % 2;
    return (bytes[length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
  }
  for (let count = 1; codec === "utf8" && count <= Math.min(3, length); count++) {
    const byte = bytes[length - count];
    if ((byte & 0xc0) === 0x80) continue;
    const needed = byte >= 0xf8 ? 1 : byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    return count < needed ? count : 0;
  }
  return 0;
}

class Decoder {
  declare encoding: Codec;
  declare _held: Uint8Array;

  write(chunk: unknown): string {
    if (typeof chunk === "string") return chunk;
    if (!ArrayBuffer.isView(chunk)) throw invalidType("buf", "a Buffer or a string", chunk);
    const bytes = this._held.length > 0 ? concat([this._held, viewOf(chunk)]) : viewOf(chunk);
    const whole = bytes.length - unfinished(bytes, this.encoding);
    this._held = whole < bytes.length ? bytes.slice(whole) : NOTHING;
    return toText(bytes.subarray(0, whole), this.encoding);
  }

  end(chunk?: unknown): string {
    const text = chunk === undefined ? "" : this.write(chunk);
    const rest = toText(this._held, this.encoding);
    this._held = NOTHING;
    return text + rest;
  }
}

export type StringDecoder = Decoder;

/** A function, since old code inherits from it with StringDecoder.call(this). */
export const StringDecoder = function StringDecoder(this: Decoder, encoding?: string) {
  this.encoding = codecOf(encoding);
  this._held = NOTHING;
} as unknown as new (
  encoding?: string,
) => Decoder;

Object.defineProperty(StringDecoder, "prototype", { value: Decoder.prototype });
Decoder.prototype.constructor = StringDecoder;

export const exported = { StringDecoder };
