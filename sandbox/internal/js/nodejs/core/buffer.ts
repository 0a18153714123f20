// https://nodejs.org/api/buffer.html

import { type Bytes, type Codec, encodeInto, toBytes, toText, utf8Length } from "../../web/base/host";
import { viewOf } from "../../web/base/idl";
import { atob, btoa } from "../../web/encoding/base64";
import { Blob, File } from "../../web/file/blob";
import { addNumberMethods } from "./buffer-numbers";
import { invalidType, requireInteger } from "./errors";
import { compareBytes, indexOfBytes, isUTF8 } from "./host";

const MAX_LENGTH = 2 ** 32;
const MAX_STRING_LENGTH = 2 ** 29 - 24;

const CODECS = new Map<string, Codec>([
  ["utf8", "utf8"],
  ["utf16le", "utf16le"],
  ["ucs2", "utf16le"],
  ["latin1", "latin1"],
  ["binary", "latin1"],
  ["ascii", "ascii"],
  ["hex", "hex"],
  ["base64", "base64"],
  ["base64url", "base64url"],
]);

const findCodec = (name: string): Codec | undefined => CODECS.get(name.toLowerCase().replace("-", ""));

export function codecOf(encoding: unknown): Codec {
  const codec = encoding ? findCodec(`${encoding}`) : "utf8";
  if (!codec) throw Object.assign(new TypeError(`Unknown encoding: ${encoding}`), { code: "ERR_UNKNOWN_ENCODING" });
  return codec;
}

type Needle = string | number | Uint8Array;

function bytesOf(value: Needle, encoding?: unknown): Uint8Array {
  if (typeof value === "string") return toBytes(value, codecOf(encoding));
  return value instanceof Uint8Array ? value : Uint8Array.of(value);
}

function search(haystack: Uint8Array, value: Needle, from: unknown, encoding: unknown, last: boolean): number {
  const needle = bytesOf(value, typeof from === "string" ? from : encoding);
  let offset = typeof from === "number" && !Number.isNaN(from) ? Math.trunc(from) : last ? haystack.length : 0;
  if (offset < 0) offset += haystack.length;
  if (last) return offset < 0 ? -1 : indexOfBytes(haystack.subarray(0, offset + needle.length), needle, true);
  offset = Math.min(Math.max(offset, 0), haystack.length);
  const found = indexOfBytes(haystack.subarray(offset), needle, false);
  return found < 0 ? -1 : found + offset;
}

/** The class of every buffer. Buffer itself is a function, since old code calls it without new. */
class NodeBuffer extends Uint8Array {
  toString(encoding?: string, start = 0, end = this.length): string {
    return toText(this.subarray(Math.max(start, 0), Math.max(end, 0)), codecOf(encoding));
  }

  toJSON(): { type: string; data: number[] } {
    return { type: "Buffer", data: Array.from(this) };
  }

  /** Takes (text, offset?, length?, encoding?). */
  write(text: string, ...rest: (string | number | undefined)[]): number {
    const [offset = 0, length = this.length] = rest.filter((argument) => typeof argument !== "string");
    if (offset < 0 || offset > this.length) throw new RangeError('The value of "offset" is out of range');
    const codec = codecOf(rest.find((argument) => typeof argument === "string"));
    const target = this.subarray(offset, offset + length);
    if (codec === "utf8") return encodeInto(text, target)[1];
    const bytes = toBytes(text, codec).subarray(0, codec === "utf16le" ? target.length & ~1 : target.length);
    target.set(bytes);
    return bytes.length;
  }

  /** Takes (value, start?, end?, encoding?). */
  fill(value: Needle, ...rest: (string | number | undefined)[]): this {
    const [start = 0, end = this.length] = rest.filter((argument) => typeof argument !== "string");
    const pattern = bytesOf(
      value,
      rest.find((argument) => typeof argument === "string"),
    );
    if (pattern.length <= 1) return super.fill(pattern[0] ?? 0, start, end);
    const target = this.subarray(start, end);
    target.set(pattern.subarray(0, target.length));
    for (let filled = pattern.length; filled < target.length; filled *= 2) target.copyWithin(filled, 0, filled);
    return this;
  }

  slice(start?: number, end?: number): Bytes {
    return this.subarray(start, end);
  }

  copy(target: Uint8Array, targetStart = 0, start = 0, end = this.length): number {
    const bytes = this.subarray(start, Math.min(end, start + Math.max(target.length - targetStart, 0)));
    if (bytes.length > 0) target.set(bytes, targetStart);
    return bytes.length;
  }

  equals(other: Uint8Array): boolean {
    return compare(this, other) === 0;
  }

  compare(other: Uint8Array, otherStart?: number, otherEnd?: number, start?: number, end?: number): number {
    return compare(this.subarray(start, end), other.subarray(otherStart, otherEnd));
  }

  indexOf(value: Needle, from?: unknown, encoding?: string): number {
    return search(this, value, from, encoding, false);
  }

  lastIndexOf(value: Needle, from?: unknown, encoding?: string): number {
    return search(this, value, from, encoding, true);
  }

  includes(value: Needle, from?: unknown, encoding?: string): boolean {
    return search(this, value, from, encoding, false) >= 0;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const shown = Array.from(this.subarray(0, 50), (byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const more = this.length - 50;
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? "s" : ""}` : ""}>`;
  }
}

export type Buffer = NodeBuffer;

addNumberMethods(NodeBuffer.prototype);

// Node does not document utf8Slice, latin1Write and their like, but parsers use them for speed.
for (const [name, codec] of CODECS) {
  Object.assign(NodeBuffer.prototype, {
    [`${name}Slice`](this: NodeBuffer, start?: number, end?: number) {
      return toText(this.subarray(start, end), codec);
    },
    [`${name}Write`](this: NodeBuffer, text: string, offset?: number, length?: number) {
      return NodeBuffer.prototype.write.call(this, text, offset, length, codec);
    },
  });
}

/** Views bytes as a buffer. It is no copy. */
export function bufferOf(view: ArrayBufferView): NodeBuffer {
  return view instanceof NodeBuffer
    ? view
    : new NodeBuffer(view.buffer as ArrayBuffer, view.byteOffset, view.byteLength);
}

/** Reads an argument that may be a string in some encoding, or any kind of bytes. */
export function binaryOf(name: string, data: unknown, encoding?: string): NodeBuffer {
  if (typeof data === "string") return from(data, encoding === "buffer" ? undefined : encoding);
  if (data instanceof ArrayBuffer) return new NodeBuffer(data);
  if (ArrayBuffer.isView(data)) return bufferOf(data);
  throw invalidType(name, "a string, a Buffer, a typed array or an ArrayBuffer", data);
}

function compare(a: Uint8Array, b: Uint8Array): number {
  if (!(a instanceof Uint8Array && b instanceof Uint8Array)) throw new TypeError("Only buffers can be compared");
  return compareBytes(a, b);
}

function from(value: unknown, encodingOrOffset?: unknown, length?: number): NodeBuffer {
  if (typeof value === "string") return new NodeBuffer(toBytes(value, codecOf(encodingOrOffset)).buffer);
  if (value instanceof ArrayBuffer) return new NodeBuffer(value, encodingOrOffset as number, length);
  if (value instanceof String) return from(`${value}`, encodingOrOffset);
  const list = value as ArrayLike<number> & { type?: string; data?: number[] };
  if (typeof list === "object" && list?.length !== undefined) return new NodeBuffer(list);
  if (list?.type === "Buffer" && Array.isArray(list.data)) return new NodeBuffer(list.data);
  const primitive =
    typeof value === "object" && value !== null && Reflect.get(value, Symbol.toPrimitive)?.call(value, "string");
  if (typeof primitive === "string") return from(primitive, encodingOrOffset);
  throw invalidType("value", "a string, a Buffer, an ArrayBuffer or an array", value);
}

function alloc(size: number, fill?: Needle, encoding?: string): NodeBuffer {
  if (typeof size !== "number") throw invalidType("size", "a number", size);
  if (!(size >= 0)) requireInteger("size", size, 0);
  const buffer = new NodeBuffer(size);
  return fill === undefined ? buffer : buffer.fill(fill, 0, size, encoding);
}

function concat(list: Uint8Array[], size?: number): NodeBuffer {
  if (!list.every((item) => item instanceof Uint8Array)) throw new TypeError("Buffer.concat takes a list of buffers");
  const whole = new NodeBuffer(size ?? list.reduce((sum, item) => sum + item.length, 0));
  let offset = 0;
  for (const item of list) offset += NodeBuffer.prototype.copy.call(item, whole, offset);
  return whole;
}

function byteLength(value: string | ArrayBufferView, encoding?: string): number {
  if (typeof value !== "string") return value.byteLength;
  const codec = findCodec(encoding ?? "") ?? "utf8";
  return codec === "utf8" ? utf8Length(value) : toBytes(value, codec).length;
}

function construct(value: unknown, encodingOrOffset?: unknown, length?: number): NodeBuffer {
  return typeof value === "number" ? alloc(value) : from(value, encodingOrOffset, length);
}

export const Buffer = Object.assign(construct, {
  prototype: NodeBuffer.prototype,
  from,
  of: (...bytes: number[]): NodeBuffer => new NodeBuffer(bytes),
  alloc,
  allocUnsafe: (size: number): NodeBuffer => alloc(size),
  allocUnsafeSlow: (size: number): NodeBuffer => alloc(size),
  poolSize: 8192,
  copyBytesFrom: (view: Uint8Array, offset = 0, length = view.length): NodeBuffer =>
    new NodeBuffer(viewOf(view.subarray(offset, offset + length))),
  concat,
  compare,
  byteLength,
  isBuffer: (value: unknown): boolean => value instanceof NodeBuffer,
  isEncoding: (name: unknown): boolean => typeof name === "string" && findCodec(name) !== undefined,
});

Object.defineProperties(Buffer, { name: { value: "Buffer" }, [Symbol.species]: { value: NodeBuffer } });
Object.defineProperty(NodeBuffer.prototype, "constructor", { value: Buffer });

export const exported = {
  Buffer,
  SlowBuffer: Buffer,
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  INSPECT_MAX_BYTES: 50,
  constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  isUtf8: (data: unknown): boolean => isUTF8(viewOf(data)),
  isAscii: (data: unknown): boolean => viewOf(data).every((byte) => byte < 0x80),
  transcode: (source: Uint8Array, fromEncoding: string, toEncoding: string): NodeBuffer => {
    const text = toText(source, codecOf(fromEncoding));
    const highest = { latin1: 0xff, ascii: 0x7f }[codecOf(toEncoding) as string] ?? 0x10ffff;
    return from(Array.from(text, (it) => ((it.codePointAt(0) ?? 0) > highest ? "?" : it)).join(""), toEncoding);
  },
  get Blob(): unknown {
    return Blob;
  },
  get File(): unknown {
    return File;
  },
  atob: (data: unknown): string => atob(data),
  btoa: (data: unknown): string => btoa(data),
};
