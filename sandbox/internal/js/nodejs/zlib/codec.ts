// Compressing and inflating as one kind of thing: it is fed, and then gives its output piece by piece.
import type { Bytes, Handle } from "../../web/base/host";
import { compress, decompress, discard, feed } from "../../web/compression/host";
import { Buffer, binaryOf } from "../core/buffer";
import { coded, requireInteger } from "../core/errors";
import type { Loose } from "../core/shapes";
import { constants } from "./constants";
import { type Format, newZlibReader, newZlibWriter } from "./host";

export type Options = Record<string, Loose>;

export interface Codec {
  /** No chunk ends the input. */
  feed(chunk?: Uint8Array, flush?: boolean): void;
  next(): Bytes | undefined;
  close(): void;
}

export class Deflater implements Codec {
  #writer: Handle;
  #output?: Bytes;

  constructor(format: Format, { level, params, dictionary }: Options) {
    const quality =
      format === "brotli"
        ? requireInteger("quality", params?.[constants.BROTLI_PARAM_QUALITY] ?? 11, 0, 11)
        : requireInteger("options.level", level ?? -1, -1, 9);
    const windowBits = requireInteger("window", params?.[constants.BROTLI_PARAM_LGWIN] ?? 22, 10, 24);
    this.#writer = newZlibWriter(format, quality, windowBits, dictionary);
  }

  feed(chunk?: Uint8Array, flush?: boolean): void {
    this.#output = compress(this.#writer, chunk, flush);
  }

  next(): Bytes | undefined {
    const output = this.#output;
    this.#output = undefined;
    return output?.length ? output : undefined;
  }

  close(): void {}
}

export class Inflater implements Codec {
  #reader: Handle;

  constructor(format: Format | "either", { finishFlush, dictionary }: Options) {
    const finish = format === "brotli" ? constants.BROTLI_OPERATION_FINISH : constants.Z_FINISH;
    this.#reader = newZlibReader(format, (finishFlush ?? finish) !== finish, dictionary);
  }

  feed(chunk?: Uint8Array): void {
    feed(this.#reader, chunk);
  }

  next(): Bytes | undefined {
    try {
      return decompress(this.#reader);
    } catch (error) {
      const { message } = error as Error;
      const code = message.endsWith("EOF") ? "Z_BUF_ERROR" : "Z_DATA_ERROR";
      throw coded(new Error(code === "Z_BUF_ERROR" ? "unexpected end of file" : message), code, {
        errno: constants[code],
      });
    }
  }

  close(): void {
    discard(this.#reader);
  }
}

export function convertWhole(
  codec: Codec,
  data: unknown,
  { maxOutputLength = Number.POSITIVE_INFINITY }: Options,
): Buffer {
  const pieces: Bytes[] = [];
  let size = 0;
  try {
    for (const input of [binaryOf("buffer", data), undefined]) {
      codec.feed(input);
      for (let piece = codec.next(); piece; piece = codec.next()) {
        size += piece.length;
        if (size > maxOutputLength)
          throw coded(new RangeError(`The output is over ${maxOutputLength} bytes`), "ERR_BUFFER_TOO_LARGE");
        pieces.push(piece);
      }
    }
  } finally {
    codec.close();
  }
  return Buffer.concat(pieces, size);
}
