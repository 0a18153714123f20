// https://w3c.github.io/webcrypto/#cryptokey-interface, and the algorithms that a key can be for.
import { DOMException } from "../base/dom-exception";
import type { Bytes, Handle } from "../base/host";
import { INTERNAL, requireInternal } from "../base/idl";

/** An algorithm's name and parameters, as the guest wrote them. */
export type Params = { name: string } & Record<string, unknown>;

export interface KeyAlgorithm {
  name: string;
  hash?: { name: string };
  length?: number;
  namedCurve?: string;
  modulusLength?: number;
  publicExponent?: Bytes;
}

export interface Key {
  type: "secret" | "public" | "private";
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: string[];
  /** A secret key's bytes, or else the host's key. */
  material: Bytes | Handle;
}

const SIGNING = ["sign", "verify"];
const ENCRYPTING = ["encrypt", "decrypt", "wrapKey", "unwrapKey"];
const DERIVING = ["deriveKey", "deriveBits"];
const PUBLIC_USAGES = ["verify", "encrypt", "wrapKey"];

/** Each algorithm, with what its keys can be used for. */
const USAGES: Record<string, string[]> = {
  HMAC: SIGNING,
  "AES-GCM": ENCRYPTING,
  "AES-CBC": ENCRYPTING,
  "AES-CTR": ENCRYPTING,
  "AES-KW": ["wrapKey", "unwrapKey"],
  PBKDF2: DERIVING,
  HKDF: DERIVING,
  "RSASSA-PKCS1-v1_5": SIGNING,
  "RSA-PSS": SIGNING,
  "RSA-OAEP": ENCRYPTING,
  ECDSA: SIGNING,
  ECDH: DERIVING,
  Ed25519: SIGNING,
  X25519: DERIVING,
};

export function fail(name: string, message: string): never {
  throw new DOMException(message, name);
}

/** Runs a host operation, and gives its failure the name that the standard has for it. */
export function failingAs<T>(name: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    if (error instanceof DOMException) throw error;
    return fail(name, (error as Error).message);
  }
}

function nameAmong(names: string[], algorithm: unknown): string {
  const given = typeof algorithm === "object" ? (algorithm as Params | null)?.name : algorithm;
  if (given === undefined) throw new TypeError("An algorithm's name is missing");
  const name = names.find((known) => known.toUpperCase() === `${given}`.toUpperCase());
  return name ?? fail("NotSupportedError", `The algorithm ${given} is not one of ${names.join(", ")}`);
}

export function paramsOf(algorithm: unknown): Params {
  const name = nameAmong(Object.keys(USAGES), algorithm);
  return typeof algorithm === "object" ? Object.create(algorithm, { name: { value: name } }) : { name };
}

export function hashOf(algorithm: unknown): string {
  return nameAmong(["SHA-1", "SHA-256", "SHA-384", "SHA-512"], algorithm);
}

/** The usages of an algorithm that suit a type of key. */
export function usagesFor(name: string, type?: Key["type"]): string[] {
  if (type === undefined || type === "secret") return USAGES[name];
  return USAGES[name].filter((usage) => PUBLIC_USAGES.includes(usage) === (type === "public"));
}

export function checkUsages(usages: string[], allowed: string[]): void {
  const wrong = usages.find((usage) => !allowed.includes(usage));
  if (wrong !== undefined) fail("SyntaxError", `This key cannot have the usage "${wrong}"`);
}

export function newCryptoKey(key: Key): CryptoKey {
  const allowed = usagesFor(key.algorithm.name, key.type);
  checkUsages(key.usages, allowed);
  if (key.usages.length === 0 && key.type !== "public") fail("SyntaxError", `A ${key.type} key needs a usage`);
  return new CryptoKey(INTERNAL, { ...key, usages: [...new Set(key.usages)] });
}

export let keyOf: (key: unknown) => Key;

export class CryptoKey {
  #key: Key;
  /** Copies, so that changing them changes nothing. */
  #algorithm: KeyAlgorithm;
  #usages: string[];

  static {
    keyOf = (key) => {
      if (!(key instanceof CryptoKey)) throw new TypeError("The key must be a CryptoKey");
      return key.#key;
    };
  }

  constructor(internal: unknown, key: Key) {
    requireInternal(internal);
    const { algorithm } = key;
    this.#key = key;
    this.#algorithm = algorithm.hash ? { ...algorithm, hash: { ...algorithm.hash } } : { ...algorithm };
    this.#usages = [...key.usages];
  }

  get type(): string {
    return this.#key.type;
  }

  get extractable(): boolean {
    return this.#key.extractable;
  }

  get algorithm(): KeyAlgorithm {
    return this.#algorithm;
  }

  get usages(): string[] {
    return this.#usages;
  }

  get [Symbol.toStringTag](): string {
    return "CryptoKey";
  }
}
