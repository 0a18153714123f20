// Code generated from src/writable-stream.ts by go generate. DO NOT EDIT.
(function (require) {
var import_abort = require("abort");
var import_idl = require("idl");
var import_writable = require("writable");
let writableOf;
function adapt(underlying, strategy) {
  const { type, start } = underlying;
  if (type !== void 0) throw new RangeError("A writable stream has no type");
  const [write, close, abort] = ["write", "close", "abort"].map((name) => (0, import_idl.promising)(underlying, name));
  const writable = new import_writable.Writable(
    { start: () => start?.call(underlying, controller), write: (chunk) => write(chunk, controller), close, abort },
    strategy
  );
  const controller = new WritableStreamDefaultController(import_idl.INTERNAL, writable);
  return writable;
}
const refuse = (why) => Promise.reject(new TypeError(why));
class WritableStream {
  #writable;
  static {
    writableOf = (stream) => stream.#writable;
  }
  constructor(sink = {}, strategy = void 0) {
    this.#writable = sink instanceof import_writable.Writable ? sink : adapt(sink, strategy);
    this.#writable.start();
  }
  get locked() {
    return this.#writable.lock !== void 0;
  }
  abort(reason) {
    return this.#writable.lock ? refuse("The stream is locked to a writer") : this.#writable.abort(reason);
  }
  close() {
    return this.#writable.lock ? refuse("The stream is locked to a writer") : this.#writable.close();
  }
  getWriter() {
    return new WritableStreamDefaultWriter(this);
  }
  get [Symbol.toStringTag]() {
    return "WritableStream";
  }
}
class WritableStreamDefaultWriter {
  #writable;
  #lock;
  constructor(stream) {
    this.#writable = writableOf(stream);
    this.#lock = this.#writable.acquire();
  }
  get closed() {
    return this.#lock.closed.promise;
  }
  get ready() {
    return this.#lock.ready.promise;
  }
  get desiredSize() {
    if (!this.#writable) throw new TypeError("The writer was released");
    return this.#writable.desiredSize();
  }
  write(chunk) {
    return this.#writable?.write(chunk) ?? refuse("The writer was released");
  }
  close() {
    return this.#writable?.close() ?? refuse("The writer was released");
  }
  abort(reason) {
    return this.#writable?.abort(reason) ?? refuse("The writer was released");
  }
  releaseLock() {
    this.#writable?.release();
    this.#writable = void 0;
  }
  get [Symbol.toStringTag]() {
    return "WritableStreamDefaultWriter";
  }
}
class WritableStreamDefaultController {
  #writable;
  constructor(key, writable) {
    (0, import_idl.requireInternal)(key);
    this.#writable = writable;
  }
  get signal() {
    const writable = this.#writable;
    writable.aborter ??= new import_abort.AbortController();
    if (writable.abortedWith) writable.aborter.abort(writable.abortedWith.reason);
    return writable.aborter.signal;
  }
  error(reason) {
    this.#writable.error(reason);
  }
  get [Symbol.toStringTag]() {
    return "WritableStreamDefaultController";
  }
}
return ({
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
  writableOf
});
})
