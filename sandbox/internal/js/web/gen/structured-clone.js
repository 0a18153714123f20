// Code generated from src/structured-clone.ts by go generate. DO NOT EDIT.
(function (require) {
var import_blob = require("blob");
var import_dom_exception = require("dom-exception");
var import_host = require("host");
const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const UNCLONEABLE = /^(Weak\w+|Promise|Generator|URL\w*|Headers|Request|Response|FormData|Abort\w+|\w+Stream|Event\w*)$/;
function refuse(what) {
  throw new import_dom_exception.DOMException(`${what} could not be cloned.`, "DataCloneError");
}
function structuredClone(value, options) {
  const transfer = [...options?.transfer ?? []];
  if (!transfer.every((item) => item instanceof ArrayBuffer)) refuse("A transferred value that is no ArrayBuffer");
  const copy = clone(value, /* @__PURE__ */ new Map());
  for (const buffer of transfer) buffer.transfer(0);
  return copy;
}
function clone(value, copies) {
  if (typeof value === "symbol" || typeof value === "function") refuse(`A ${typeof value}`);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  const kind = (0, import_host.classOf)(value);
  const leaf = cloneLeaf(value, kind, copies);
  const copy = leaf ?? emptyLike(value, kind);
  copies.set(value, copy);
  if (leaf) return leaf;
  const define = (key, enumerable) => {
    const property = { value: clone(Reflect.get(value, key), copies), enumerable, writable: true, configurable: true };
    Object.defineProperty(copy, key, property);
  };
  if (copy instanceof Map) {
    for (const [key, item] of [...value]) copy.set(clone(key, copies), clone(item, copies));
  } else if (copy instanceof Set) {
    for (const item of [...value]) copy.add(clone(item, copies));
  } else if (kind === "Error") {
    for (const key of ["message", "stack", "cause"]) if (Object.hasOwn(value, key)) define(key, false);
  } else {
    for (const key of Object.keys(value)) define(key, true);
  }
  return copy;
}
function cloneLeaf(value, kind, copies) {
  switch (kind) {
    case "Boolean":
    case "Number":
    case "String":
      return Object(value.valueOf());
    case "Date":
      return new Date(value.getTime());
    case "RegExp":
      return new value.constructor(value.source, value.flags);
    case "ArrayBuffer":
      return value.detached ? refuse("A detached ArrayBuffer") : value.slice(0);
  }
  const tag = Reflect.get(value, Symbol.toStringTag);
  if (ArrayBuffer.isView(value)) {
    const length = value.length ?? value.byteLength;
    return Reflect.construct(Reflect.get(globalThis, tag), [clone(value.buffer, copies), value.byteOffset, length]);
  }
  switch (tag) {
    case "BigInt":
      return Object(value.valueOf());
    case "Blob":
      return new import_blob.Blob([value], value);
    case "File":
      return new import_blob.File([value], value.name, value);
    case "DOMException":
      return new import_dom_exception.DOMException(value.message, value.name);
    case "CryptoKey":
      return value;
  }
  if (typeof tag === "string" && UNCLONEABLE.test(tag)) refuse(`A ${tag}`);
}
function emptyLike(value, kind) {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return /* @__PURE__ */ new Map();
  if (value instanceof Set) return /* @__PURE__ */ new Set();
  if (kind !== "Error") return {};
  return new (ERRORS.find((type) => type.name === value.name) ?? Error)();
}
return ({
  structuredClone
});
})
