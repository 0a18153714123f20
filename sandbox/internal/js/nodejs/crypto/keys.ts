// https://nodejs.org/api/crypto.html#class-keyobject
import { type Bytes, type Handle, toBytes, toText } from "../../web/base/host";
import { keyOf } from "../../web/crypto/crypto-key";
import { describeKey, exportKey, generateKey, importKey, publicKeyOf, sameBytes } from "../../web/crypto/host";
import { Buffer, binaryOf, bufferOf } from "../core/buffer";
import { coded, invalidValue, requireInteger, unavailable } from "../core/errors";
import type { Loose } from "../core/shapes";
import { readKey, writeKey } from "./host";
import { randomFillSync } from "./random";

/** Node's names for the curves that Go has. */
export const CURVES: Record<string, string> = { "P-256": "prime256v1", "P-384": "secp384r1", "P-521": "secp521r1" };

const KINDS_HINT =
  "The keys on offer are RSA, Ed25519, X25519, and EC on P-256, P-384 and P-521. For another, use a package such as @noble/curves.";

export function curveNamed(name: string): string {
  const curve = Object.keys(CURVES).find((it) => it === name || CURVES[it] === name);
  if (!curve) throw unavailable(`The curve ${name}`, KINDS_HINT);
  return curve;
}

const LABELS: Record<string, string> = {
  "private pkcs8": "PRIVATE KEY",
  "private pkcs1": "RSA PRIVATE KEY",
  "private sec1": "EC PRIVATE KEY",
  "public spki": "PUBLIC KEY",
  "public pkcs1": "RSA PUBLIC KEY",
};

interface ExportOptions {
  format?: string;
  type?: string;
  passphrase?: unknown;
}

export let handleOf: (key: KeyObject) => Handle;

export class KeyObject {
  #material: Bytes | Handle;
  #type: string;

  static {
    handleOf = (key) => key.#material as Handle;
  }

  constructor(material: Bytes | Handle) {
    this.#material = material;
    this.#type = material instanceof Uint8Array ? "secret" : describeKey(material)[1] ? "private" : "public";
  }

  static from(key: unknown): KeyObject {
    return new KeyObject(keyOf(key).material);
  }

  get type(): string {
    return this.#type;
  }

  get symmetricKeySize(): number | undefined {
    return this.#material instanceof Uint8Array ? this.#material.length : undefined;
  }

  get asymmetricKeyType(): string | undefined {
    if (this.#material instanceof Uint8Array) return undefined;
    const [kind] = describeKey(this.#material);
    return kind in CURVES ? "ec" : kind.toLowerCase();
  }

  get asymmetricKeyDetails(): { namedCurve?: string; modulusLength?: number; publicExponent?: bigint } | undefined {
    if (this.#material instanceof Uint8Array) return undefined;
    const [kind, , modulusLength, exponent] = describeKey(this.#material);
    if (exponent) return { modulusLength, publicExponent: BigInt(`0x${toText(exponent, "hex")}`) };
    return kind in CURVES ? { namedCurve: CURVES[kind] } : {};
  }

  export({ format, type = "", passphrase }: ExportOptions = {}): Loose {
    const key = this.#material;
    if (key instanceof Uint8Array)
      return format === "jwk" ? { kty: "oct", k: toText(key, "base64url") } : Buffer.from(key);
    if (format === "jwk") return JSON.parse(toText(exportKey("jwk", key), "utf8"));
    let label = LABELS[`${this.#type} ${type}`];
    if (!label) throw invalidValue("options.type", `a form of ${this.#type} key`, type);
    if (format !== "pem" && format !== "der") throw invalidValue("options.format", '"pem", "der" or "jwk"', format);
    let der: Bytes;
    if (passphrase === undefined) {
      der = type === "pkcs8" || type === "spki" ? exportKey(type, key) : writeKey(type, key);
    } else {
      if (type !== "pkcs8") throw unavailable(`An encrypted key of type ${type}`, 'Export it with the type "pkcs8".');
      der = writeKey(type, key, binaryOf("passphrase", passphrase));
      label = `ENCRYPTED ${label}`;
    }
    if (format === "der") return bufferOf(der);
    return `-----BEGIN ${label}-----\n${toText(der, "base64").replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`;
  }

  equals(other: KeyObject): boolean {
    const form = { format: "der", type: this.#type === "private" ? "pkcs8" : "spki" };
    return this.#type === other.type && sameBytes(this.export(form), other.export(form));
  }

  get [Symbol.toStringTag](): string {
    return "KeyObject";
  }
}

/** Finds the DER in a text, and prefers a key to the certificates and parameters beside it. */
function decodePEM(text: string): Bytes {
  const blocks = [...text.matchAll(/-----BEGIN ([A-Z\d ]*(?:KEY|CERTIFICATE))-----([^-]*)-----END /g)];
  const block = blocks.find(([, label]) => label.endsWith("KEY")) ?? blocks[0];
  if (!block) throw new Error(text.includes("Proc-Type") ? "only PKCS #8 can be decrypted" : "it is not PEM");
  if (block[2].includes("\\n")) throw new Error("its line breaks are written as \\n");
  return toBytes(block[2], "base64");
}

/** Reads a key in any of the ways in which Node takes one. */
function keyFrom(given: Loose): KeyObject {
  const { key, format, passphrase, encoding } = given?.key === undefined ? ({ key: given } as Loose) : given;
  if (key instanceof KeyObject) return key;
  if (key?.[Symbol.toStringTag] === "CryptoKey") return KeyObject.from(key);
  const data = format === "jwk" ? JSON.stringify(key) : binaryOf("key", key, encoding);
  try {
    if (typeof data === "string") return new KeyObject(importKey("jwk", key.kty === "RSA" ? "RSA" : key.crv, data));
    const secret = passphrase === undefined ? undefined : binaryOf("passphrase", passphrase);
    return new KeyObject(readKey(format === "der" ? data : decodePEM(data.toString("latin1")), secret));
  } catch (error) {
    throw coded(new Error(`The key cannot be read: ${(error as Error).message}`), "ERR_OSSL_UNSUPPORTED");
  }
}

const wrongType = (key: KeyObject, wanted: string) =>
  coded(new TypeError(`The key is ${key.type}, and must be ${wanted}`), "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE");

export function createPrivateKey(given: unknown): KeyObject {
  const key = keyFrom(given);
  if (key.type !== "private") throw wrongType(key, "private");
  return key;
}

export function createPublicKey(given: unknown): KeyObject {
  const key = keyFrom(given);
  if (key.type === "secret") throw wrongType(key, "public or private");
  return new KeyObject(publicKeyOf(handleOf(key)));
}

export const createSecretKey = (key: unknown, encoding?: string): KeyObject =>
  new KeyObject(new Uint8Array(binaryOf("key", key, encoding)));

export function generateKeySync(type: string, options: { length: number }): KeyObject {
  if (type !== "hmac" && type !== "aes") throw invalidValue("type", '"hmac" or "aes"', type);
  const bits = requireInteger("options.length", options?.length, 8, 2 ** 31 - 1);
  if (type === "aes" && ![128, 192, 256].includes(bits)) throw invalidValue("options.length", "128, 192 or 256", bits);
  return new KeyObject(randomFillSync(new Uint8Array(bits >> 3)));
}

export function generateKeyPairSync(type: string, options: Record<string, Loose> = {}) {
  const { modulusLength, publicExponent = 65537, namedCurve, publicKeyEncoding, privateKeyEncoding } = options;
  const kind = type === "ec" ? curveNamed(namedCurve) : { rsa: "RSA", ed25519: "Ed25519", x25519: "X25519" }[type];
  if (!kind) throw unavailable(`A key of the type ${type}`, KINDS_HINT);
  if (publicExponent !== 65537) throw unavailable("Choosing an RSA key's exponent", "Leave publicExponent at 65537.");
  const bits = kind === "RSA" ? requireInteger("options.modulusLength", modulusLength, 1024, 16384) : 0;
  const privateKey = new KeyObject(generateKey(kind, bits));
  const publicKey = createPublicKey(privateKey);
  return {
    publicKey: publicKeyEncoding ? publicKey.export(publicKeyEncoding) : publicKey,
    privateKey: privateKeyEncoding ? privateKey.export(privateKeyEncoding) : privateKey,
  };
}
