// https://fetch.spec.whatwg.org/#body-mixin. Every fetch handler loads this, so it only delegates.
import { Adoptable } from "../base/adoption";
import type { Bytes } from "../base/host";
import type { Blob } from "../file/blob";
import type { ReadableStream } from "../streams/readable-stream";
import { readBlob, readBytes, readForm, readJSON, readText } from "./body-read";
import { isUsed, streamOf } from "./body-source";
import type { FormData } from "./form-data";
import type { Message } from "./message";

export let messageOf: <M extends Message>(body: Body<M>) => M;

export class Body<M extends Message> extends Adoptable {
  #message: M;

  static {
    messageOf = (body) => body.#message;
  }

  constructor(message: M) {
    super(message.standIn);
    this.#message = message;
  }

  get body(): ReadableStream | null {
    return streamOf(this.#message);
  }

  get bodyUsed(): boolean {
    return isUsed(this.#message);
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return readBytes(this.#message).then((bytes) => bytes.buffer);
  }

  blob(): Promise<Blob> {
    return readBlob(this.#message);
  }

  bytes(): Promise<Bytes> {
    return readBytes(this.#message);
  }

  formData(): Promise<FormData> {
    return readForm(this.#message);
  }

  json(): Promise<unknown> {
    return readJSON(this.#message);
  }

  text(): Promise<string> {
    return readText(this.#message);
  }
}
