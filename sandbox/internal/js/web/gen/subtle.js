// Code generated from src/subtle.ts by go generate. DO NOT EDIT.
(function (require) {
var import_crypto_key = require("crypto-key");
var import_host = require("host");
var import_idl = require("idl");
var import_subtle_keys = require("subtle-keys");
function use(algorithm, cryptoKey, usage) {
  const [params, key] = [(0, import_crypto_key.paramsOf)(algorithm), (0, import_crypto_key.keyOf)(cryptoKey)];
  if (key.algorithm.name !== params.name) (0, import_crypto_key.fail)("InvalidAccessError", `The key is for ${key.algorithm.name}`);
  if (!key.usages.includes(usage)) (0, import_crypto_key.fail)("InvalidAccessError", `The key lacks the usage "${usage}"`);
  return [params, key];
}
function digest(hash, data, hmacKey) {
  const state = (0, import_host.newHash)(hash, hmacKey);
  (0, import_host.updateHash)(state, data);
  return (0, import_host.sumHash)(state);
}
function integer(params, name) {
  const value = Math.trunc(Number(params[name]));
  if (!(value >= 0 && value < 2 ** 32)) throw new TypeError(`The algorithm's ${name} is missing or out of range`);
  return value;
}
const hashFor = (params, key) => params.name === "ECDSA" ? (0, import_crypto_key.hashOf)(params.hash) : key.algorithm.hash?.name ?? "";
const saltFor = (params) => params.name === "RSA-PSS" ? integer(params, "saltLength") : void 0;
const optionalBytes = (value) => value === void 0 ? "" : (0, import_idl.viewOf)(value);
function crypt(encrypt, [params, key], data) {
  let operation;
  if (params.name === "RSA-OAEP") {
    const label = optionalBytes(params.label);
    operation = () => (0, import_host.rsaOAEP)(key.material, hashFor(params, key), data, label);
  } else {
    const [secret, iv, extra] = [key.material, (0, import_idl.viewOf)(params.iv, "iv"), optionalBytes(params.additionalData)];
    const tagBits = Number(params.tagLength ?? 128);
    operation = () => params.name === "AES-CBC" ? (0, import_host.aesCBC)(encrypt, secret, iv, data) : (0, import_host.aesGCM)(encrypt, secret, iv, data, extra, tagBits % 8 === 0 ? tagBits / 8 : 0);
  }
  return (0, import_crypto_key.failingAs)("OperationError", operation).buffer;
}
function derive([params, key], bits) {
  if (params.name === "ECDH") {
    const other = (0, import_crypto_key.keyOf)(params.public);
    if (other.type !== "public" || other.algorithm.name !== "ECDH") (0, import_crypto_key.fail)("InvalidAccessError", "Not a public ECDH key");
    const shared = (0, import_crypto_key.failingAs)("InvalidAccessError", () => (0, import_host.ecdh)(key.material, other.material));
    if ((bits ?? 0) > shared.length * 8) (0, import_crypto_key.fail)("OperationError", "The shared secret is shorter than that");
    return shared.slice(0, Math.ceil((bits ?? shared.length * 8) / 8));
  }
  if (typeof bits !== "number" || bits % 8 !== 0 || bits < 0 || bits >= 2 ** 32) {
    (0, import_crypto_key.fail)("OperationError", "The length must be a multiple of 8");
  }
  const [hash, secret, salt] = [(0, import_crypto_key.hashOf)(params.hash), key.material, (0, import_idl.viewOf)(params.salt, "salt")];
  if (params.name === "HKDF") {
    const info = (0, import_idl.viewOf)(params.info, "info");
    return (0, import_crypto_key.failingAs)("OperationError", () => (0, import_host.hkdf)(hash, secret, salt, info, bits / 8));
  }
  const iterations = integer(params, "iterations") || (0, import_crypto_key.fail)("OperationError", "There must be at least one iteration");
  return bits === 0 ? new Uint8Array() : (0, import_host.pbkdf2)(hash, secret, salt, iterations, bits / 8);
}
const access = (extractable, usages) => ({
  extractable: Boolean(extractable),
  usages: [...usages]
});
class SubtleCrypto {
  constructor(key = void 0) {
    (0, import_idl.requireInternal)(key);
  }
  async digest(algorithm, data) {
    return digest((0, import_crypto_key.hashOf)(algorithm), (0, import_idl.viewOf)(data)).buffer;
  }
  async sign(algorithm, cryptoKey, data) {
    const [params, key] = use(algorithm, cryptoKey, "sign");
    const [hash, bytes, salt] = [hashFor(params, key), (0, import_idl.viewOf)(data), saltFor(params)];
    if (params.name === "HMAC") return digest(hash, bytes, key.material).buffer;
    return (0, import_crypto_key.failingAs)("OperationError", () => (0, import_host.sign)(key.material, hash, bytes, salt)).buffer;
  }
  async verify(algorithm, cryptoKey, signature, data) {
    const [params, key] = use(algorithm, cryptoKey, "verify");
    const [hash, bytes, claimed] = [hashFor(params, key), (0, import_idl.viewOf)(data), (0, import_idl.viewOf)(signature, "The signature")];
    if (params.name === "HMAC") return (0, import_host.sameBytes)(digest(hash, bytes, key.material), claimed);
    return (0, import_host.verify)(key.material, hash, bytes, saltFor(params), claimed);
  }
  async encrypt(algorithm, key, data) {
    return crypt(true, use(algorithm, key, "encrypt"), (0, import_idl.viewOf)(data));
  }
  async decrypt(algorithm, key, data) {
    return crypt(false, use(algorithm, key, "decrypt"), (0, import_idl.viewOf)(data));
  }
  async deriveBits(algorithm, key, bits) {
    return derive(use(algorithm, key, "deriveBits"), bits).buffer;
  }
  async deriveKey(algorithm, key, type, extractable, usages) {
    const params = (0, import_crypto_key.paramsOf)(type);
    const bits = params.name === "HKDF" || params.name === "PBKDF2" ? null : (0, import_subtle_keys.secretLength)(params);
    return (0, import_subtle_keys.importFrom)("raw", derive(use(algorithm, key, "deriveKey"), bits), params, access(extractable, usages));
  }
  async generateKey(algorithm, extractable, usages) {
    return (0, import_subtle_keys.generate)((0, import_crypto_key.paramsOf)(algorithm), access(extractable, usages));
  }
  async importKey(format, data, algorithm, extractable, usages) {
    return (0, import_subtle_keys.importFrom)(format, data, (0, import_crypto_key.paramsOf)(algorithm), access(extractable, usages));
  }
  async exportKey(format, key) {
    return (0, import_subtle_keys.exportTo)(format, (0, import_crypto_key.keyOf)(key));
  }
  async wrapKey(format, key, wrapper, algorithm) {
    const exported = (0, import_subtle_keys.exportTo)(format, (0, import_crypto_key.keyOf)(key));
    const bytes = format === "jwk" ? (0, import_host.toBytes)(JSON.stringify(exported), "utf8") : (0, import_idl.viewOf)(exported);
    return crypt(true, use(algorithm, wrapper, "wrapKey"), bytes);
  }
  async unwrapKey(format, wrapped, wrapper, wrapAlgorithm, algorithm, extractable, usages) {
    const bytes = crypt(false, use(wrapAlgorithm, wrapper, "unwrapKey"), (0, import_idl.viewOf)(wrapped));
    const data = format === "jwk" ? (0, import_crypto_key.failingAs)("DataError", () => JSON.parse((0, import_host.toText)(bytes, "utf8"))) : bytes;
    return (0, import_subtle_keys.importFrom)(format, data, (0, import_crypto_key.paramsOf)(algorithm), access(extractable, usages));
  }
  get [Symbol.toStringTag]() {
    return "SubtleCrypto";
  }
}
return ({
  SubtleCrypto
});
})
