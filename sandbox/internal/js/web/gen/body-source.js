// Code generated from src/body-source.ts by go generate. DO NOT EDIT.
(function (require) {
var import_blob = require("blob");
var import_form_data = require("form-data");
var import_host = require("host");
var import_idl = require("idl");
var import_readable_stream = require("readable-stream");
const CHUNK_SIZE = 64 * 1024;
const BORROW_SIZE = 8 * 1024 * 1024;
let borrowed;
function copyOrBorrow(bytes) {
  if (bytes.length < BORROW_SIZE) return bytes.slice();
  const view = bytes.subarray();
  borrowed ??= /* @__PURE__ */ new WeakSet();
  borrowed.add(view);
  return view;
}
function exclusive(bytes) {
  return borrowed?.has(bytes) ? bytes.slice() : bytes;
}
const tagOf = (value) => value[Symbol.toStringTag];
function isStream(value) {
  return tagOf(value) === "ReadableStream";
}
function extract(init) {
  if (isStream(init)) {
    if (init.locked || (0, import_readable_stream.readableOf)(init).disturbed) throw new TypeError("The body's stream is locked, or has been read");
    return [init];
  }
  switch (tagOf(init)) {
    case "Blob":
    case "File":
      return [copyOrBorrow((0, import_blob.bytesOfBlob)(init)), init.type];
    case "FormData":
      return (0, import_form_data.encodeMultipart)(init);
    case "URLSearchParams":
      return [`${init}`, "application/x-www-form-urlencoded;charset=UTF-8"];
  }
  if (typeof init === "object" && Symbol.asyncIterator in init) {
    return [import_readable_stream.ReadableStream.from(init)];
  }
  return (0, import_idl.isBufferSource)(init) ? [copyOrBorrow((0, import_idl.viewOf)(init))] : [`${init}`, "text/plain;charset=UTF-8"];
}
function wholeBody(init) {
  if (isStream(init)) throw new TypeError("ctx.request cannot send a stream: use ctx.fetcher");
  const [source, type = ""] = extract(init);
  return [source, type];
}
function isHeld(source) {
  return typeof source === "string" || ArrayBuffer.isView(source);
}
function streamBytes(read) {
  let bytes;
  let offset = 0;
  return (0, import_readable_stream.newReadable)({
    pull(stream) {
      bytes ??= read();
      const chunk = bytes.slice(offset, offset + CHUNK_SIZE);
      offset += CHUNK_SIZE;
      if (chunk.length > 0) stream.enqueue(chunk);
      if (offset >= bytes.length) stream.close();
    }
  });
}
function streamOf(message) {
  const { source } = message;
  if (message.stream) return message.stream;
  if (message.used) {
    message.stream = (0, import_readable_stream.newReadable)({});
    (0, import_readable_stream.readableOf)(message.stream).consume();
  } else if (source === null || isStream(source)) {
    return source;
  } else {
    const read = () => typeof source === "string" ? (0, import_host.toBytes)(source, "utf8") : source;
    message.stream = isHeld(source) ? streamBytes(read) : source.stream();
    (0, import_readable_stream.readableOf)(message.stream).whole = source;
    message.source = message.stream;
  }
  return message.stream;
}
function isUsed({ used, source }) {
  return used === true || source !== null && isStream(source) && (0, import_readable_stream.readableOf)(source).disturbed;
}
function requireUsable(message) {
  const { source } = message;
  if (isUsed(message) || source !== null && isStream(source) && source.locked) {
    throw new TypeError("Body is unusable: it has already been read");
  }
}
function take(message) {
  requireUsable(message);
  const { source } = message;
  if (source === null) return null;
  message.used = true;
  message.source = null;
  if (!isStream(source)) return source;
  message.stream = source;
  const readable = (0, import_readable_stream.readableOf)(source);
  const { whole } = readable;
  if (whole === void 0) return source;
  readable.consume();
  return whole;
}
function split(message) {
  requireUsable(message);
  const { source } = message;
  if (source === null || typeof source === "string") return source;
  if (isHeld(source)) return source.slice();
  const [kept, given] = streamOf(message).tee();
  message.source = message.stream = kept;
  return given;
}
return ({
  exclusive,
  extract,
  isHeld,
  isStream,
  isUsed,
  split,
  streamBytes,
  streamOf,
  take,
  wholeBody
});
})
