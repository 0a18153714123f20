// Code generated from src/abort.ts by go generate. DO NOT EDIT.
(function (require) {
var import_dom_exception = require("dom-exception");
var import_events = require("events");
var import_host = require("host");
var import_idl = require("idl");
let abort;
let onAbort;
class AbortSignal extends import_events.EventTarget {
  #reason;
  #algorithms = /* @__PURE__ */ new Set();
  #dependents = [];
  #handler = null;
  #callHandler = (event) => this.#handler?.call(this, event);
  static {
    onAbort = (signal, algorithm) => {
      signal.#algorithms.add(algorithm);
      return () => signal.#algorithms.delete(algorithm);
    };
    abort = (signal, given) => {
      const reason = given === void 0 ? new import_dom_exception.DOMException("This operation was aborted", "AbortError") : given;
      const aborted = [];
      const reached = [signal];
      for (const next of reached) {
        if (next.#reason !== void 0) continue;
        next.#reason = reason;
        aborted.push(next);
        for (const dependent of next.#dependents.splice(0)) reached.push(dependent);
      }
      for (const next of aborted) {
        for (const algorithm of next.#algorithms) algorithm(reason);
        next.#algorithms.clear();
        next.dispatchEvent(new import_events.Event("abort"));
      }
    };
  }
  constructor(key = void 0) {
    (0, import_idl.requireInternal)(key);
    super();
  }
  static abort(reason) {
    const signal = new AbortSignal(import_idl.INTERNAL);
    abort(signal, reason);
    return signal;
  }
  static timeout(milliseconds) {
    if (!(milliseconds >= 0 && milliseconds <= Number.MAX_SAFE_INTEGER)) {
      throw new TypeError("AbortSignal.timeout takes a number of milliseconds");
    }
    const signal = new AbortSignal(import_idl.INTERNAL);
    const reason = new import_dom_exception.DOMException("The operation was aborted due to timeout", "TimeoutError");
    (0, import_host.setTimeout)(() => abort(signal, reason), Math.min(milliseconds, 2 ** 31 - 1));
    return signal;
  }
  static any(signals) {
    const signal = new AbortSignal(import_idl.INTERNAL);
    const sources = [...signals];
    signal.#reason = sources.find((source) => source.#reason !== void 0)?.reason;
    if (!signal.aborted) for (const source of sources) source.#dependents.push(signal);
    return signal;
  }
  get aborted() {
    return this.#reason !== void 0;
  }
  get reason() {
    return this.#reason;
  }
  get onabort() {
    return this.#handler;
  }
  set onabort(handler) {
    this.#handler = typeof handler === "function" ? handler : null;
    this.addEventListener("abort", this.#callHandler);
  }
  throwIfAborted() {
    if (this.#reason !== void 0) throw this.#reason;
  }
  get [Symbol.toStringTag]() {
    return "AbortSignal";
  }
}
class AbortController {
  #signal = new AbortSignal(import_idl.INTERNAL);
  get signal() {
    return this.#signal;
  }
  abort(reason) {
    abort(this.#signal, reason);
  }
  get [Symbol.toStringTag]() {
    return "AbortController";
  }
}
return ({
  AbortController,
  AbortSignal,
  onAbort
});
})
