// Code generated from src/blob.ts by go generate. DO NOT EDIT.
(function (require) {
var import_body_source = require("body-source");
var import_host = require("host");
var import_idl = require("idl");
let bytesOfBlob;
let adoptBlob;
function partBytes(part) {
  if (part instanceof Blob) return bytesOfBlob(part);
  return (0, import_idl.isBufferSource)(part) ? (0, import_idl.viewOf)(part) : (0, import_host.toBytes)(`${part}`, "utf8");
}
class Blob {
  #bytes;
  #type;
  static {
    bytesOfBlob = (blob) => blob.#bytes;
    adoptBlob = (bytes, type) => {
      const blob = new Blob([], { type });
      blob.#bytes = bytes;
      return blob;
    };
  }
  constructor(parts = [], options = void 0) {
    if (typeof parts !== "object" || parts === null) throw new TypeError("A blob's parts must be a list");
    const list = [...parts];
    const [only] = list;
    this.#bytes = list.length === 1 && !(0, import_idl.isBufferSource)(only) ? partBytes(only) : (0, import_idl.concat)(list.map(partBytes));
    const type = `${options?.type ?? ""}`;
    this.#type = /[^ -~]/.test(type) ? "" : type.toLowerCase();
  }
  get size() {
    return this.#bytes.length;
  }
  get type() {
    return this.#type;
  }
  slice(start, end, type = "") {
    return adoptBlob(this.#bytes.subarray(start, end), type);
  }
  stream() {
    return (0, import_body_source.streamBytes)(() => this.#bytes);
  }
  async text() {
    return (0, import_host.adoptText)(this.#bytes);
  }
  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }
  async bytes() {
    return this.#bytes.slice();
  }
  get [Symbol.toStringTag]() {
    return "Blob";
  }
}
class File extends Blob {
  #name;
  #lastModified;
  constructor(parts, name, options) {
    if (name === void 0) throw new TypeError("A file needs its parts and a name");
    super(parts, options);
    this.#name = `${name}`.toWellFormed();
    this.#lastModified = options?.lastModified === void 0 ? Date.now() : Number(options.lastModified) || 0;
  }
  get name() {
    return this.#name;
  }
  get lastModified() {
    return this.#lastModified;
  }
  get [Symbol.toStringTag]() {
    return "File";
  }
}
return ({
  Blob,
  File,
  adoptBlob,
  bytesOfBlob
});
})
