// Code generated from src/body-send.ts by go generate. DO NOT EDIT.
(function (require) {
var import_body_source = require("body-source");
var import_host = require("host");
var import_idl = require("idl");
function sendStreamed(status, headers, message) {
  const source = (0, import_body_source.take)(message);
  if (source === null || (0, import_body_source.isHeld)(source)) {
    (0, import_host.respond)(status, headers, source);
    return;
  }
  return (0, import_body_source.isStream)(source) ? pump(status, headers, source) : source.relay(() => (0, import_host.beginStream)(status, headers));
}
async function pump(status, headers, stream) {
  const reader = stream.getReader();
  (0, import_host.beginStream)(status, headers);
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    if (typeof read.value !== "string" && !(0, import_idl.isBufferSource)(read.value)) {
      throw new TypeError("A response's stream must give bytes or strings");
    }
    (0, import_host.writeChunk)(read.value);
  }
}
return ({
  sendStreamed
});
})
