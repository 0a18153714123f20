// https://streams.spec.whatwg.org/#byob-reader-class
import type { ByteReadable } from "./byte-readable";
import { type Lock, streams } from "./readable";

export class ReadableStreamBYOBReader {
  #readable?: ByteReadable;
  #lock: Lock;

  constructor(stream: unknown) {
    const readable = streams.readableOf(stream as never);
    if (!readable.isBytes) throw new TypeError('Only a stream of type "bytes" can be read into a buffer');
    this.#readable = readable as ByteReadable;
    this.#lock = readable.acquire();
  }

  get closed(): Promise<void> {
    return this.#lock.closed.promise;
  }

  read(view: unknown, options?: { min?: number }): Promise<{ value?: unknown; done: boolean }> {
    return new Promise((resolve, reject) => {
      if (!ArrayBuffer.isView(view) || view.byteLength === 0) {
        throw new TypeError("read takes a view of a buffer, which must not be empty or detached");
      }
      const least = Math.trunc(options?.min ?? 1);
      if (!(least >= 1)) throw new TypeError("min must be at least 1");
      if (least > ((view as Uint8Array).length ?? view.byteLength))
        throw new RangeError("min is more than the view holds");
      if (!this.#readable) throw new TypeError("The reader was released");
      this.#readable.readInto(view, least, {
        chunk: (value) => resolve({ value, done: false }),
        close: (value) => resolve({ value, done: true }),
        error: reject,
      });
    });
  }

  cancel(reason?: unknown): Promise<void> {
    return this.#readable?.cancel(reason) ?? Promise.reject(new TypeError("The reader was released"));
  }

  releaseLock(): void {
    this.#readable?.release();
    this.#readable = undefined;
  }

  get [Symbol.toStringTag](): string {
    return "ReadableStreamBYOBReader";
  }
}
