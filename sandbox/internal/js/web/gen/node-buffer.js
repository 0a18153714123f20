// Code generated from src/node-buffer.ts by go generate. DO NOT EDIT.
(function (require) {
var import_base64 = require("base64");
var import_blob = require("blob");
var import_host = require("host");
var import_node_buffer_numbers = require("node-buffer-numbers");
const CODECS = /* @__PURE__ */ new Map([
  ["utf8", "utf8"],
  ["utf16le", "utf16le"],
  ["ucs2", "utf16le"],
  ["latin1", "latin1"],
  ["binary", "latin1"],
  ["ascii", "ascii"],
  ["hex", "hex"],
  ["base64", "base64"],
  ["base64url", "base64url"]
]);
const findCodec = (name) => CODECS.get(name.toLowerCase().replace("-", ""));
function codecOf(encoding) {
  const codec = encoding ? findCodec(`${encoding}`) : "utf8";
  if (!codec) throw Object.assign(new TypeError(`Unknown encoding: ${encoding}`), { code: "ERR_UNKNOWN_ENCODING" });
  return codec;
}
function bytesOf(value, encoding) {
  if (typeof value === "string") return (0, import_host.toBytes)(value, codecOf(encoding));
  return value instanceof Uint8Array ? value : Uint8Array.of(value);
}
function search(haystack, value, from2, encoding, last) {
  const needle = bytesOf(value, typeof from2 === "string" ? from2 : encoding);
  let offset = typeof from2 === "number" && !Number.isNaN(from2) ? Math.trunc(from2) : last ? haystack.length : 0;
  if (offset < 0) offset += haystack.length;
  if (last) return offset < 0 ? -1 : (0, import_host.indexOfBytes)(haystack.subarray(0, offset + needle.length), needle, true);
  offset = Math.min(Math.max(offset, 0), haystack.length);
  const found = (0, import_host.indexOfBytes)(haystack.subarray(offset), needle, false);
  return found < 0 ? -1 : found + offset;
}
class NodeBuffer extends Uint8Array {
  toString(encoding, start = 0, end = this.length) {
    return (0, import_host.toText)(this.subarray(Math.max(start, 0), Math.max(end, 0)), codecOf(encoding));
  }
  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  }
  /** Takes (text, offset?, length?, encoding?). */
  write(text, ...rest) {
    const [offset = 0, length = this.length] = rest.filter((argument) => typeof argument !== "string");
    if (offset < 0 || offset > this.length) throw new RangeError('The value of "offset" is out of range');
    const codec = codecOf(rest.find((argument) => typeof argument === "string"));
    const target = this.subarray(offset, offset + length);
    if (codec === "utf8") return (0, import_host.encodeInto)(text, target)[1];
    const bytes = (0, import_host.toBytes)(text, codec).subarray(0, codec === "utf16le" ? target.length & ~1 : target.length);
    target.set(bytes);
    return bytes.length;
  }
  /** Takes (value, start?, end?, encoding?). */
  fill(value, ...rest) {
    const [start = 0, end = this.length] = rest.filter((argument) => typeof argument !== "string");
    const pattern = bytesOf(
      value,
      rest.find((argument) => typeof argument === "string")
    );
    if (pattern.length <= 1) return super.fill(pattern[0] ?? 0, start, end);
    const target = this.subarray(start, end);
    target.set(pattern.subarray(0, target.length));
    for (let filled = pattern.length; filled < target.length; filled *= 2) target.copyWithin(filled, 0, filled);
    return this;
  }
  slice(start, end) {
    return this.subarray(start, end);
  }
  copy(target, targetStart = 0, start = 0, end = this.length) {
    const bytes = this.subarray(start, Math.min(end, start + Math.max(target.length - targetStart, 0)));
    if (bytes.length > 0) target.set(bytes, targetStart);
    return bytes.length;
  }
  equals(other) {
    return compare(this, other) === 0;
  }
  compare(other, otherStart, otherEnd, start, end) {
    return compare(this.subarray(start, end), other.subarray(otherStart, otherEnd));
  }
  indexOf(value, from2, encoding) {
    return search(this, value, from2, encoding, false);
  }
  lastIndexOf(value, from2, encoding) {
    return search(this, value, from2, encoding, true);
  }
  includes(value, from2, encoding) {
    return search(this, value, from2, encoding, false) >= 0;
  }
  [/* @__PURE__ */ Symbol.for("nodejs.util.inspect.custom")]() {
    const shown = Array.from(this.subarray(0, 50), (byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const more = this.length - 50;
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? "s" : ""}` : ""}>`;
  }
}
(0, import_node_buffer_numbers.addNumberMethods)(NodeBuffer.prototype);
function compare(a, b) {
  if (!(a instanceof Uint8Array && b instanceof Uint8Array)) throw new TypeError("Only buffers can be compared");
  return (0, import_host.compareBytes)(a, b);
}
function from(value, encodingOrOffset, length) {
  if (typeof value === "string") return new NodeBuffer((0, import_host.toBytes)(value, codecOf(encodingOrOffset)).buffer);
  if (value instanceof ArrayBuffer) return new NodeBuffer(value, encodingOrOffset, length);
  if (value instanceof String) return from(`${value}`, encodingOrOffset);
  const list = value;
  if (typeof list === "object" && list?.length !== void 0) return new NodeBuffer(list);
  if (list?.type === "Buffer" && Array.isArray(list.data)) return new NodeBuffer(list.data);
  throw new TypeError("Buffer.from takes a string, a Buffer, an ArrayBuffer or an array");
}
function alloc(size, fill, encoding) {
  if (typeof size !== "number") throw new TypeError("A buffer's size must be a number");
  const buffer = new NodeBuffer(size);
  return fill === void 0 ? buffer : buffer.fill(fill, 0, size, encoding);
}
function concat(list, size) {
  if (!list.every((item) => item instanceof Uint8Array)) throw new TypeError("Buffer.concat takes a list of buffers");
  const whole = new NodeBuffer(size ?? list.reduce((sum, item) => sum + item.length, 0));
  let offset = 0;
  for (const item of list) offset += NodeBuffer.prototype.copy.call(item, whole, offset);
  return whole;
}
function byteLength(value, encoding) {
  if (typeof value !== "string") return value.byteLength;
  const codec = findCodec(encoding ?? "") ?? "utf8";
  return codec === "utf8" ? (0, import_host.utf8Length)(value) : (0, import_host.toBytes)(value, codec).length;
}
function construct(value, encodingOrOffset, length) {
  return typeof value === "number" ? alloc(value) : from(value, encodingOrOffset, length);
}
const Buffer = Object.assign(construct, {
  prototype: NodeBuffer.prototype,
  from,
  of: (...bytes) => new NodeBuffer(bytes),
  alloc,
  allocUnsafe: (size) => alloc(size),
  allocUnsafeSlow: (size) => alloc(size),
  concat,
  compare,
  byteLength,
  isBuffer: (value) => value instanceof NodeBuffer,
  isEncoding: (name) => typeof name === "string" && findCodec(name) !== void 0
});
Object.defineProperties(Buffer, { name: { value: "Buffer" }, [Symbol.species]: { value: NodeBuffer } });
Object.defineProperty(NodeBuffer.prototype, "constructor", { value: Buffer });
const exported = {
  Buffer,
  get Blob() {
    return import_blob.Blob;
  },
  get File() {
    return import_blob.File;
  },
  atob: (data) => (0, import_base64.atob)(data),
  btoa: (data) => (0, import_base64.btoa)(data)
};
return ({
  Buffer,
  exported
});
})
