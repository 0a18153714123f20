// Code generated from src/compression.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_idl = require("idl");
var import_transform_stream = require("transform-stream");
const OUTPUT = { highWaterMark: 64 * 1024, size: (chunk) => chunk.length };
class CompressionStream extends import_transform_stream.GenericTransformStream {
  constructor(format) {
    const compressor = (0, import_host.newCompressor)(`${format}`);
    const emit = (bytes, controller) => {
      if (bytes.length > 0) controller.enqueue(bytes);
    };
    super(
      {
        transform: (chunk, controller) => emit((0, import_host.compress)(compressor, (0, import_idl.viewOf)(chunk, "A chunk")), controller),
        flush: (controller) => emit((0, import_host.compress)(compressor), controller)
      },
      OUTPUT
    );
  }
  get [Symbol.toStringTag]() {
    return "CompressionStream";
  }
}
class DecompressionStream extends import_transform_stream.GenericTransformStream {
  constructor(format) {
    const decompressor = (0, import_host.newDecompressor)(`${format}`);
    const inflate = async (input, controller) => {
      (0, import_host.feed)(decompressor, input);
      for (let bytes = (0, import_host.decompress)(decompressor); bytes; bytes = (0, import_host.decompress)(decompressor)) {
        controller.enqueue(bytes);
        await (0, import_transform_stream.roomIn)(controller);
      }
    };
    super(
      {
        transform: (chunk, controller) => inflate((0, import_idl.viewOf)(chunk, "A chunk"), controller),
        flush: (controller) => inflate(void 0, controller),
        cancel: () => (0, import_host.discard)(decompressor)
      },
      OUTPUT
    );
  }
  get [Symbol.toStringTag]() {
    return "DecompressionStream";
  }
}
return ({
  CompressionStream,
  DecompressionStream
});
})
