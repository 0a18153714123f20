// What the source of a byte stream sees: https://streams.spec.whatwg.org/#rbs-controller-class
import type { Bytes } from "../base/host";
import { INTERNAL, requireInternal } from "../base/idl";
import { type ByteReadable, type Target, takeOver } from "./byte-readable";

export class ReadableByteStreamController {
  #readable: ByteReadable;

  constructor(key: unknown, readable: ByteReadable) {
    requireInternal(key);
    this.#readable = readable;
  }

  get byobRequest(): object | null {
    const readable = this.#readable;
    if (readable.target) readable.offer ??= new ReadableStreamBYOBRequest(INTERNAL, readable);
    return readable.offer ?? null;
  }

  get desiredSize(): number | null {
    return this.#readable.desiredSize();
  }

  enqueue(chunk: unknown): void {
    if (!ArrayBuffer.isView(chunk) || chunk.byteLength === 0) {
      throw new TypeError("A byte stream's chunk must be a view of a buffer, and not empty");
    }
    if (!this.#readable.isOpen()) throw new TypeError("The stream is already closed");
    this.#readable.enqueue(takeOver(chunk));
  }

  close(): void {
    if (!this.#readable.isOpen()) throw new TypeError("The stream is already closed");
    const error = this.#readable.closeForSource();
    if (error) throw error;
  }

  error(reason?: unknown): void {
    this.#readable.error(reason);
  }

  get [Symbol.toStringTag](): string {
    return "ReadableByteStreamController";
  }
}

export class ReadableStreamBYOBRequest {
  #readable: ByteReadable;
  #target: Target;
  #view: Bytes;
  /** These are kept, because the source may take the view's buffer and bring it back as another. */
  #start: number;
  #size: number;
  #bufferSize: number;

  constructor(key: unknown, readable: ByteReadable) {
    requireInternal(key);
    this.#readable = readable;
    this.#target = readable.target as Target;
    const { bytes, filled } = this.#target;
    this.#view = bytes.subarray(filled);
    [this.#start, this.#size, this.#bufferSize] = [bytes.byteOffset, bytes.length, bytes.buffer.byteLength];
  }

  get view(): Bytes | null {
    return this.#readable.offer === this ? this.#view : null;
  }

  respond(written: unknown): void {
    const size = Math.trunc(Number(written));
    if (!(size >= 0 && Number.isFinite(size))) throw new TypeError("respond takes a number of bytes");
    this.#respond(this.#view.buffer, size);
  }

  respondWithNewView(view: unknown): void {
    if (!ArrayBuffer.isView(view)) throw new TypeError("respondWithNewView takes a view of a buffer");
    const buffer = view.buffer as ArrayBuffer;
    const fits = view.byteOffset === this.#start + this.#target.filled && buffer.byteLength === this.#bufferSize;
    if (this.view && !buffer.detached && !fits) {
      throw new RangeError("The view must start where the request's did, in a buffer of the same size");
    }
    this.#respond(buffer, view.byteLength);
  }

  #respond(buffer: ArrayBuffer, written: number): void {
    if (!this.view) throw new TypeError("This request has already been answered");
    if (buffer.detached) throw new TypeError("The request's buffer is detached");
    if ((written === 0) !== (this.#readable.state === "closed")) {
      throw new TypeError("The answer must be 0 bytes when the stream is closed, and only then");
    }
    if (this.#target.filled + written > this.#size) throw new RangeError("That is more than the request has room for");
    this.#target.bytes = new Uint8Array(buffer.transfer(), this.#start, this.#size);
    this.#readable.respond(written);
  }

  get [Symbol.toStringTag](): string {
    return "ReadableStreamBYOBRequest";
  }
}
