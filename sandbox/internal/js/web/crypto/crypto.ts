// https://w3c.github.io/webcrypto/#crypto-interface
import { DOMException } from "../base/dom-exception";
import { toText } from "../base/host";
import { INTERNAL, requireInternal } from "../base/idl";
import { fillRandom } from "./host";
import { SubtleCrypto } from "./subtle";

export class Crypto {
  #subtle?: SubtleCrypto;

  constructor(key: unknown = undefined) {
    requireInternal(key);
  }

  get subtle(): SubtleCrypto {
    this.#subtle ??= new SubtleCrypto(INTERNAL);
    return this.#subtle;
  }

  getRandomValues<T extends ArrayBufferView>(target: T): T {
    const type = ArrayBuffer.isView(target) ? `${Reflect.get(target, Symbol.toStringTag)}` : "";
    if (!type.includes("nt")) throw new DOMException("The array must be of integers", "TypeMismatchError");
    if (target.byteLength > 65536)
      throw new DOMException("At most 65,536 bytes can be asked for", "QuotaExceededError");
    fillRandom(target);
    return target;
  }

  randomUUID(): string {
    const bytes = new Uint8Array(16);
    fillRandom(bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = toText(bytes, "hex");
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  }

  get [Symbol.toStringTag](): string {
    return "Crypto";
  }
}

export const crypto = new Crypto(INTERNAL);
