// https://streams.spec.whatwg.org/#qs and #queue-with-sizes
export interface Strategy {
  highWaterMark?: number;
  size?: (chunk: never) => number;
}

/** First in, first out, in constant time. */
export class Queue<T> {
  #items: (T | undefined)[] = [];
  #head = 0;

  get length(): number {
    return this.#items.length - this.#head;
  }

  push(item: T): void {
    this.#items.push(item);
  }

  peek(): T {
    return this.#items[this.#head] as T;
  }

  some(matches: (item: T) => boolean): boolean {
    for (let i = this.#head; i < this.#items.length; i++) if (matches(this.#items[i] as T)) return true;
    return false;
  }

  unshift(item: T): void {
    if (this.#head > 0) this.#items[--this.#head] = item;
    else this.#items.unshift(item);
  }

  shift(): T {
    const item = this.peek();
    this.#items[this.#head++] = undefined;
    if (this.#head * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#head);
      this.#head = 0;
    }
    return item;
  }

  /** Empties the queue, and returns what it held. */
  clear(): T[] {
    const items = this.#items.slice(this.#head) as T[];
    this.#items = [];
    this.#head = 0;
    return items;
  }
}

/** A stream's chunks, measured by its strategy. */
export class Chunks {
  #queue = new Queue<{ chunk: unknown; size: number }>();
  #total = 0;
  #highWaterMark: number;
  #size: Strategy["size"];

  constructor(strategy: Strategy | undefined, defaultMark: number) {
    const { highWaterMark = defaultMark, size } = strategy ?? {};
    if (size !== undefined && typeof size !== "function") throw new TypeError("A strategy's size must be a function");
    this.#size = size;
    this.#highWaterMark = Number(highWaterMark);
    if (!(this.#highWaterMark >= 0)) throw new RangeError("A high water mark cannot be negative or NaN");
  }

  get length(): number {
    return this.#queue.length;
  }

  get desiredSize(): number {
    return this.#highWaterMark - this.#total;
  }

  measure(chunk: unknown): number {
    const size = this.#size ? Number(this.#size.call(undefined, chunk as never)) : 1;
    if (!(size >= 0 && Number.isFinite(size))) throw new RangeError("A chunk's size must be finite, and not negative");
    return size;
  }

  push(chunk: unknown, size: number): void {
    this.#queue.push({ chunk, size });
    this.#total += size;
  }

  peek(): unknown {
    return this.#queue.peek().chunk;
  }

  unshift(chunk: unknown, size: number): void {
    this.#queue.unshift({ chunk, size });
    this.#total += size;
  }

  /** Puts what is left of the first chunk in its place. */
  replaceFirst(chunk: unknown, size: number): void {
    const first = this.#queue.peek();
    this.#total += size - first.size;
    Object.assign(first, { chunk, size });
  }

  shift(): unknown {
    const { chunk, size } = this.#queue.shift();
    this.#total = Math.max(0, this.#total - size);
    return chunk;
  }

  clear(): void {
    this.#queue.clear();
    this.#total = 0;
  }
}

class FixedMark {
  #highWaterMark: number;

  constructor(init: { highWaterMark: number }) {
    if (init?.highWaterMark === undefined) throw new TypeError("A queuing strategy needs a highWaterMark");
    this.#highWaterMark = Number(init.highWaterMark);
  }

  get highWaterMark(): number {
    return this.#highWaterMark;
  }
}

export class ByteLengthQueuingStrategy extends FixedMark {
  size(chunk: ArrayBufferView): number {
    return chunk.byteLength;
  }
}

export class CountQueuingStrategy extends FixedMark {
  size(): number {
    return 1;
  }
}
