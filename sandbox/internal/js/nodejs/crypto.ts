// Of https://nodejs.org/api/crypto.html: hashes, HMAC, random values and timingSafeEqual.

import type { Handle } from "../web/base/host";
import { viewOf } from "../web/base/idl";
import { nextTick } from "../web/base/invocation";
import { crypto } from "../web/crypto/crypto";
import { fillRandom, newHash, sameBytes, sumHash, updateHash } from "../web/crypto/host";
import { Buffer } from "./buffer";

const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3-256", "sha3-384", "sha3-512"];

function bytesOf(data: unknown, encoding?: string): Uint8Array {
  return typeof data === "string" ? Buffer.from(data, encoding) : viewOf(data, "Data that is no string");
}

class Hash {
  #state?: Handle;

  constructor(algorithm: string, key?: Uint8Array) {
    const name = `${algorithm}`.toLowerCase().replace(/^(rsa-)?sha-?/, "sha");
    if (!HASHES.includes(name)) throw new Error(`Digest method not supported: ${algorithm}`);
    this.#state = newHash(name, key);
  }

  #open(): Handle {
    if (!this.#state) throw new Error("Digest already called");
    return this.#state;
  }

  update(data: unknown, encoding?: string): this {
    updateHash(this.#open(), bytesOf(data, encoding));
    return this;
  }

  digest(encoding?: string): Uint8Array | string {
    const sum = Buffer.from(sumHash(this.#open()).buffer);
    this.#state = undefined;
    return encoding && encoding !== "buffer" ? sum.toString(encoding) : sum;
  }
}

/** Gives a result as Node does: to the callback if there is one. */
function deliver<T>(result: T, callback: unknown): T | undefined {
  if (typeof callback !== "function") return result;
  nextTick(() => callback(null, result));
}

function randomFillSync<T>(target: T, offset = 0, size?: number): T {
  const unit = (target as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  fillRandom(viewOf(target).subarray(offset * unit, size === undefined ? size : (offset + size) * unit));
  return target;
}

/** Takes (min?, max, callback?). */
function randomInt(...args: unknown[]): number | undefined {
  const [max, min = 0] = args.filter((argument) => typeof argument === "number").reverse();
  const range = max - min;
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || range <= 0 || range >= 2 ** 48) {
    throw new RangeError("randomInt takes integers, with max above min by less than 2^48");
  }
  // A draw from the last, partial multiple of the range would favour small results.
  let draw: number;
  do draw = randomFillSync(new Uint8Array(6)).reduce((value, byte) => value * 256 + byte, 0);
  while (draw >= 2 ** 48 - (2 ** 48 % range));
  return deliver(min + (draw % range), args.at(-1));
}

function timingSafeEqual(a: unknown, b: unknown): boolean {
  const [first, second] = [viewOf(a), viewOf(b)];
  if (first.length !== second.length) throw new RangeError("Input buffers must have the same byte length");
  return sameBytes(first, second);
}

export const exported = {
  createHash: (algorithm: string): Hash => new Hash(algorithm),
  createHmac: (algorithm: string, key: unknown): Hash => new Hash(algorithm, bytesOf(key)),
  hash: (algorithm: string, data: unknown, encoding = "hex") => new Hash(algorithm).update(data).digest(encoding),
  getHashes: (): string[] => [...HASHES],
  randomBytes: (size: number, callback?: unknown) => deliver(randomFillSync(Buffer.alloc(size)), callback),
  randomFillSync,
  randomInt,
  randomUUID: (): string => crypto.randomUUID(),
  getRandomValues: (target: ArrayBufferView) => crypto.getRandomValues(target),
  timingSafeEqual,
  webcrypto: crypto,
  get subtle(): unknown {
    return crypto.subtle;
  },
};
