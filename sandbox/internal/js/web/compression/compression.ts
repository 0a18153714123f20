// https://compression.spec.whatwg.org

import { viewOf } from "../base/idl";
import { GenericTransformStream, roomIn, type TransformStreamDefaultController } from "../streams/transform-stream";
import { compress, decompress, discard, feed, newCompressor, newDecompressor } from "./host";

/** Some output may wait, so that a small input can be written whole before anything is read. */
const OUTPUT = { highWaterMark: 64 * 1024, size: (chunk: Uint8Array) => chunk.length };

export class CompressionStream extends GenericTransformStream {
  constructor(format: unknown) {
    const compressor = newCompressor(`${format}`);
    const emit = (bytes: Uint8Array, controller: TransformStreamDefaultController) => {
      if (bytes.length > 0) controller.enqueue(bytes);
    };
    super(
      {
        transform: (chunk, controller) => emit(compress(compressor, viewOf(chunk, "A chunk")), controller),
        flush: (controller) => emit(compress(compressor), controller),
      },
      OUTPUT,
    );
  }

  get [Symbol.toStringTag](): string {
    return "CompressionStream";
  }
}

export class DecompressionStream extends GenericTransformStream {
  constructor(format: unknown) {
    const decompressor = newDecompressor(`${format}`);
    // A chunk can inflate a thousandfold, so its output is made only as fast as it is read.
    const inflate = async (input: Uint8Array | undefined, controller: TransformStreamDefaultController) => {
      feed(decompressor, input);
      for (let bytes = decompress(decompressor); bytes; bytes = decompress(decompressor)) {
        controller.enqueue(bytes);
        await roomIn(controller);
      }
    };
    super(
      {
        transform: (chunk, controller) => inflate(viewOf(chunk, "A chunk"), controller),
        flush: (controller) => inflate(undefined, controller),
        cancel: () => discard(decompressor),
      },
      OUTPUT,
    );
  }

  get [Symbol.toStringTag](): string {
    return "DecompressionStream";
  }
}
