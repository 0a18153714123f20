// The workings of a byte stream: https://streams.spec.whatwg.org/#rbs-controller-abstract-ops
import type { Bytes } from "../base/host";
import { Queue } from "./queuing";
import { Readable, type ReadRequest, type Source } from "./readable";

type ViewClass = new (buffer: ArrayBuffer, offset: number, length: number) => ArrayBufferView;

export interface ReadIntoRequest extends ReadRequest {
  /** Is given the buffer back, with what it got before the end. */
  close(view?: ArrayBufferView): void;
}

/** A reader's buffer that is being filled. */
export interface Target {
  bytes: Bytes;
  filled: number;
  /** How many bytes must be filled before the reader gets them. */
  least: number;
  View: ViewClass;
  itemSize: number;
  /** Says that the stream made the buffer, for a default reader. Such a reader takes an enqueued chunk whole. */
  isDefault: boolean;
  /** It is absent once the reader was released. Bytes that still arrive are then kept for the next. */
  request?: ReadIntoRequest;
}

/** Takes a view's memory away from whoever else refers to it. */
export function takeOver({ buffer, byteOffset, byteLength }: ArrayBufferView): Bytes {
  return new Uint8Array((buffer as ArrayBuffer).transfer(), byteOffset, byteLength);
}

export class ByteReadable extends Readable {
  override readonly isBytes = true;
  /** The source's ReadableStreamBYOBRequest for the first target, until that changes. */
  offer?: object;
  #targets = new Queue<Target>();
  #autoAllocate: number;

  constructor(source: Source, highWaterMark?: number, autoAllocate = 0) {
    super(source, { highWaterMark, size: (chunk: Bytes) => chunk.length }, 0);
    this.#autoAllocate = autoAllocate;
  }

  get target(): Target | undefined {
    return this.#targets.peek();
  }

  override wantsChunk(): boolean {
    return (
      super.wantsChunk() || (this.isOpen() && this.started && this.#targets.some((it) => it.request !== undefined))
    );
  }

  override read(request: ReadRequest): void {
    if (this.#autoAllocate === 0 || this.state !== "readable" || this.chunks.length > 0) super.read(request);
    else this.readInto(new Uint8Array(this.#autoAllocate), 1, { ...request, close: () => request.close() }, true);
  }

  readInto(view: ArrayBufferView, leastItems: number, request: ReadIntoRequest, isDefault = false): void {
    this.disturb();
    if (this.state === "errored") {
      request.error(this.storedError);
      return;
    }
    const itemSize = (view as Bytes).BYTES_PER_ELEMENT ?? 1;
    const View = Reflect.get(globalThis, (view as Bytes)[Symbol.toStringTag]);
    const target = {
      bytes: takeOver(view),
      filled: 0,
      least: leastItems * itemSize,
      View,
      itemSize,
      request,
      isDefault,
    };
    if (this.state === "closed") {
      request.close(filledPart(target));
      return;
    }
    this.#targets.push(target);
    this.#fillTargets();
    this.pullIfNeeded();
  }

  override enqueue(chunk: unknown): void {
    if (!this.isOpen()) return;
    const first = this.target;
    if (first) {
      this.offer = undefined;
      first.bytes = takeOver(first.bytes);
      if (!first.request) this.#keepFilled();
    }
    const next = this.target;
    if (next?.isDefault && next.request) this.#targets.shift().request?.chunk(chunk);
    else if (this.requests.length > 0 && this.chunks.length === 0) this.requests.shift().chunk(chunk);
    else this.chunks.push(chunk, (chunk as Bytes).length);
    this.#fillTargets();
    this.pullIfNeeded();
  }

  /** The source has written so many more bytes into the first target. */
  respond(written: number): void {
    const first = this.target as Target;
    this.offer = undefined;
    if (this.state === "closed") {
      this.#returnTargets();
      return;
    }
    first.filled += written;
    if (!first.request) this.#keepFilled();
    else if (first.filled >= first.least) this.#deliver();
    this.#fillTargets();
    this.pullIfNeeded();
  }

  /** Drops a target whose reader has gone, and queues the bytes that it holds. */
  #keepFilled(): void {
    const { bytes, filled } = this.#targets.shift();
    if (filled > 0) this.chunks.push(bytes.slice(0, filled), filled);
  }

  /** Gives the first target to its reader. The start of an item that is not whole goes back to the queue. */
  #deliver(): void {
    const target = this.#targets.shift();
    const spare = target.bytes.slice(target.filled - (target.filled % target.itemSize), target.filled);
    if (spare.length > 0) this.chunks.unshift(spare, spare.length);
    this.offer = undefined;
    target.request?.chunk(filledPart(target));
  }

  #fillTargets(): void {
    while (this.requests.length > 0 && this.chunks.length > 0) this.requests.shift().chunk(this.chunks.shift());
    for (let target = this.target; target?.request && this.chunks.length > 0; target = this.target) {
      while (target.filled < target.bytes.length && this.chunks.length > 0) {
        const chunk = this.chunks.peek() as Bytes;
        const size = Math.min(chunk.length, target.bytes.length - target.filled);
        target.bytes.set(chunk.subarray(0, size), target.filled);
        target.filled += size;
        if (size === chunk.length) this.chunks.shift();
        else this.chunks.replaceFirst(chunk.subarray(size), chunk.length - size);
      }
      if (target.filled >= target.least) this.#deliver();
    }
    if (this.closing && this.state === "readable" && this.chunks.length === 0) this.close();
  }

  /** Is for Paddock's own sources, which do not respond to a target after they have closed. */
  override close(): void {
    this.closeForSource();
    if (this.state === "closed") this.#returnTargets();
  }

  /** Returns an error if the bytes end in the middle of an item that a reader waits for. */
  closeForSource(): TypeError | undefined {
    if (this.state !== "readable") return;
    this.closing = true;
    if (this.chunks.length > 0) return;
    const first = this.target;
    if (first && first.filled % first.itemSize !== 0) {
      const error = new TypeError("The stream ends in the middle of an item of the reader's array");
      this.error(error);
      return error;
    }
    this.finish();
    if (first?.isDefault) this.#returnTargets();
  }

  #returnTargets(): void {
    this.offer = undefined;
    for (const target of this.#targets.clear()) target.request?.close(filledPart(target));
  }

  override error(reason: unknown): void {
    if (this.state !== "readable") return;
    super.error(reason);
    this.offer = undefined;
    for (const { request } of this.#targets.clear()) request?.error(reason);
  }

  override cancel(reason: unknown): Promise<void> {
    this.offer = undefined;
    for (const { request } of this.#targets.clear()) request?.close();
    return super.cancel(reason);
  }

  override release(): void {
    super.release();
    const targets = this.#targets.clear();
    for (const { request } of targets) request?.error(new TypeError("The reader was released"));
    // The source may be writing into the first.
    if (targets.length > 0) this.#targets.push(Object.assign(targets[0], { request: undefined }));
  }
}

function filledPart({ bytes, filled, View, itemSize }: Target): ArrayBufferView {
  const { buffer, byteOffset } = takeOver(bytes);
  return new View(buffer, byteOffset, Math.floor(filled / itemSize));
}
