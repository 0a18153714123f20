// https://nodejs.org/api/crypto.html. Each function loads its file when it is first called.
import { viewOf } from "../../web/base/idl";
import { crypto } from "../../web/crypto/crypto";
import { sameBytes } from "../../web/crypto/host";
import { coded, refusing } from "../core/errors";
import { type Listener, type Loose, lazily, withCallback } from "../core/shapes";
import { diffieHellman, ECDH, privateDecrypt, publicEncrypt, Sign, sign, Verify, verify } from "./asymmetric";
import { Cipher, getCipherInfo, getCiphers } from "./cipher";
import { constants } from "./constants";
import { createHash, createHmac, HASHES, Hash, Hmac, hkdfSync, pbkdf2Sync, scryptSync } from "./hash";
import {
  CURVES,
  createPrivateKey,
  createPublicKey,
  createSecretKey,
  generateKeyPairSync,
  generateKeySync,
  KeyObject,
} from "./keys";
import { randomBytes, randomFillSync, randomInt } from "./random";

function timingSafeEqual(a: unknown, b: unknown): boolean {
  const [first, second] = [viewOf(a), viewOf(b)];
  if (first.length !== second.length) {
    throw coded(new RangeError("Input buffers must have the same byte length"), "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH");
  }
  return sameBytes(first, second);
}

const withOptionalCallback =
  (compute: Listener): Listener =>
  (...args) =>
    typeof args.at(-1) === "function" ? withCallback(compute)(...args) : compute(...args);

/** Its callback takes the two keys, and its promise gives an object with both. */
function generateKeyPair(...args: Loose[]): void {
  const callback = args.pop();
  withCallback(generateKeyPairSync)(...args, (error: Error, pair: Loose) =>
    callback(error, pair?.publicKey, pair?.privateKey),
  );
}
Reflect.set(generateKeyPair, Symbol.for("nodejs.util.promisify.custom"), async (type: string, options?: object) =>
  generateKeyPairSync(type, options),
);

type CipherArguments = [name: string, key: unknown, iv: unknown, options?: object];

const ABSENT =
  "Certificate DiffieHellman X509Certificate checkPrime checkPrimeSync createDiffieHellman createDiffieHellmanGroup " +
  "generatePrime generatePrimeSync getDiffieHellman privateEncrypt publicDecrypt setEngine setFips";
const absent = (name: string) => () =>
  refusing("crypto", name, "The manual at /docs/node lists what there is. Use a package for the rest.")[name];

export const exported = lazily(
  {
    createHash: (algorithm: string) => createHash(algorithm),
    createHmac: (algorithm: string, key: unknown, options?: object) => createHmac(algorithm, key, options),
    hash: (algorithm: string, data: unknown, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
    createSign: (algorithm: string) => new Sign(algorithm),
    createVerify: (algorithm: string) => new Verify(algorithm),
    createCipheriv: (...args: CipherArguments) => new Cipher(true, ...args),
    createDecipheriv: (...args: CipherArguments) => new Cipher(false, ...args),
    createECDH: (curve: string) => new ECDH(curve),
    getHashes: () => [...HASHES],
    getCurves: () => Object.values(CURVES),
    getFips: () => 0,
    randomUUID: () => crypto.randomUUID(),
    getRandomValues: (target: ArrayBufferView) => crypto.getRandomValues(target),
    generateKeyPair,
    timingSafeEqual,
  },
  {
    webcrypto: () => crypto,
    subtle: () => crypto.subtle,
    constants: () => constants,
    Hash: () => Hash,
    Hmac: () => Hmac,
    Sign: () => Sign,
    Verify: () => Verify,
    KeyObject: () => KeyObject,
    ECDH: () => ECDH,
    randomBytes: () => randomBytes,
    pseudoRandomBytes: () => randomBytes,
    randomInt: () => randomInt,
    randomFillSync: () => randomFillSync,
    randomFill: () => withCallback(randomFillSync),
    pbkdf2Sync: () => pbkdf2Sync,
    pbkdf2: () => withCallback(pbkdf2Sync),
    scryptSync: () => scryptSync,
    scrypt: () => withCallback(scryptSync),
    hkdfSync: () => hkdfSync,
    hkdf: () => withCallback(hkdfSync),
    createPrivateKey: () => createPrivateKey,
    createPublicKey: () => createPublicKey,
    createSecretKey: () => createSecretKey,
    generateKeyPairSync: () => generateKeyPairSync,
    generateKeySync: () => generateKeySync,
    generateKey: () => withCallback(generateKeySync),
    sign: () => withOptionalCallback(sign),
    verify: () => withOptionalCallback(verify),
    publicEncrypt: () => publicEncrypt,
    privateDecrypt: () => privateDecrypt,
    diffieHellman: () => diffieHellman,
    getCiphers: () => getCiphers,
    getCipherInfo: () => getCipherInfo,
    ...Object.fromEntries(ABSENT.split(" ").map((name) => [name, absent(name)])),
  },
);
