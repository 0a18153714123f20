// Code generated from src/body-read.ts by go generate. DO NOT EDIT.
(function (require) {
var import_blob = require("blob");
var import_body = require("body");
var import_body_source = require("body-source");
var import_form_data = require("form-data");
var import_header_list = require("header-list");
var import_host = require("host");
var import_idl = require("idl");
function gather(source) {
  if (source === null) return "";
  if ((0, import_body_source.isHeld)(source)) return source;
  return (0, import_body_source.isStream)(source) ? drain(source) : source.readAll();
}
async function drain(stream) {
  const reader = stream.getReader();
  const chunks = [];
  let size = 0;
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      if (!(read.value instanceof Uint8Array)) throw new TypeError("A body's stream must give Uint8Array chunks");
      size += read.value.length;
      (0, import_host.checkBodySize)(size);
      chunks.push(read.value);
    }
  } catch (error) {
    (0, import_idl.handled)(reader.cancel(error));
    throw error;
  }
  return (0, import_idl.concat)(chunks);
}
async function readBytes(message) {
  const whole = await gather((0, import_body_source.take)(message));
  return typeof whole === "string" ? (0, import_host.toBytes)(whole, "utf8") : (0, import_body_source.exclusive)(whole);
}
async function readText(message) {
  const whole = await gather((0, import_body_source.take)(message));
  if (typeof whole !== "string") return (0, import_host.adoptText)((0, import_body_source.exclusive)(whole));
  return (whole.charCodeAt(0) === 65279 ? whole.slice(1) : whole).toWellFormed();
}
async function readJSON(message) {
  return (0, import_host.parseData)(await readText(message));
}
const typeOf = (message) => (0, import_header_list.getHeader)((0, import_body.listOf)(message), "content-type") ?? "";
async function readBlob(message) {
  return (0, import_blob.adoptBlob)(await readBytes(message), typeOf(message).replaceAll("; ", ";"));
}
async function readForm(message) {
  return (0, import_form_data.decodeForm)(await readBytes(message), typeOf(message));
}
return ({
  gather,
  readBlob,
  readBytes,
  readForm,
  readJSON,
  readText
});
})
