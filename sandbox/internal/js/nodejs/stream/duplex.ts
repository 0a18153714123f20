// https://nodejs.org/api/stream.html#duplex-and-transform-streams
import type { Callback, Loose } from "../core/shapes";
import { notImplemented, type Options } from "./lifecycle";
import { Readable } from "./readable";
import { addWritableSide, Writable } from "./writable";
import type { WritableState } from "./writable-state";

export class Duplex extends Readable {
  declare _writableState: WritableState;
  declare allowHalfOpen: boolean;
  declare writable: boolean;
  declare writableEnded: boolean;
  declare writableFinished: boolean;
  declare write: Writable["write"];
  declare end: (last?: unknown, encoding?: string | Callback, callback?: Callback) => this;

  constructor(options?: Options) {
    super(options);
    addWritableSide(this, { ...options, signal: undefined });
    this.allowHalfOpen = options?.allowHalfOpen !== false;
    if (options?.readable === false)
      Object.assign(this._readableState, { disabled: true, ended: true, endEmitted: true });
    if (options?.writable === false)
      Object.assign(this._writableState, { disabled: true, ending: true, ended: true, finished: true });
  }
}

for (const name of Object.getOwnPropertyNames(Writable.prototype)) {
  const descriptor = Object.getOwnPropertyDescriptor(Writable.prototype, name) as PropertyDescriptor;
  if (!(name in Duplex.prototype)) Object.defineProperty(Duplex.prototype, name, descriptor);
}

const HELD = Symbol("held callback");

function flushAndEnd(stream: Transform, callback?: Callback): void {
  const done = (error?: Error, last?: unknown) => {
    if (error) return callback ? callback(error) : stream.destroy(error);
    if (last !== undefined && last !== null) stream.push(last);
    stream.push(null);
    callback?.();
  };
  const { _flush: flush } = stream as Loose;
  if (typeof flush === "function" && !stream.destroyed) flush.call(stream, done);
  else done();
}

export class Transform extends Duplex {
  /** The callback of a write whose output nobody has read yet. Holding it is the back-pressure. */
  declare [HELD]?: Callback;

  constructor(options?: Options) {
    super(options);
    this._readableState.sync = false;
    if (typeof options?.transform === "function") this._transform = options.transform;
    if (typeof options?.flush === "function") Reflect.set(this, "_flush", options.flush);
    // A subclass with a _final of its own still has its output ended.
    this.on("prefinish", () => this._final !== Transform.prototype._final && flushAndEnd(this));
  }

  _transform(_chunk: Loose, _encoding: string, _callback: Callback): void {
    throw notImplemented("_transform");
  }

  _final(callback: Callback): void {
    flushAndEnd(this, callback);
  }

  _write(chunk: unknown, encoding: string, callback: Callback): void {
    const output = this._readableState;
    const before = output.length;
    this._transform(chunk, encoding, (error, result) => {
      if (error) return callback(error);
      if (result !== undefined && result !== null) this.push(result);
      if (this._writableState.ended || output.length === before || output.length < output.highWaterMark) callback();
      else this[HELD] = callback;
    });
  }

  _read(): void {
    const callback = this[HELD];
    this[HELD] = undefined;
    callback?.();
  }
}

export class PassThrough extends Transform {
  _transform(chunk: unknown, _encoding: string, callback: Callback): void {
    callback(null, chunk);
  }
}
