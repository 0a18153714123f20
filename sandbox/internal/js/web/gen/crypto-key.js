// Code generated from src/crypto-key.ts by go generate. DO NOT EDIT.
(function (require) {
var import_dom_exception = require("dom-exception");
var import_idl = require("idl");
const SIGNING = ["sign", "verify"];
const ENCRYPTING = ["encrypt", "decrypt", "wrapKey", "unwrapKey"];
const DERIVING = ["deriveKey", "deriveBits"];
const PUBLIC_USAGES = ["verify", "encrypt", "wrapKey"];
const USAGES = {
  HMAC: SIGNING,
  "AES-GCM": ENCRYPTING,
  "AES-CBC": ENCRYPTING,
  PBKDF2: DERIVING,
  HKDF: DERIVING,
  "RSASSA-PKCS1-v1_5": SIGNING,
  "RSA-PSS": SIGNING,
  "RSA-OAEP": ENCRYPTING,
  ECDSA: SIGNING,
  ECDH: DERIVING,
  Ed25519: SIGNING
};
function fail(name, message) {
  throw new import_dom_exception.DOMException(message, name);
}
function failingAs(name, operation) {
  try {
    return operation();
  } catch (error) {
    if (error instanceof import_dom_exception.DOMException) throw error;
    return fail(name, error.message);
  }
}
function nameAmong(names, algorithm) {
  const given = typeof algorithm === "object" ? algorithm?.name : algorithm;
  if (given === void 0) throw new TypeError("An algorithm's name is missing");
  const name = names.find((known) => known.toUpperCase() === `${given}`.toUpperCase());
  return name ?? fail("NotSupportedError", `The algorithm ${given} is not one of ${names.join(", ")}`);
}
function paramsOf(algorithm) {
  const name = nameAmong(Object.keys(USAGES), algorithm);
  return typeof algorithm === "object" ? Object.create(algorithm, { name: { value: name } }) : { name };
}
function hashOf(algorithm) {
  return nameAmong(["SHA-1", "SHA-256", "SHA-384", "SHA-512"], algorithm);
}
function usagesFor(name, type) {
  if (type === void 0 || type === "secret") return USAGES[name];
  return USAGES[name].filter((usage) => PUBLIC_USAGES.includes(usage) === (type === "public"));
}
function checkUsages(usages, allowed) {
  const wrong = usages.find((usage) => !allowed.includes(usage));
  if (wrong !== void 0) fail("SyntaxError", `This key cannot have the usage "${wrong}"`);
}
function newCryptoKey(key) {
  const allowed = usagesFor(key.algorithm.name, key.type);
  checkUsages(key.usages, allowed);
  if (key.usages.length === 0 && key.type !== "public") fail("SyntaxError", `A ${key.type} key needs a usage`);
  return new CryptoKey(import_idl.INTERNAL, { ...key, usages: [...new Set(key.usages)] });
}
let keyOf;
class CryptoKey {
  #key;
  /** Copies, so that changing them changes nothing. */
  #algorithm;
  #usages;
  static {
    keyOf = (key) => {
      if (!(key instanceof CryptoKey)) throw new TypeError("The key must be a CryptoKey");
      return key.#key;
    };
  }
  constructor(internal, key) {
    (0, import_idl.requireInternal)(internal);
    const { algorithm } = key;
    this.#key = key;
    this.#algorithm = algorithm.hash ? { ...algorithm, hash: { ...algorithm.hash } } : { ...algorithm };
    this.#usages = [...key.usages];
  }
  get type() {
    return this.#key.type;
  }
  get extractable() {
    return this.#key.extractable;
  }
  get algorithm() {
    return this.#algorithm;
  }
  get usages() {
    return this.#usages;
  }
  get [Symbol.toStringTag]() {
    return "CryptoKey";
  }
}
return ({
  CryptoKey,
  checkUsages,
  fail,
  failingAs,
  hashOf,
  keyOf,
  newCryptoKey,
  paramsOf,
  usagesFor
});
})
