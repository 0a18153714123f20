// Code generated from src/form-data.ts by go generate. DO NOT EDIT.
(function (require) {
var import_blob = require("blob");
var import_host = require("host");
var import_idl = require("idl");
var import_pairs = require("pairs");
function newEntry(name, value, filename) {
  const key = `${name}`.toWellFormed();
  if (typeof value !== "object" || !(value instanceof import_blob.Blob)) {
    if (filename !== void 0) throw new TypeError("Only a Blob can be given a file name");
    return [key, `${value}`.toWellFormed()];
  }
  if (value instanceof import_blob.File) return [key, filename === void 0 ? value : new import_blob.File([value], filename, value)];
  return [key, new import_blob.File([value], filename ?? "blob", value)];
}
class FormData {
  #list = [];
  constructor(form = void 0) {
    if (form !== void 0) throw new TypeError("FormData takes no argument: there are no form elements here");
  }
  append(name, value, filename) {
    this.#list.push(newEntry(name, value, filename));
  }
  set(name, value, filename) {
    (0, import_pairs.setEntry)(this.#list, newEntry(name, value, filename));
  }
  delete(name) {
    (0, import_pairs.removeWhere)(this.#list, (entry) => entry[0] === `${name}`);
  }
  get(name) {
    return (0, import_pairs.valuesOf)(this.#list, `${name}`)[0] ?? null;
  }
  getAll(name) {
    return (0, import_pairs.valuesOf)(this.#list, `${name}`);
  }
  has(name) {
    return (0, import_pairs.valuesOf)(this.#list, `${name}`).length > 0;
  }
  forEach(each, self) {
    (0, import_pairs.visit)(this, each, self);
  }
  keys() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickName);
  }
  values() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickValue);
  }
  entries() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickEntry);
  }
  [Symbol.iterator]() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickEntry);
  }
  get [Symbol.toStringTag]() {
    return "FormData";
  }
}
const withCRLF = (text) => text.replaceAll("\r\n", "\n").replaceAll("\r", "\n").replaceAll("\n", "\r\n");
const escapeName = (name) => name.replace(/["\r\n]/g, (character) => encodeURIComponent(character));
const unescapeName = (name) => name.replace(/%(22|0D|0A)/gi, (code) => decodeURIComponent(code));
function encodeMultipart(form) {
  const random = new Uint8Array(16);
  (0, import_host.fillRandom)(random);
  const boundary = `----paddock-${(0, import_host.toText)(random, "hex")}`;
  const parts = [];
  for (const [name, value] of form) {
    const head = `--${boundary}\r
Content-Disposition: form-data; name="${escapeName(withCRLF(name))}"`;
    if (typeof value === "string") {
      parts.push(`${head}\r
\r
${withCRLF(value)}\r
`);
    } else {
      const type = value.type || "application/octet-stream";
      parts.push(`${head}; filename="${escapeName(value.name)}"\r
Content-Type: ${type}\r
\r
`);
      parts.push((0, import_blob.bytesOfBlob)(value), "\r\n");
    }
  }
  parts.push(`--${boundary}--\r
`);
  const bytes = (0, import_idl.concat)(parts.map((part) => typeof part === "string" ? (0, import_host.toBytes)(part, "utf8") : part));
  return [bytes, `multipart/form-data; boundary=${boundary}`];
}
function decodeForm(bytes, contentType) {
  const form = new FormData();
  const mediaType = contentType.split(";", 1)[0].trim().toLowerCase();
  if (mediaType === "application/x-www-form-urlencoded") {
    for (const [name, value] of (0, import_host.parseQuery)(`?${(0, import_host.toText)(bytes, "utf8")}`)) form.append(name, value);
  } else if (mediaType === "multipart/form-data") {
    for (const [name, content, filename, type] of (0, import_host.parseMultipart)(bytes, contentType)) {
      if (filename === void 0) form.append(unescapeName(name), (0, import_host.toText)(content, "utf8"));
      else form.append(unescapeName(name), (0, import_blob.adoptBlob)(content, type || "text/plain"), unescapeName(filename));
    }
  } else {
    throw new TypeError(`A form's content type must be multipart or URL-encoded, not "${contentType}"`);
  }
  return form;
}
return ({
  FormData,
  decodeForm,
  encodeMultipart
});
})
