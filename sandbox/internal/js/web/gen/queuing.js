// Code generated from src/queuing.ts by go generate. DO NOT EDIT.
(function (require) {
class Queue {
  #items = [];
  #head = 0;
  get length() {
    return this.#items.length - this.#head;
  }
  push(item) {
    this.#items.push(item);
  }
  peek() {
    return this.#items[this.#head];
  }
  shift() {
    const item = this.peek();
    this.#items[this.#head++] = void 0;
    if (this.#head * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#head);
      this.#head = 0;
    }
    return item;
  }
  /** Empties the queue, and returns what it held. */
  clear() {
    const items = this.#items.slice(this.#head);
    this.#items = [];
    this.#head = 0;
    return items;
  }
}
class Chunks {
  #queue = new Queue();
  #total = 0;
  #highWaterMark;
  #size;
  constructor(strategy, defaultMark) {
    const { highWaterMark = defaultMark, size } = strategy ?? {};
    if (size !== void 0 && typeof size !== "function") throw new TypeError("A strategy's size must be a function");
    this.#size = size;
    this.#highWaterMark = Number(highWaterMark);
    if (!(this.#highWaterMark >= 0)) throw new RangeError("A high water mark cannot be negative or NaN");
  }
  get length() {
    return this.#queue.length;
  }
  get desiredSize() {
    return this.#highWaterMark - this.#total;
  }
  measure(chunk) {
    const size = this.#size ? Number(this.#size.call(void 0, chunk)) : 1;
    if (!(size >= 0 && Number.isFinite(size))) throw new RangeError("A chunk's size must be finite, and not negative");
    return size;
  }
  push(chunk, size) {
    this.#queue.push({ chunk, size });
    this.#total += size;
  }
  peek() {
    return this.#queue.peek().chunk;
  }
  shift() {
    const { chunk, size } = this.#queue.shift();
    this.#total = Math.max(0, this.#total - size);
    return chunk;
  }
  clear() {
    this.#queue.clear();
    this.#total = 0;
  }
}
class FixedMark {
  #highWaterMark;
  constructor(init) {
    if (init?.highWaterMark === void 0) throw new TypeError("A queuing strategy needs a highWaterMark");
    this.#highWaterMark = Number(init.highWaterMark);
  }
  get highWaterMark() {
    return this.#highWaterMark;
  }
}
class ByteLengthQueuingStrategy extends FixedMark {
  size(chunk) {
    return chunk.byteLength;
  }
}
class CountQueuingStrategy extends FixedMark {
  size() {
    return 1;
  }
}
return ({
  ByteLengthQueuingStrategy,
  Chunks,
  CountQueuingStrategy,
  Queue
});
})
