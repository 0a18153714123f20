// Code generated from src/encoding.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
class TextEncoder {
  get encoding() {
    return "utf-8";
  }
  encode(text = "") {
    return (0, import_host.toBytes)(`${text}`, "utf8");
  }
  encodeInto(text, target) {
    if (!(target instanceof Uint8Array)) throw new TypeError("encodeInto writes to a Uint8Array");
    const [read, written] = (0, import_host.encodeInto)(`${text}`, target);
    return { read, written };
  }
  get [Symbol.toStringTag]() {
    return "TextEncoder";
  }
}
class TextDecoder {
  #decoder;
  #encoding;
  #fatal;
  #ignoreBOM;
  #atStart = true;
  constructor(label = "utf-8", options = void 0) {
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
    const made = (0, import_host.newDecoder)(`${label}`, this.#fatal);
    if (!made) throw new RangeError(`The "${label}" encoding is not supported`);
    this.#decoder = made[0];
    this.#encoding = made[1];
  }
  get encoding() {
    return this.#encoding;
  }
  get fatal() {
    return this.#fatal;
  }
  get ignoreBOM() {
    return this.#ignoreBOM;
  }
  decode(input, options) {
    if (input !== void 0 && (typeof input !== "object" || input === null)) {
      throw new TypeError("decode takes an ArrayBuffer or a view of one");
    }
    const stream = Boolean(options?.stream);
    const atStart = this.#atStart;
    this.#atStart = true;
    const text = (0, import_host.decode)(this.#decoder, input, stream);
    this.#atStart = !stream || atStart && text === "";
    return atStart && !this.#ignoreBOM && text.charCodeAt(0) === 65279 ? text.slice(1) : text;
  }
  get [Symbol.toStringTag]() {
    return "TextDecoder";
  }
}
return ({
  TextDecoder,
  TextEncoder
});
})
