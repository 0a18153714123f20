// Code generated from src/crypto.ts by go generate. DO NOT EDIT.
(function (require) {
var import_dom_exception = require("dom-exception");
var import_host = require("host");
var import_idl = require("idl");
var import_subtle = require("subtle");
class Crypto {
  #subtle;
  constructor(key = void 0) {
    (0, import_idl.requireInternal)(key);
  }
  get subtle() {
    this.#subtle ??= new import_subtle.SubtleCrypto(import_idl.INTERNAL);
    return this.#subtle;
  }
  getRandomValues(target) {
    const type = ArrayBuffer.isView(target) ? `${Reflect.get(target, Symbol.toStringTag)}` : "";
    if (!type.includes("nt")) throw new import_dom_exception.DOMException("The array must be of integers", "TypeMismatchError");
    if (target.byteLength > 65536)
      throw new import_dom_exception.DOMException("At most 65,536 bytes can be asked for", "QuotaExceededError");
    (0, import_host.fillRandom)(target);
    return target;
  }
  randomUUID() {
    const bytes = new Uint8Array(16);
    (0, import_host.fillRandom)(bytes);
    bytes[6] = bytes[6] & 15 | 64;
    bytes[8] = bytes[8] & 63 | 128;
    const hex = (0, import_host.toText)(bytes, "hex");
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  }
  get [Symbol.toStringTag]() {
    return "Crypto";
  }
}
const crypto = new Crypto(import_idl.INTERNAL);
return ({
  Crypto,
  crypto
});
})
