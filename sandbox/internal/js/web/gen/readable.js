// Code generated from src/readable.ts by go generate. DO NOT EDIT.
(function (require) {
var import_idl = require("idl");
var import_queuing = require("queuing");
class Readable {
  state = "readable";
  storedError;
  disturbed = false;
  lock;
  /** The body that this stream stands for, until something is read from it. */
  whole;
  #source;
  #chunks;
  #requests = new import_queuing.Queue();
  #started = false;
  #closing = false;
  #pulling = false;
  #pullAgain = false;
  constructor(source, strategy, defaultMark) {
    this.#source = source;
    this.#chunks = new import_queuing.Chunks(strategy, defaultMark);
  }
  start() {
    Promise.resolve(this.#source.start?.(this)).then(
      () => {
        this.#started = true;
        this.#pullIfNeeded();
      },
      (reason) => this.error(reason)
    );
  }
  isOpen() {
    return this.state === "readable" && !this.#closing;
  }
  desiredSize() {
    if (this.state === "readable") return this.#chunks.desiredSize;
    return this.state === "closed" ? 0 : null;
  }
  wantsChunk() {
    return this.isOpen() && this.#started && (this.#requests.length > 0 || this.#chunks.desiredSize > 0);
  }
  #pullIfNeeded() {
    if (!this.wantsChunk() || !this.#source.pull) return;
    if (this.#pulling) {
      this.#pullAgain = true;
      return;
    }
    this.#pulling = true;
    Promise.resolve(this.#source.pull(this)).then(
      () => {
        this.#pulling = false;
        if (!this.#pullAgain) return;
        this.#pullAgain = false;
        this.#pullIfNeeded();
      },
      (reason) => this.error(reason)
    );
  }
  enqueue(chunk) {
    if (!this.isOpen()) return;
    if (this.#requests.length > 0) {
      this.#requests.shift().chunk(chunk);
    } else {
      try {
        this.#chunks.push(chunk, this.#chunks.measure(chunk));
      } catch (error) {
        this.error(error);
        throw error;
      }
    }
    this.#pullIfNeeded();
  }
  close() {
    if (!this.isOpen()) return;
    this.#closing = true;
    if (this.#chunks.length === 0) this.#finish();
  }
  #finish() {
    this.state = "closed";
    this.#source = {};
    this.lock?.closed.resolve();
    for (const request of this.#requests.clear()) request.close();
  }
  error(reason) {
    if (this.state !== "readable") return;
    this.state = "errored";
    this.storedError = reason;
    this.#source = {};
    this.#chunks.clear();
    this.lock?.closed.reject(reason);
    for (const request of this.#requests.clear()) request.error(reason);
  }
  #disturb() {
    this.disturbed = true;
    this.whole = void 0;
  }
  cancel(reason) {
    this.#disturb();
    if (this.state === "closed") return Promise.resolve();
    if (this.state === "errored") return Promise.reject(this.storedError);
    const source = this.#source;
    this.#chunks.clear();
    this.#finish();
    return Promise.resolve(source.cancel?.(reason)).then(import_idl.ignore);
  }
  read(request) {
    this.#disturb();
    if (this.state === "closed") {
      request.close();
    } else if (this.state === "errored") {
      request.error(this.storedError);
    } else if (this.#chunks.length === 0) {
      this.#requests.push(request);
      this.#pullIfNeeded();
    } else {
      const chunk = this.#chunks.shift();
      if (this.#closing && this.#chunks.length === 0) this.#finish();
      else this.#pullIfNeeded();
      request.chunk(chunk);
    }
  }
  acquire() {
    if (this.lock) throw new TypeError("The stream is locked to a reader");
    this.lock = { closed: new import_idl.Signal() };
    if (this.state === "closed") this.lock.closed.resolve();
    if (this.state === "errored") this.lock.closed.reject(this.storedError);
    return this.lock;
  }
  release() {
    const released = new TypeError("The reader was released");
    if (this.lock) this.lock.closed = this.lock.closed.reject(released);
    this.lock = void 0;
    for (const request of this.#requests.clear()) request.error(released);
  }
  /** Leaves the stream as if it had been read to its end. */
  consume() {
    this.acquire();
    this.#disturb();
    this.close();
  }
}
return ({
  Readable
});
})
