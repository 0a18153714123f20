// https://streams.spec.whatwg.org/#ws-class

import { INTERNAL, promising, requireInternal } from "../base/idl";
import { AbortController, type AbortSignal } from "../dom/abort";
import type { Strategy } from "./queuing";
import { type Lock, Writable } from "./writable";

interface UnderlyingSink {
  type?: unknown;
  start?(controller: WritableStreamDefaultController): unknown;
}

export let writableOf: (stream: WritableStream) => Writable;

function adapt(underlying: UnderlyingSink, strategy?: Strategy): Writable {
  const { type, start } = underlying;
  if (type !== undefined) throw new RangeError("A writable stream has no type");
  const [write, close, abort] = ["write", "close", "abort"].map((name) => promising(underlying, name));
  const writable: Writable = new Writable(
    { start: () => start?.call(underlying, controller), write: (chunk) => write(chunk, controller), close, abort },
    strategy,
  );
  const controller = new WritableStreamDefaultController(INTERNAL, writable);
  return writable;
}

const refuse = (why: string): Promise<never> => Promise.reject(new TypeError(why));

export class WritableStream {
  #writable: Writable;

  static {
    writableOf = (stream) => stream.#writable;
  }

  constructor(sink: UnderlyingSink | Writable = {}, strategy: Strategy | undefined = undefined) {
    this.#writable = sink instanceof Writable ? sink : adapt(sink, strategy);
    this.#writable.start();
  }

  get locked(): boolean {
    return this.#writable.lock !== undefined;
  }

  abort(reason?: unknown): Promise<void> {
    return this.#writable.lock ? refuse("The stream is locked to a writer") : this.#writable.abort(reason);
  }

  close(): Promise<void> {
    return this.#writable.lock ? refuse("The stream is locked to a writer") : this.#writable.close();
  }

  getWriter(): WritableStreamDefaultWriter {
    return new WritableStreamDefaultWriter(this);
  }

  get [Symbol.toStringTag](): string {
    return "WritableStream";
  }
}

export class WritableStreamDefaultWriter {
  #writable?: Writable;
  #lock: Lock;

  constructor(stream: WritableStream) {
    this.#writable = writableOf(stream);
    this.#lock = this.#writable.acquire();
  }

  get closed(): Promise<void> {
    return this.#lock.closed.promise;
  }

  get ready(): Promise<void> {
    return this.#lock.ready.promise;
  }

  get desiredSize(): number | null {
    if (!this.#writable) throw new TypeError("The writer was released");
    return this.#writable.desiredSize();
  }

  write(chunk?: unknown): Promise<void> {
    return this.#writable?.write(chunk) ?? refuse("The writer was released");
  }

  close(): Promise<void> {
    return this.#writable?.close() ?? refuse("The writer was released");
  }

  abort(reason?: unknown): Promise<void> {
    return this.#writable?.abort(reason) ?? refuse("The writer was released");
  }

  releaseLock(): void {
    this.#writable?.release();
    this.#writable = undefined;
  }

  get [Symbol.toStringTag](): string {
    return "WritableStreamDefaultWriter";
  }
}

export class WritableStreamDefaultController {
  #writable: Writable;

  constructor(key: unknown, writable: Writable) {
    requireInternal(key);
    this.#writable = writable;
  }

  get signal(): AbortSignal {
    const writable = this.#writable;
    writable.aborter ??= new AbortController();
    if (writable.abortedWith) writable.aborter.abort(writable.abortedWith.reason);
    return writable.aborter.signal;
  }

  error(reason?: unknown): void {
    this.#writable.error(reason);
  }

  get [Symbol.toStringTag](): string {
    return "WritableStreamDefaultController";
  }
}
