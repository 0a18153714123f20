// https://nodejs.org/api/crypto.html: signing, encrypting and agreeing with pairs of keys.
import { type Bytes, type Handle, toBytes } from "../../web/base/host";
import { concat } from "../../web/base/idl";
import {
  describeKey,
  ecdh,
  exportKey,
  generateKey,
  importKey,
  newHash,
  publicKeyOf,
  rsaOAEP,
  sumHash,
  sign as webSign,
  verify as webVerify,
} from "../../web/crypto/host";
import { type Buffer, binaryOf, bufferOf } from "../core/buffer";
import { coded, unavailable } from "../core/errors";
import type { Callback, Loose } from "../core/shapes";
import { constants } from "./constants";
import { encoded, hashNamed } from "./hash";
import { keyFromScalar, rsaPKCS1 } from "./host";
import { createPrivateKey, createPublicKey, curveNamed, handleOf, type KeyObject } from "./keys";
import { LazyTransform } from "./lazy-transform";

const scalarSize = (curve: string): number => Math.ceil(Number(curve.slice("P-".length)) / 8);

const tagged = (tag: number, content: Uint8Array): Bytes =>
  concat([Uint8Array.from(content.length < 0x80 ? [tag, content.length] : [tag, 0x81, content.length]), content]);

/** Writes an ECDSA signature as a sequence of two integers. Web Crypto has them side by side. */
function toDER(pair: Bytes): Bytes {
  const integers = [pair.subarray(0, pair.length / 2), pair.subarray(pair.length / 2)].map((half) => {
    const digits = half.subarray(Math.max(half.findIndex(Boolean), 0));
    return tagged(0x02, digits[0] < 0x80 ? digits : concat([Uint8Array.of(0), digits]));
  });
  return tagged(0x30, concat(integers));
}

/** Gives nothing for any bytes but those that toDER would have written. */
function fromDER(der: Buffer, size: number): Bytes {
  const pair = new Uint8Array(2 * size);
  let offset = der[1] === 0x81 ? 3 : 2;
  for (const end of [size, 2 * size]) {
    const digits = der.subarray(offset + 2, offset + 2 + der[offset + 1]);
    const kept = digits.subarray(Math.max(digits.length - size, 0));
    pair.set(kept, end - kept.length);
    offset += 2 + digits.length;
  }
  return der.equals(toDER(pair)) ? pair : new Uint8Array(0);
}

const usesDER = (key: KeyObject, options: Loose) =>
  key.asymmetricKeyType === "ec" && options.dsaEncoding !== "ieee-p1363";

/** Gives the salt length for PSS, where a negative one is a rule, and nothing for any other padding. */
function saltOf(options: Loose, longest: () => number): number | undefined {
  if (options.padding !== constants.RSA_PKCS1_PSS_PADDING) return undefined;
  const { saltLength = constants.RSA_PSS_SALTLEN_MAX_SIGN } = options;
  return saltLength === constants.RSA_PSS_SALTLEN_MAX_SIGN ? longest() : saltLength;
}

export function sign(algorithm: string | null, data: unknown, options: Loose): Buffer {
  const key = createPrivateKey(options);
  const hash = hashNamed(algorithm ?? "sha256");
  const longestSalt = () =>
    Math.ceil(((key.asymmetricKeyDetails?.modulusLength ?? 0) - 1) / 8) - sumHash(newHash(hash)).length - 2;
  const signature = webSign(handleOf(key), hash, binaryOf("data", data), saltOf(options, longestSalt));
  return bufferOf(usesDER(key, options) ? toDER(signature) : signature);
}

export function verify(algorithm: string | null, data: unknown, options: Loose, given: unknown): boolean {
  const key = createPublicKey(options);
  const bytes = binaryOf("signature", given);
  const signature = usesDER(key, options) ? fromDER(bytes, scalarSize(describeKey(handleOf(key))[0])) : bytes;
  const anySalt = () => 0;
  return webVerify(
    handleOf(key),
    hashNamed(algorithm ?? "sha256"),
    binaryOf("data", data),
    saltOf(options, anySalt),
    signature,
  );
}

class Message extends LazyTransform {
  protected chunks: Uint8Array[] = [];
  protected hash: string;

  constructor(algorithm: string) {
    super();
    this.hash = hashNamed(algorithm);
  }

  update(data: unknown, encoding?: string): this {
    this.chunks.push(new Uint8Array(binaryOf("data", data, encoding)));
    return this;
  }

  _write(chunk: unknown, _encoding: string, callback: Callback): void {
    this.update(chunk);
    callback();
  }
}

export class Sign extends Message {
  sign(key: unknown, encoding?: string): Buffer | string {
    return encoded(sign(this.hash, concat(this.chunks), key), encoding);
  }
}

export class Verify extends Message {
  verify(key: unknown, signature: unknown, encoding?: string): boolean {
    return verify(this.hash, concat(this.chunks), key, binaryOf("signature", signature, encoding));
  }
}

function applyRSA(key: KeyObject, options: Loose, data: Buffer): Buffer {
  const { padding = constants.RSA_PKCS1_OAEP_PADDING, oaepHash = "sha1", oaepLabel = "" } = options;
  if (padding === constants.RSA_PKCS1_PADDING) return bufferOf(rsaPKCS1(handleOf(key), data));
  if (padding !== constants.RSA_PKCS1_OAEP_PADDING) throw unavailable("This padding", "Use RSA_PKCS1_OAEP_PADDING.");
  return bufferOf(rsaOAEP(handleOf(key), hashNamed(oaepHash), data, binaryOf("oaepLabel", oaepLabel)));
}

export const publicEncrypt = (key: Loose, data: unknown) =>
  applyRSA(createPublicKey(key), key, binaryOf("buffer", data));
export const privateDecrypt = (key: Loose, data: unknown) =>
  applyRSA(createPrivateKey(key), key, binaryOf("buffer", data));

export const diffieHellman = (keys: { privateKey: unknown; publicKey: unknown }): Buffer =>
  bufferOf(ecdh(handleOf(createPrivateKey(keys.privateKey)), handleOf(createPublicKey(keys.publicKey))));

export class ECDH {
  #curve: string;
  #key?: Handle;

  constructor(curve: string) {
    this.#curve = curveNamed(curve);
  }

  #own(): Handle {
    if (!this.#key) throw coded(new Error("Call generateKeys or setPrivateKey first"), "ERR_CRYPTO_INVALID_STATE");
    return this.#key;
  }

  generateKeys(encoding?: string, format?: string): Buffer | string {
    this.#key = generateKey(this.#curve, 0);
    return this.getPublicKey(encoding, format);
  }

  setPrivateKey(scalar: unknown, encoding?: string): void {
    const bytes = binaryOf("privateKey", scalar, encoding);
    const zeros = new Uint8Array(Math.max(scalarSize(this.#curve) - bytes.length, 0));
    this.#key = keyFromScalar(this.#curve, concat([zeros, bytes]));
  }

  getPrivateKey(encoding?: string): Buffer | string {
    const { d } = JSON.parse(bufferOf(exportKey("jwk", this.#own())).toString());
    return encoded(toBytes(d, "base64url"), encoding);
  }

  getPublicKey(encoding?: string, format?: string): Buffer | string {
    const point = exportKey("raw", publicKeyOf(this.#own()));
    if (format !== "compressed") return encoded(point, encoding);
    point[0] = 2 + (point[point.length - 1] & 1);
    return encoded(point.subarray(0, 1 + scalarSize(this.#curve)), encoding);
  }

  computeSecret(point: unknown, inputEncoding?: string, encoding?: string): Buffer | string {
    const theirs = importKey("raw", this.#curve, binaryOf("otherPublicKey", point, inputEncoding));
    return encoded(ecdh(this.#own(), theirs), encoding);
  }
}
