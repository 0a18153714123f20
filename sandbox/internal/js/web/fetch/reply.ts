// A call in flight, and the body of its reply, which is pulled only as it is read.

import type { Bytes, Handle } from "../base/host";
import { cancelCall, type ReplyHead, readCall, relay } from "../base/invocation";
import { type AbortSignal, onAbort } from "../dom/abort";
import type { Readable } from "../streams/readable";
import { newByteStream, type ReadableStream, readableOf } from "../streams/readable-stream";

type Begin<T> = (resolve: (value: T) => void, reject: (reason: unknown) => void) => void;

export class Reply {
  #call!: Handle;
  #signal?: AbortSignal;
  #forget?: () => void;
  #rejectPending?: (reason: unknown) => void;
  #readable?: Readable;

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  start(begin: (...settle: Parameters<Begin<ReplyHead>>) => Handle): Promise<ReplyHead> {
    return this.#wait<ReplyHead>((resolve, reject) => {
      this.#call = begin(resolve, reject);
      this.#forget = this.#signal && onAbort(this.#signal, (reason) => this.#abort(reason));
    });
  }

  #wait<T>(begin: Begin<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#signal?.throwIfAborted();
      this.#rejectPending = reject;
      begin(resolve, (reason) => {
        this.#forget?.();
        reject(reason);
      });
    });
  }

  #abort(reason: unknown): void {
    cancelCall(this.#call);
    this.#rejectPending?.(reason);
    this.#readable?.error(reason);
  }

  #end(): void {
    this.#forget?.();
    // The promise behind this holds the last chunk, which may be the whole body.
    this.#rejectPending = undefined;
  }

  cancel(): void {
    this.#end();
    cancelCall(this.#call);
  }

  async readAll(): Promise<Bytes> {
    const [bytes] = await this.#wait<[Bytes, boolean]>((resolve, reject) =>
      readCall(this.#call, true, resolve, reject),
    );
    this.#end();
    return bytes;
  }

  /** Passes the body to the caller without showing it to the guest. */
  relay(sendHead: () => void): Promise<void> {
    return this.#wait<void>((resolve, reject) => {
      sendHead();
      relay(this.#call, resolve, reject);
    });
  }

  stream(): ReadableStream {
    const stream = newByteStream({ pull: (readable) => this.#pull(readable), cancel: () => this.cancel() });
    this.#readable = readableOf(stream);
    return stream;
  }

  async #pull(readable: Readable): Promise<void> {
    const [bytes, ended] = await this.#wait<[Bytes, boolean]>((ok, fail) => readCall(this.#call, false, ok, fail));
    if (!readable.isOpen()) return;
    if (bytes.length > 0) readable.enqueue(bytes);
    else if (!ended) return this.#pull(readable);
    if (ended) {
      this.#end();
      readable.close();
    }
  }
}
