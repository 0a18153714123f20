// Code generated from src/idl.ts by go generate. DO NOT EDIT.
(function (require) {
const INTERNAL = /* @__PURE__ */ Symbol("internal");
function requireInternal(key) {
  if (key !== INTERNAL) throw new TypeError("Illegal constructor");
}
function isBufferSource(value) {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}
function viewOf(source, what = "The data") {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  throw new TypeError(`${what} must be an ArrayBuffer or a view of one`);
}
function concat(chunks) {
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}
function ignore() {
}
function handled(promise) {
  promise.catch(ignore);
  return promise;
}
class Signal {
  pending = true;
  #parts = Promise.withResolvers();
  promise = handled(this.#parts.promise);
  resolve() {
    this.pending = false;
    this.#parts.resolve();
    return this;
  }
  /** Returns a signal that is rejected: this one, or a new one if this was already settled. */
  reject(reason) {
    if (!this.pending) return new Signal().reject(reason);
    this.pending = false;
    this.#parts.reject(reason);
    return this;
  }
}
function promising(object, name) {
  const method = Reflect.get(object, name);
  if (method === void 0) return () => Promise.resolve();
  if (typeof method !== "function") throw new TypeError(`${name} must be a function`);
  return (...args) => {
    try {
      return Promise.resolve(method.apply(object, args));
    } catch (error) {
      return Promise.reject(error);
    }
  };
}
return ({
  INTERNAL,
  Signal,
  concat,
  handled,
  ignore,
  isBufferSource,
  promising,
  requireInternal,
  viewOf
});
})
