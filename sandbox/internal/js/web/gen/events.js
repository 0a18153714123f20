// Code generated from src/events.ts by go generate. DO NOT EDIT.
(function (require) {
var import_dom_exception = require("dom-exception");
var import_host = require("host");
let dispatchOf;
class Event {
  static NONE = 0;
  static CAPTURING_PHASE = 1;
  static AT_TARGET = 2;
  static BUBBLING_PHASE = 3;
  #type;
  #init;
  #timeStamp = (0, import_host.elapsed)();
  #canceled = false;
  #dispatch = { target: null, current: null, stopped: false, stoppedAtOnce: false, passive: false };
  static {
    dispatchOf = (event) => event.#dispatch;
  }
  constructor(type, init) {
    if (type === void 0) throw new TypeError("An event needs a type");
    this.#type = `${type}`;
    this.#init = { bubbles: init?.bubbles, cancelable: init?.cancelable, composed: init?.composed };
  }
  get type() {
    return this.#type;
  }
  get bubbles() {
    return Boolean(this.#init.bubbles);
  }
  get cancelable() {
    return Boolean(this.#init.cancelable);
  }
  get composed() {
    return Boolean(this.#init.composed);
  }
  get timeStamp() {
    return this.#timeStamp;
  }
  get defaultPrevented() {
    return this.#canceled;
  }
  get target() {
    return this.#dispatch.target;
  }
  get currentTarget() {
    return this.#dispatch.current;
  }
  get eventPhase() {
    return this.#dispatch.current ? Event.AT_TARGET : Event.NONE;
  }
  get cancelBubble() {
    return this.#dispatch.stopped;
  }
  get isTrusted() {
    return false;
  }
  composedPath() {
    return this.#dispatch.current ? [this.#dispatch.current] : [];
  }
  preventDefault() {
    if (this.#init.cancelable && !this.#dispatch.passive) this.#canceled = true;
  }
  stopPropagation() {
    this.#dispatch.stopped = true;
  }
  stopImmediatePropagation() {
    this.#dispatch.stopped = this.#dispatch.stoppedAtOnce = true;
  }
  get [Symbol.toStringTag]() {
    return "Event";
  }
}
class CustomEvent extends Event {
  #detail;
  constructor(type, init) {
    super(type, init);
    this.#detail = init?.detail ?? null;
  }
  get detail() {
    return this.#detail;
  }
  get [Symbol.toStringTag]() {
    return "CustomEvent";
  }
}
const optionsOf = (options) => typeof options === "object" && options !== null ? options : { capture: options };
class EventTarget {
  #listeners = /* @__PURE__ */ new Set();
  #byCallback = /* @__PURE__ */ new Map();
  #find(type, callback, capture) {
    return this.#byCallback.get(callback)?.find((it) => it.type === `${type}` && it.capture === Boolean(capture));
  }
  #remove(listener) {
    this.#listeners.delete(listener);
    const others = this.#byCallback.get(listener.callback)?.filter((it) => it !== listener);
    if (others?.length) this.#byCallback.set(listener.callback, others);
    else this.#byCallback.delete(listener.callback);
  }
  addEventListener(type, callback, options) {
    if (callback === null || callback === void 0) return;
    if (Object(callback) !== callback) throw new TypeError("A listener must be a function or an object");
    const { capture, once, passive, signal } = optionsOf(options);
    if (signal?.aborted || this.#find(type, callback, capture)) return;
    const listener = { type: `${type}`, callback, capture: Boolean(capture), once, passive };
    this.#listeners.add(listener);
    this.#byCallback.set(callback, [...this.#byCallback.get(callback) ?? [], listener]);
    signal?.addEventListener("abort", () => this.#remove(listener));
  }
  removeEventListener(type, callback, options) {
    const listener = this.#find(type, callback, optionsOf(options).capture);
    if (listener) this.#remove(listener);
  }
  dispatchEvent(event) {
    if (!(event instanceof Event)) throw new TypeError("dispatchEvent takes an Event");
    const dispatch = dispatchOf(event);
    if (dispatch.current) throw new import_dom_exception.DOMException("The event is already being dispatched", "InvalidStateError");
    dispatch.target = dispatch.current = this;
    for (const listener of [...this.#listeners]) {
      if (dispatch.stoppedAtOnce) break;
      if (listener.type !== event.type || !this.#listeners.has(listener)) continue;
      if (listener.once) this.#remove(listener);
      dispatch.passive = Boolean(listener.passive);
      try {
        if (typeof listener.callback === "function") listener.callback.call(this, event);
        else listener.callback.handleEvent(event);
      } catch (error) {
        (0, import_host.queueMicrotask)(() => {
          throw error;
        });
      }
    }
    Object.assign(dispatch, { current: null, stopped: false, stoppedAtOnce: false, passive: false });
    return !event.defaultPrevented;
  }
  get [Symbol.toStringTag]() {
    return "EventTarget";
  }
}
return ({
  CustomEvent,
  Event,
  EventTarget
});
})
