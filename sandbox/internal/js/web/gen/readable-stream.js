// Code generated from src/readable-stream.ts by go generate. DO NOT EDIT.
(function (require) {
var import_idl = require("idl");
var import_iteration = require("iteration");
var import_pipe = require("pipe");
var import_readable = require("readable");
let readableOf;
function newReadable(source, strategy = { highWaterMark: 0 }) {
  return new ReadableStream(new import_readable.Readable(source, strategy, 0));
}
function adapt(underlying, strategy) {
  const { type, start } = underlying;
  if (type !== void 0 && `${type}` !== "bytes") throw new TypeError(`"${type}" is not a type of stream`);
  const [pull, cancel] = [(0, import_idl.promising)(underlying, "pull"), (0, import_idl.promising)(underlying, "cancel")];
  const source = { start: () => start?.call(underlying, controller), pull: () => pull(controller), cancel };
  const inBytes = { highWaterMark: strategy?.highWaterMark, size: (chunk) => chunk.byteLength };
  const readable = type ? new import_readable.Readable(source, inBytes, 0) : new import_readable.Readable(source, strategy, 1);
  const controller = new ReadableStreamDefaultController(import_idl.INTERNAL, readable);
  return readable;
}
class ReadableStream {
  #readable;
  static {
    readableOf = (stream) => stream.#readable;
  }
  constructor(source = {}, strategy = void 0) {
    this.#readable = source instanceof import_readable.Readable ? source : adapt(source, strategy);
    this.#readable.start();
  }
  static from(iterable) {
    return (0, import_iteration.streamFrom)(iterable);
  }
  get locked() {
    return this.#readable.lock !== void 0;
  }
  cancel(reason) {
    if (this.#readable.lock) return Promise.reject(new TypeError("The stream is locked to a reader"));
    return this.#readable.cancel(reason);
  }
  getReader(options) {
    if (options?.mode !== void 0) throw new TypeError("There are no BYOB readers here: call getReader()");
    return new ReadableStreamDefaultReader(this);
  }
  pipeThrough(pair, options) {
    const { readable, writable } = pair;
    if (!(readable instanceof ReadableStream)) throw new TypeError("pipeThrough takes { readable, writable }");
    (0, import_idl.handled)((0, import_pipe.pipe)(this.#readable, writable, options));
    return readable;
  }
  pipeTo(destination, options) {
    try {
      return (0, import_pipe.pipe)(this.#readable, destination, options);
    } catch (error) {
      return Promise.reject(error);
    }
  }
  tee() {
    return (0, import_iteration.tee)(this.#readable);
  }
  values(options) {
    return (0, import_iteration.iterateStream)(this.getReader(), Boolean(options?.preventCancel));
  }
  [Symbol.asyncIterator](options) {
    return this.values(options);
  }
  get [Symbol.toStringTag]() {
    return "ReadableStream";
  }
}
class ReadableStreamDefaultReader {
  #readable;
  #lock;
  constructor(stream) {
    this.#readable = readableOf(stream);
    this.#lock = this.#readable.acquire();
  }
  get closed() {
    return this.#lock.closed.promise;
  }
  read() {
    return new Promise((resolve, reject) => {
      if (!this.#readable) throw new TypeError("The reader was released");
      this.#readable.read({
        chunk: (value) => resolve({ value, done: false }),
        close: () => resolve({ value: void 0, done: true }),
        error: reject
      });
    });
  }
  cancel(reason) {
    return this.#readable?.cancel(reason) ?? Promise.reject(new TypeError("The reader was released"));
  }
  releaseLock() {
    this.#readable?.release();
    this.#readable = void 0;
  }
  get [Symbol.toStringTag]() {
    return "ReadableStreamDefaultReader";
  }
}
class ReadableStreamDefaultController {
  #readable;
  constructor(key, readable) {
    (0, import_idl.requireInternal)(key);
    this.#readable = readable;
  }
  get desiredSize() {
    return this.#readable.desiredSize();
  }
  enqueue(chunk) {
    if (!this.#readable.isOpen()) throw new TypeError("The stream is already closed");
    this.#readable.enqueue(chunk);
  }
  close() {
    if (!this.#readable.isOpen()) throw new TypeError("The stream is already closed");
    this.#readable.close();
  }
  error(reason) {
    this.#readable.error(reason);
  }
  get [Symbol.toStringTag]() {
    return "ReadableStreamDefaultController";
  }
}
return ({
  ReadableStream,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  newReadable,
  readableOf
});
})
