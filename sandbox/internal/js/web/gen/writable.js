// Code generated from src/writable.ts by go generate. DO NOT EDIT.
(function (require) {
var import_idl = require("idl");
var import_queuing = require("queuing");
class Writable {
  state = "writable";
  storedError;
  lock;
  /** Made when the sink first asks for its signal. */
  aborter;
  abortedWith;
  #sink;
  #chunks;
  #writes = new import_queuing.Queue();
  #closeRequest;
  #abortRequest;
  #started = false;
  /** Whether the sink is busy with a write or the close. */
  #inFlight = false;
  #backpressure;
  constructor(sink, strategy) {
    this.#sink = sink;
    this.#chunks = new import_queuing.Chunks(strategy, 1);
    this.#backpressure = this.#chunks.desiredSize <= 0;
  }
  start() {
    Promise.resolve(this.#sink.start()).then(
      () => {
        this.#started = true;
        this.#advance();
      },
      (reason) => {
        this.#started = true;
        this.#fail(reason);
      }
    );
  }
  isClosing() {
    return this.#closeRequest !== void 0 || this.state === "closed";
  }
  isOpen() {
    return this.state === "writable" && !this.isClosing();
  }
  desiredSize() {
    if (this.state === "writable") return this.#chunks.desiredSize;
    return this.state === "closed" ? 0 : null;
  }
  write(chunk) {
    let size = 1;
    try {
      if (this.isOpen()) size = this.#chunks.measure(chunk);
    } catch (error) {
      this.error(error);
    }
    if (this.state !== "errored" && this.isClosing()) return Promise.reject(new TypeError("The stream is closed"));
    if (this.state !== "writable") return Promise.reject(this.storedError);
    const request = Promise.withResolvers();
    this.#writes.push(request);
    this.#chunks.push(chunk, size);
    this.#updateBackpressure();
    this.#advance();
    return request.promise;
  }
  close() {
    if (this.isClosing() || this.state === "errored") return Promise.reject(new TypeError("The stream is closed"));
    const request = Promise.withResolvers();
    this.#closeRequest = request;
    if (this.state === "writable") this.lock?.ready.resolve();
    this.#advance();
    return request.promise;
  }
  abort(reason) {
    if (this.#hasEnded()) return Promise.resolve();
    this.abortedWith ??= { reason };
    this.aborter?.abort(reason);
    if (this.#hasEnded()) return Promise.resolve();
    if (this.#abortRequest) return this.#abortRequest.promise;
    const request = { ...Promise.withResolvers(), reason, wasErroring: this.state === "erroring" };
    this.#abortRequest = request;
    this.error(reason);
    return request.promise;
  }
  error(reason) {
    if (this.state !== "writable") return;
    this.state = "erroring";
    this.storedError = reason;
    if (this.lock) this.lock.ready = this.lock.ready.reject(reason);
    this.#advance();
  }
  acquire() {
    if (this.lock) throw new TypeError("The stream is locked to a writer");
    const lock = { ready: new import_idl.Signal(), closed: new import_idl.Signal() };
    if (this.state === "erroring" || this.state === "errored") lock.ready.reject(this.storedError);
    else if (!this.#backpressure || this.isClosing()) lock.ready.resolve();
    if (this.state === "errored") lock.closed.reject(this.storedError);
    if (this.state === "closed") lock.closed.resolve();
    this.lock = lock;
    return lock;
  }
  release() {
    if (!this.lock) return;
    const released = new TypeError("The writer was released");
    this.lock.ready = this.lock.ready.reject(released);
    this.lock.closed = this.lock.closed.reject(released);
    this.lock = void 0;
  }
  #hasEnded() {
    return this.state === "closed" || this.state === "errored";
  }
  #updateBackpressure() {
    const backpressure = this.#chunks.desiredSize <= 0;
    if (!this.isOpen() || backpressure === this.#backpressure) return;
    this.#backpressure = backpressure;
    if (this.lock && backpressure) this.lock.ready = new import_idl.Signal();
    else this.lock?.ready.resolve();
  }
  #advance() {
    if (!this.#started || this.#inFlight || this.#hasEnded()) return;
    if (this.state === "erroring") this.#finishErroring();
    else if (this.#chunks.length > 0) this.#writeNext();
    else if (this.#closeRequest) this.#closeSink(this.#closeRequest);
  }
  #fail(reason) {
    this.#inFlight = false;
    if (this.state === "writable") this.error(reason);
    else this.#advance();
  }
  #writeNext() {
    const request = this.#writes.shift();
    this.#inFlight = true;
    this.#sink.write(this.#chunks.peek()).then(
      () => {
        request.resolve();
        this.#inFlight = false;
        this.#chunks.shift();
        this.#updateBackpressure();
        this.#advance();
      },
      (reason) => {
        request.reject(reason);
        this.#fail(reason);
      }
    );
  }
  #closeSink(request) {
    this.#inFlight = true;
    this.#sink.close().then(
      () => {
        request.resolve();
        this.#abortRequest?.resolve();
        this.state = "closed";
        this.lock?.closed.resolve();
      },
      (reason) => {
        request.reject(reason);
        this.#abortRequest?.reject(reason);
        this.#abortRequest = void 0;
        this.#fail(reason);
      }
    );
  }
  #finishErroring() {
    this.state = "errored";
    this.#chunks.clear();
    for (const request of this.#writes.clear()) request.reject(this.storedError);
    const rejectClosed = () => {
      this.#closeRequest?.reject(this.storedError);
      this.#closeRequest = void 0;
      this.lock?.closed.reject(this.storedError);
    };
    const abort = this.#abortRequest;
    if (abort && !abort.wasErroring) {
      this.#sink.abort(abort.reason).then(() => abort.resolve(), abort.reject).then(rejectClosed);
    } else {
      abort?.reject(this.storedError);
      rejectClosed();
    }
  }
}
return ({
  Writable
});
})
