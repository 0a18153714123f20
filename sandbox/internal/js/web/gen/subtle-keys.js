// Code generated from src/subtle-keys.ts by go generate. DO NOT EDIT.
(function (require) {
var import_crypto_key = require("crypto-key");
var import_host = require("host");
var import_idl = require("idl");
const isAES = (name) => name.startsWith("AES");
const isRSA = (name) => name.startsWith("RSA");
const isKDF = (name) => name === "PBKDF2" || name === "HKDF";
const isSecret = (name) => name === "HMAC" || isAES(name) || isKDF(name);
function kindOf({ name, namedCurve }) {
  if (!name.startsWith("EC")) return isRSA(name) ? "RSA" : name;
  if (namedCurve === void 0) throw new TypeError("The algorithm's namedCurve is missing");
  const supported = ["P-256", "P-384", "P-521"].includes(`${namedCurve}`);
  return supported ? `${namedCurve}` : (0, import_crypto_key.fail)("NotSupportedError", `The curve ${namedCurve} is not supported`);
}
function secretLength({ name, length, hash }) {
  if (name === "HMAC") {
    if (length === void 0) return ["SHA-1", "SHA-256"].includes((0, import_crypto_key.hashOf)(hash)) ? 512 : 1024;
    return Number(length) > 0 && Number(length) % 8 === 0 ? Number(length) : (0, import_crypto_key.fail)("OperationError", "Invalid key length");
  }
  if (!isAES(name)) (0, import_crypto_key.fail)("NotSupportedError", `A key for ${name} cannot be made this way`);
  return [128, 192, 256].includes(length) ? Number(length) : (0, import_crypto_key.fail)("OperationError", "Invalid key length");
}
function secretKey(params, material, access) {
  const { name } = params;
  const length = material.length * 8;
  let algorithm = { name };
  if (name === "HMAC") {
    if (length === 0 || (params.length ?? length) !== length) (0, import_crypto_key.fail)("DataError", "Invalid key length");
    algorithm = { name, hash: { name: (0, import_crypto_key.hashOf)(params.hash) }, length };
  } else if (isAES(name)) {
    if (![128, 192, 256].includes(length)) (0, import_crypto_key.fail)("DataError", "An AES key has 128, 192 or 256 bits");
    algorithm = { name, length };
  } else if (access.extractable) {
    (0, import_crypto_key.fail)("SyntaxError", `A key for ${name} cannot be extractable`);
  }
  return (0, import_crypto_key.newCryptoKey)({ ...access, type: "secret", algorithm, material });
}
function asymmetricKey(params, material, access) {
  const { name } = params;
  const [kind, isPrivate, modulusLength, publicExponent] = (0, import_host.describeKey)(material);
  if (kind !== kindOf(params)) (0, import_crypto_key.fail)("DataError", `The key is ${kind}, not ${kindOf(params)}`);
  let algorithm = name === kind ? { name } : { name, namedCurve: kind };
  if (isRSA(name)) algorithm = { name, modulusLength, publicExponent, hash: { name: (0, import_crypto_key.hashOf)(params.hash) } };
  return (0, import_crypto_key.newCryptoKey)({ ...access, type: isPrivate ? "private" : "public", algorithm, material });
}
function generate(params, access) {
  const { name } = params;
  if (isSecret(name)) {
    const bytes = new Uint8Array(secretLength(params) / 8);
    (0, import_host.fillRandom)(bytes);
    return secretKey(params, bytes, access);
  }
  (0, import_crypto_key.checkUsages)(access.usages, (0, import_crypto_key.usagesFor)(name));
  if (isRSA(name) && (0, import_idl.viewOf)(params.publicExponent, "publicExponent").reduce((n, byte) => n * 256 + byte, 0) !== 65537) {
    (0, import_crypto_key.fail)("OperationError", "The public exponent must be 65537");
  }
  const kind = kindOf(params);
  const key = (0, import_crypto_key.failingAs)("OperationError", () => (0, import_host.generateKey)(kind, Number(params.modulusLength)));
  const usages = (type) => access.usages.filter((usage) => (0, import_crypto_key.usagesFor)(name, type).includes(usage));
  return {
    publicKey: asymmetricKey(params, (0, import_host.publicKeyOf)(key), { extractable: true, usages: usages("public") }),
    privateKey: asymmetricKey(params, key, { ...access, usages: usages("private") })
  };
}
function jwkAlgorithm({ name, hash, length }) {
  const bits = hash?.name.slice("SHA-".length);
  if (isAES(name)) return `A${length}${name.slice("AES-".length)}`;
  if (name === "RSA-OAEP") return bits === "1" ? name : `${name}-${bits}`;
  return bits && `${name === "HMAC" ? "HS" : name === "RSA-PSS" ? "PS" : "RS"}${bits}`;
}
function importFrom(format, data, params, access) {
  if (!["raw", "jwk", "spki", "pkcs8"].includes(format)) throw new TypeError(`"${format}" is not a format of key`);
  if (format === "jwk" && !isKDF(params.name)) return importJWK(data, params, access);
  const bytes = (0, import_idl.viewOf)(data, "A key").slice();
  if (format === "raw" ? isRSA(params.name) : isSecret(params.name)) {
    (0, import_crypto_key.fail)("NotSupportedError", `A key for ${params.name} cannot have the format ${format}`);
  }
  if (isSecret(params.name)) return secretKey(params, bytes, access);
  const kind = kindOf(params);
  return asymmetricKey(
    params,
    (0, import_crypto_key.failingAs)("DataError", () => (0, import_host.importKey)(format, kind, bytes)),
    access
  );
}
function importJWK(jwk, params, access) {
  if (typeof jwk !== "object" || jwk === null) throw new TypeError("A JWK must be an object");
  const { use, ext, alg, key_ops: operations } = jwk;
  if (ext === false && access.extractable) (0, import_crypto_key.fail)("DataError", "The JWK is not extractable");
  if (Array.isArray(operations) && !access.usages.every((usage) => operations.includes(usage))) {
    (0, import_crypto_key.fail)("DataError", "The JWK's key_ops lack one of the usages");
  }
  if (use !== void 0 && access.usages.length > 0 && use === "sig" !== (0, import_crypto_key.usagesFor)(params.name).includes("sign")) {
    (0, import_crypto_key.fail)("DataError", `The JWK's use does not suit ${params.name}`);
  }
  let key;
  if (isSecret(params.name)) {
    if (jwk.kty !== "oct" || typeof jwk.k !== "string") (0, import_crypto_key.fail)("DataError", 'A secret JWK needs the kty "oct", and k');
    key = secretKey(params, (0, import_host.toBytes)(jwk.k, "base64url"), access);
  } else {
    const kind = kindOf(params);
    key = asymmetricKey(
      params,
      (0, import_crypto_key.failingAs)("DataError", () => (0, import_host.importKey)("jwk", kind, JSON.stringify(jwk))),
      access
    );
  }
  const expected = jwkAlgorithm(key.algorithm);
  if (alg !== void 0 && expected && alg !== expected) (0, import_crypto_key.fail)("DataError", `The JWK is for ${alg}, not ${expected}`);
  return key;
}
function exportTo(format, key) {
  if (!key.extractable) (0, import_crypto_key.fail)("InvalidAccessError", "The key is not extractable");
  if (format === "jwk") {
    const members = key.type === "secret" ? { kty: "oct", k: (0, import_host.toText)(key.material, "base64url") } : JSON.parse((0, import_host.toText)((0, import_host.exportKey)(format, key.material), "utf8"));
    const alg = jwkAlgorithm(key.algorithm);
    return { key_ops: [...key.usages], ext: true, ...members, ...alg && { alg } };
  }
  const formats = {
    secret: ["raw"],
    private: ["pkcs8"],
    public: isRSA(key.algorithm.name) ? ["spki"] : ["spki", "raw"]
  };
  if (!formats[key.type].includes(format)) (0, import_crypto_key.fail)("InvalidAccessError", `This key cannot be exported as ${format}`);
  return (key.type === "secret" ? key.material.slice() : (0, import_host.exportKey)(format, key.material)).buffer;
}
return ({
  exportTo,
  generate,
  importFrom,
  secretLength
});
})
