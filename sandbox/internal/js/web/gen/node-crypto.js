// Code generated from src/node-crypto.ts by go generate. DO NOT EDIT.
(function (require) {
var import_crypto = require("crypto");
var import_host = require("host");
var import_idl = require("idl");
var import_node_buffer = require("node-buffer");
const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3-256", "sha3-384", "sha3-512"];
function bytesOf(data, encoding) {
  return typeof data === "string" ? import_node_buffer.Buffer.from(data, encoding) : (0, import_idl.viewOf)(data, "Data that is no string");
}
class Hash {
  #state;
  constructor(algorithm, key) {
    const name = `${algorithm}`.toLowerCase().replace(/^(rsa-)?sha-?/, "sha");
    if (!HASHES.includes(name)) throw new Error(`Digest method not supported: ${algorithm}`);
    this.#state = (0, import_host.newHash)(name, key);
  }
  #open() {
    if (!this.#state) throw new Error("Digest already called");
    return this.#state;
  }
  update(data, encoding) {
    (0, import_host.updateHash)(this.#open(), bytesOf(data, encoding));
    return this;
  }
  digest(encoding) {
    const sum = import_node_buffer.Buffer.from((0, import_host.sumHash)(this.#open()).buffer);
    this.#state = void 0;
    return encoding && encoding !== "buffer" ? sum.toString(encoding) : sum;
  }
}
function deliver(result, callback) {
  if (typeof callback !== "function") return result;
  (0, import_host.nextTick)(() => callback(null, result));
}
function randomFillSync(target, offset = 0, size) {
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  (0, import_host.fillRandom)((0, import_idl.viewOf)(target).subarray(offset * unit, size === void 0 ? size : (offset + size) * unit));
  return target;
}
function randomInt(...args) {
  const [max, min = 0] = args.filter((argument) => typeof argument === "number").reverse();
  const range = max - min;
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || range <= 0 || range >= 2 ** 48) {
    throw new RangeError("randomInt takes integers, with max above min by less than 2^48");
  }
  let draw;
  do
    draw = randomFillSync(new Uint8Array(6)).reduce((value, byte) => value * 256 + byte, 0);
  while (draw >= 2 ** 48 - 2 ** 48 % range);
  return deliver(min + draw % range, args.at(-1));
}
function timingSafeEqual(a, b) {
  const [first, second] = [(0, import_idl.viewOf)(a), (0, import_idl.viewOf)(b)];
  if (first.length !== second.length) throw new RangeError("Input buffers must have the same byte length");
  return (0, import_host.sameBytes)(first, second);
}
const exported = {
  createHash: (algorithm) => new Hash(algorithm),
  createHmac: (algorithm, key) => new Hash(algorithm, bytesOf(key)),
  hash: (algorithm, data, encoding = "hex") => new Hash(algorithm).update(data).digest(encoding),
  getHashes: () => [...HASHES],
  randomBytes: (size, callback) => deliver(randomFillSync(import_node_buffer.Buffer.alloc(size)), callback),
  randomFillSync,
  randomInt,
  randomUUID: () => import_crypto.crypto.randomUUID(),
  getRandomValues: (target) => import_crypto.crypto.getRandomValues(target),
  timingSafeEqual,
  webcrypto: import_crypto.crypto,
  get subtle() {
    return import_crypto.crypto.subtle;
  }
};
return ({
  exported
});
})
