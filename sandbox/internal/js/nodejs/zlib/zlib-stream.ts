// https://nodejs.org/api/zlib.html#class-zlibzlibbase
import { nextTick } from "../../web/base/invocation";
import { Buffer, bufferOf } from "../core/buffer";
import { type Callback, callable } from "../core/shapes";
import { Transform } from "../stream/duplex";
import { Binding } from "./binding";
import type { Codec, Options } from "./codec";
import { constants } from "./constants";

/** Written in place of a chunk, so that a flush takes its turn among the writes. */
const FLUSH = Buffer.alloc(0);

class ZlibStream extends Transform {
  bytesWritten = 0;
  _codec: Codec;
  _openCodec: () => Codec;
  _flushesEach: boolean;
  /** Goes on with an output that the reader had no room for. */
  _resume?: () => void;
  // These are for those who use the binding.
  _handle: Binding;
  _finishFlushFlag: number;
  _chunkSize = constants.Z_DEFAULT_CHUNK;
  _outBuffer = Buffer.alloc(this._chunkSize);
  _outOffset = 0;

  constructor(open: (options: Options) => Codec, options: Options, finish: number) {
    super({ ...options, flush: undefined, encoding: undefined, objectMode: false });
    this._openCodec = () => open(options);
    this._codec = this._openCodec();
    this._flushesEach = Boolean(options.flush);
    this._finishFlushFlag = finish;
    this._handle = new Binding(this._codec, finish);
  }

  _processChunk(chunk: Uint8Array, flush: number): Buffer {
    return this._handle.convert(chunk, flush);
  }

  /** A chunk can inflate a thousandfold, so its output is made only as fast as it is read. */
  _drain(callback: Callback): void {
    for (let hasRoom = true; hasRoom; ) {
      let piece: Uint8Array | undefined;
      try {
        piece = this.destroyed ? undefined : this._codec.next();
      } catch (error) {
        callback(error);
        return;
      }
      if (!piece) {
        // Packages count on the work being done later than the call, as it is on Node's threads.
        nextTick(callback);
        return;
      }
      hasRoom = this.push(bufferOf(piece));
    }
    this._resume = () => this._drain(callback);
  }

  _transform(chunk: Buffer, _encoding: string, callback: Callback): void {
    this.bytesWritten += chunk.length;
    nextTick(() => {
      this._codec.feed(chunk, chunk === FLUSH || this._flushesEach);
      this._drain(callback);
    });
  }

  _flush(callback: Callback): void {
    this._codec.feed();
    this._drain(callback);
  }

  _read(): void {
    const resume = this._resume;
    this._resume = undefined;
    if (resume) resume();
    else super._read();
  }

  _destroy(error: Error | null, callback: Callback): void {
    this._handle?.close();
    callback(error);
  }

  /** Takes (kind?, callback?). Every kind is a flush to a byte's boundary. */
  flush(...args: unknown[]): void {
    const callback = args.find((argument) => typeof argument === "function") as Callback | undefined;
    if (!this.writableEnded) this.write(FLUSH, callback);
    else if (callback && this.writableFinished) nextTick(callback);
    else if (callback) this.once("end", callback);
  }

  /** The level cannot change in the middle of a stream, so this only flushes. */
  params(_level: number, _strategy: number, callback?: Callback): void {
    this.flush(callback);
  }

  reset(): void {
    this._codec.close();
    this._codec = this._openCodec();
    this._handle = new Binding(this._codec, this._finishFlushFlag);
  }

  close(callback?: Callback): void {
    if (callback) this.once("close", callback);
    this.destroy();
  }
}

export function newStreamClass(name: string, open: (options: Options) => Codec): new (options?: Options) => object {
  class Named extends ZlibStream {
    constructor(options?: Options) {
      super(open, options ?? {}, name.startsWith("Brotli") ? constants.BROTLI_OPERATION_FINISH : constants.Z_FINISH);
    }
  }
  return callable(Object.defineProperty(Named, "name", { value: name }));
}
