// https://fetch.spec.whatwg.org/#body-mixin. Every fetch handler loads this, so it only delegates.
import { Adoptable } from "./adoption";
import type { Blob } from "./blob";
import { readBlob, readBytes, readForm, readJSON, readText } from "./body-read";
import { isUsed, streamOf } from "./body-source";
import type { FormData } from "./form-data";
import type { Headers } from "./headers";
import { type Bytes, type Handle, type Pair, requestHeaders } from "./host";
import type { ReadableStream } from "./readable-stream";
import type { Reply } from "./reply";

/** A body that can be had whole without a stream. The guest has no other reference to such bytes. */
export type Whole = string | Bytes | Reply;

/** What a request and a response have in common. */
export interface Message {
  /** The body as it was given, or null. It is dropped when it is used. */
  source: Whole | ReadableStream | null;
  /** What the body getter gave. From then on, the body is reached only through it. */
  stream?: ReadableStream;
  used?: boolean;
  /** The incoming request's headers stay in Go until they are asked for. */
  list?: Pair[];
  incoming?: Handle;
  headers?: Headers;
  /** The object that has stood in for this request or response, and is now to be it. */
  standIn?: object;
}

export function listOf(message: Message): Pair[] {
  message.list ??= message.incoming ? requestHeaders(message.incoming) : [];
  return message.list;
}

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
