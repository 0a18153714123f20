// https://encoding.spec.whatwg.org/#api
import { type Bytes, encodeInto, type Handle, toBytes } from "../base/host";
import { decode, newDecoder } from "./host";

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Bytes {
    return toBytes(`${text}`, "utf8");
  }

  encodeInto(text: unknown, target: Uint8Array): { read: number; written: number } {
    if (!(target instanceof Uint8Array)) throw new TypeError("encodeInto writes to a Uint8Array");
    const [read, written] = encodeInto(`${text}`, target);
    return { read, written };
  }

  get [Symbol.toStringTag](): string {
    return "TextEncoder";
  }
}

export interface DecoderOptions {
  fatal?: boolean;
  ignoreBOM?: boolean;
}

export class TextDecoder {
  #decoder: Handle;
  #encoding: string;
  #fatal: boolean;
  #ignoreBOM: boolean;
  #atStart = true;

  constructor(label: unknown = "utf-8", options: DecoderOptions | undefined = undefined) {
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
    const made = newDecoder(`${label}`, this.#fatal);
    if (!made) throw new RangeError(`The "${label}" encoding is not supported`);
    this.#decoder = made[0];
    this.#encoding = made[1];
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBOM;
  }

  decode(input?: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string {
    if (input !== undefined && (typeof input !== "object" || input === null)) {
      throw new TypeError("decode takes an ArrayBuffer or a view of one");
    }
    const stream = Boolean(options?.stream);
    const atStart = this.#atStart;
    this.#atStart = true;
    const text = decode(this.#decoder, input, stream);
    this.#atStart = !stream || (atStart && text === "");
    return atStart && !this.#ignoreBOM && text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
  }

  get [Symbol.toStringTag](): string {
    return "TextDecoder";
  }
}
