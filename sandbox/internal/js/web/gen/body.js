// Code generated from src/body.ts by go generate. DO NOT EDIT.
(function (require) {
var import_adoption = require("adoption");
var import_body_read = require("body-read");
var import_body_source = require("body-source");
var import_host = require("host");
function listOf(message) {
  message.list ??= message.incoming ? (0, import_host.requestHeaders)(message.incoming) : [];
  return message.list;
}
let messageOf;
class Body extends import_adoption.Adoptable {
  #message;
  static {
    messageOf = (body) => body.#message;
  }
  constructor(message) {
    super(message.standIn);
    this.#message = message;
  }
  get body() {
    return (0, import_body_source.streamOf)(this.#message);
  }
  get bodyUsed() {
    return (0, import_body_source.isUsed)(this.#message);
  }
  arrayBuffer() {
    return (0, import_body_read.readBytes)(this.#message).then((bytes) => bytes.buffer);
  }
  blob() {
    return (0, import_body_read.readBlob)(this.#message);
  }
  bytes() {
    return (0, import_body_read.readBytes)(this.#message);
  }
  formData() {
    return (0, import_body_read.readForm)(this.#message);
  }
  json() {
    return (0, import_body_read.readJSON)(this.#message);
  }
  text() {
    return (0, import_body_read.readText)(this.#message);
  }
}
return ({
  Body,
  listOf,
  messageOf
});
})
