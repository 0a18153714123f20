// Code generated from src/transform-stream.ts by go generate. DO NOT EDIT.
(function (require) {
var import_idl = require("idl");
var import_readable = require("readable");
var import_readable_stream = require("readable-stream");
var import_writable = require("writable");
var import_writable_stream = require("writable-stream");
class Transform {
  readable;
  writable;
  controller = new TransformStreamDefaultController(import_idl.INTERNAL, this);
  /** Pending while the readable side is full. */
  room = new import_idl.Signal();
  #ending;
  constructor(transformer, started, input, output) {
    const passThrough = { transform: (chunk) => this.enqueue(chunk) };
    const transform = (0, import_idl.promising)(transformer.transform === void 0 ? passThrough : transformer, "transform");
    const [flush, cancel] = [(0, import_idl.promising)(transformer, "flush"), (0, import_idl.promising)(transformer, "cancel")];
    const start = () => started;
    const pull = () => void this.room.resolve();
    this.readable = new import_readable.Readable({ start, pull, cancel: (reason) => this.#cancel(cancel, reason) }, output, 0);
    this.writable = new import_writable.Writable(
      {
        start,
        write: (chunk) => this.#write(() => transform(chunk, this.controller)),
        close: () => this.#endInput(
          () => flush(this.controller),
          () => this.readable.close()
        ),
        abort: (reason) => this.#endInput(
          () => cancel(reason),
          () => this.readable.error(reason)
        )
      },
      input
    );
  }
  enqueue(chunk) {
    if (!this.readable.isOpen()) throw new TypeError("The readable side is closed");
    try {
      this.readable.enqueue(chunk);
    } catch (error) {
      this.failInput(error);
      throw error;
    }
    if (!this.readable.wantsChunk() && !this.room.pending) this.room = new import_idl.Signal();
  }
  failInput(reason) {
    this.writable.error(reason);
    this.room.resolve();
  }
  fail(reason) {
    this.readable.error(reason);
    this.failInput(reason);
  }
  async #write(transform) {
    if (this.room.pending) {
      await this.room.promise;
      if (this.writable.state === "erroring") throw this.writable.storedError;
    }
    try {
      await transform();
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }
  #endInput(tell, endOutput) {
    this.#ending ??= tell().then(
      () => {
        if (this.readable.state === "errored") throw this.readable.storedError;
        endOutput();
      },
      (error) => {
        this.readable.error(error);
        throw error;
      }
    );
    return this.#ending;
  }
  #cancel(cancel, reason) {
    this.#ending ??= cancel(reason).then(
      () => this.failInput(reason),
      (error) => {
        this.failInput(error);
        throw error;
      }
    );
    return this.#ending;
  }
}
class TransformStream {
  #readable;
  #writable;
  constructor(transformer = {}, writableStrategy, readableStrategy) {
    const started = Promise.withResolvers();
    const transform = new Transform(transformer ?? {}, started.promise, writableStrategy, readableStrategy);
    this.#writable = new import_writable_stream.WritableStream(transform.writable);
    this.#readable = new import_readable_stream.ReadableStream(transform.readable);
    started.resolve(transformer?.start?.(transform.controller));
  }
  get readable() {
    return this.#readable;
  }
  get writable() {
    return this.#writable;
  }
  get [Symbol.toStringTag]() {
    return "TransformStream";
  }
}
let roomIn;
class TransformStreamDefaultController {
  #transform;
  static {
    roomIn = (controller) => controller.#transform.room.promise;
  }
  constructor(key, transform) {
    (0, import_idl.requireInternal)(key);
    this.#transform = transform;
  }
  get desiredSize() {
    return this.#transform.readable.desiredSize();
  }
  enqueue(chunk) {
    this.#transform.enqueue(chunk);
  }
  error(reason) {
    this.#transform.fail(reason);
  }
  terminate() {
    this.#transform.readable.close();
    this.#transform.failInput(new TypeError("The stream was terminated"));
  }
  get [Symbol.toStringTag]() {
    return "TransformStreamDefaultController";
  }
}
class GenericTransformStream {
  #stream;
  constructor(transformer, readableStrategy) {
    this.#stream = new TransformStream(transformer, void 0, readableStrategy);
  }
  get readable() {
    return this.#stream.readable;
  }
  get writable() {
    return this.#stream.writable;
  }
}
return ({
  GenericTransformStream,
  TransformStream,
  TransformStreamDefaultController,
  roomIn
});
})
