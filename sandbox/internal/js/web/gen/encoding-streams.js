// Code generated from src/encoding-streams.ts by go generate. DO NOT EDIT.
(function (require) {
var import_encoding = require("encoding");
var import_host = require("host");
var import_idl = require("idl");
var import_transform_stream = require("transform-stream");
class TextEncoderStream extends import_transform_stream.GenericTransformStream {
  constructor() {
    let leadingSurrogate = "";
    super({
      transform(chunk, controller) {
        const text = `${leadingSurrogate}${chunk}`;
        const last = text.charCodeAt(text.length - 1);
        const end = last >= 55296 && last <= 56319 ? text.length - 1 : text.length;
        leadingSurrogate = text.slice(end);
        if (end > 0) controller.enqueue((0, import_host.toBytes)(text.slice(0, end), "utf8"));
      },
      flush(controller) {
        if (leadingSurrogate) controller.enqueue((0, import_host.toBytes)(leadingSurrogate, "utf8"));
      }
    });
  }
  get encoding() {
    return "utf-8";
  }
  get [Symbol.toStringTag]() {
    return "TextEncoderStream";
  }
}
class TextDecoderStream extends import_transform_stream.GenericTransformStream {
  #decoder;
  constructor(label = "utf-8", options = void 0) {
    const decoder = new import_encoding.TextDecoder(label, options);
    super({
      transform(chunk, controller) {
        const text = decoder.decode((0, import_idl.viewOf)(chunk, "A chunk"), { stream: true });
        if (text) controller.enqueue(text);
      },
      flush(controller) {
        const text = decoder.decode();
        if (text) controller.enqueue(text);
      }
    });
    this.#decoder = decoder;
  }
  get encoding() {
    return this.#decoder.encoding;
  }
  get fatal() {
    return this.#decoder.fatal;
  }
  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }
  get [Symbol.toStringTag]() {
    return "TextDecoderStream";
  }
}
return ({
  TextDecoderStream,
  TextEncoderStream
});
})
