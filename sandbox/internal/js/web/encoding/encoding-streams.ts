// https://encoding.spec.whatwg.org/#interface-textencoderstream and #interface-textdecoderstream

import { toBytes } from "../base/host";
import { viewOf } from "../base/idl";
import { GenericTransformStream } from "../streams/transform-stream";
import { type DecoderOptions, TextDecoder } from "./encoding";

export class TextEncoderStream extends GenericTransformStream {
  constructor() {
    let leadingSurrogate = "";
    super({
      transform(chunk, controller) {
        const text = `${leadingSurrogate}${chunk}`;
        const last = text.charCodeAt(text.length - 1);
        const end = last >= 0xd800 && last <= 0xdbff ? text.length - 1 : text.length;
        leadingSurrogate = text.slice(end);
        if (end > 0) controller.enqueue(toBytes(text.slice(0, end), "utf8"));
      },
      flush(controller) {
        if (leadingSurrogate) controller.enqueue(toBytes(leadingSurrogate, "utf8"));
      },
    });
  }

  get encoding(): string {
    return "utf-8";
  }

  get [Symbol.toStringTag](): string {
    return "TextEncoderStream";
  }
}

export class TextDecoderStream extends GenericTransformStream {
  #decoder: TextDecoder;

  constructor(label: unknown = "utf-8", options: DecoderOptions | undefined = undefined) {
    const decoder = new TextDecoder(label, options);
    super({
      transform(chunk, controller) {
        const text = decoder.decode(viewOf(chunk, "A chunk"), { stream: true });
        if (text) controller.enqueue(text);
      },
      flush(controller) {
        const text = decoder.decode();
        if (text) controller.enqueue(text);
      },
    });
    this.#decoder = decoder;
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }

  get [Symbol.toStringTag](): string {
    return "TextDecoderStream";
  }
}
