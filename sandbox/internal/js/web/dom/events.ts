// https://dom.spec.whatwg.org/#events, for targets that form no tree.
import { DOMException } from "../base/dom-exception";
import { elapsed, queueMicrotask } from "../base/invocation";

export interface EventInit {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
  detail?: unknown;
}

interface Dispatch {
  target: EventTarget | null;
  current: EventTarget | null;
  stopped: boolean;
  stoppedAtOnce: boolean;
  passive: boolean;
}

let dispatchOf: (event: Event) => Dispatch;

export class Event {
  static readonly NONE = 0;
  static readonly CAPTURING_PHASE = 1;
  static readonly AT_TARGET = 2;
  static readonly BUBBLING_PHASE = 3;

  #type: string;
  #init: EventInit;
  #timeStamp = elapsed();
  #canceled = false;
  #dispatch: Dispatch = { target: null, current: null, stopped: false, stoppedAtOnce: false, passive: false };

  static {
    dispatchOf = (event) => event.#dispatch;
  }

  constructor(type: unknown, init?: EventInit) {
    if (type === undefined) throw new TypeError("An event needs a type");
    this.#type = `${type}`;
    this.#init = { bubbles: init?.bubbles, cancelable: init?.cancelable, composed: init?.composed };
  }

  get type(): string {
    return this.#type;
  }
  get bubbles(): boolean {
    return Boolean(this.#init.bubbles);
  }
  get cancelable(): boolean {
    return Boolean(this.#init.cancelable);
  }
  get composed(): boolean {
    return Boolean(this.#init.composed);
  }
  get timeStamp(): number {
    return this.#timeStamp;
  }
  get defaultPrevented(): boolean {
    return this.#canceled;
  }
  get target(): EventTarget | null {
    return this.#dispatch.target;
  }
  get currentTarget(): EventTarget | null {
    return this.#dispatch.current;
  }
  get eventPhase(): number {
    return this.#dispatch.current ? Event.AT_TARGET : Event.NONE;
  }
  get cancelBubble(): boolean {
    return this.#dispatch.stopped;
  }
  get isTrusted(): boolean {
    return false;
  }

  composedPath(): EventTarget[] {
    return this.#dispatch.current ? [this.#dispatch.current] : [];
  }

  preventDefault(): void {
    if (this.#init.cancelable && !this.#dispatch.passive) this.#canceled = true;
  }

  stopPropagation(): void {
    this.#dispatch.stopped = true;
  }

  stopImmediatePropagation(): void {
    this.#dispatch.stopped = this.#dispatch.stoppedAtOnce = true;
  }

  get [Symbol.toStringTag](): string {
    return "Event";
  }
}

export class CustomEvent extends Event {
  #detail: unknown;

  constructor(type: unknown, init?: EventInit) {
    super(type, init);
    this.#detail = init?.detail ?? null;
  }

  get detail(): unknown {
    return this.#detail;
  }

  get [Symbol.toStringTag](): string {
    return "CustomEvent";
  }
}

type Callback = ((event: Event) => unknown) | { handleEvent(event: Event): unknown };

interface ListenerOptions {
  capture?: boolean;
  once?: boolean;
  passive?: boolean;
  signal?: EventTarget & { aborted: boolean };
}

interface Listener {
  type: string;
  callback: Callback;
  capture: boolean;
  once?: boolean;
  passive?: boolean;
}

const optionsOf = (options?: boolean | ListenerOptions): ListenerOptions =>
  typeof options === "object" && options !== null ? options : { capture: options };

/** Is dispatchEvent, and also shows each error that a listener throws to a function. */
export let dispatchTo: (target: EventTarget, event: Event, seeError: (error: unknown) => void) => boolean;

export let listenersOf: (target: EventTarget, type: string) => unknown[];

export class EventTarget {
  #listeners = new Set<Listener>();
  #byCallback = new Map<unknown, Listener[]>();

  static {
    dispatchTo = (target, event, seeError) => target.#dispatch(event, seeError);
    listenersOf = (target, type) => [...target.#listeners].filter((it) => it.type === type).map((it) => it.callback);
  }

  #find(type: unknown, callback: unknown, capture: unknown): Listener | undefined {
    return this.#byCallback.get(callback)?.find((it) => it.type === `${type}` && it.capture === Boolean(capture));
  }

  #remove(listener: Listener): void {
    this.#listeners.delete(listener);
    const others = this.#byCallback.get(listener.callback)?.filter((it) => it !== listener);
    if (others?.length) this.#byCallback.set(listener.callback, others);
    else this.#byCallback.delete(listener.callback);
  }

  addEventListener(type: unknown, callback: Callback | null, options?: boolean | ListenerOptions): void {
    if (callback === null || callback === undefined) return;
    if (Object(callback) !== callback) throw new TypeError("A listener must be a function or an object");
    const { capture, once, passive, signal } = optionsOf(options);
    if (signal?.aborted || this.#find(type, callback, capture)) return;
    const listener = { type: `${type}`, callback, capture: Boolean(capture), once, passive };
    this.#listeners.add(listener);
    this.#byCallback.set(callback, [...(this.#byCallback.get(callback) ?? []), listener]);
    signal?.addEventListener("abort", () => this.#remove(listener));
  }

  removeEventListener(type: unknown, callback: Callback | null, options?: boolean | ListenerOptions): void {
    const listener = this.#find(type, callback, optionsOf(options).capture);
    if (listener) this.#remove(listener);
  }

  dispatchEvent(event: Event): boolean {
    return this.#dispatch(event);
  }

  #dispatch(event: Event, seeError?: (error: unknown) => void): boolean {
    if (!(event instanceof Event)) throw new TypeError("dispatchEvent takes an Event");
    const dispatch = dispatchOf(event);
    if (dispatch.current) throw new DOMException("The event is already being dispatched", "InvalidStateError");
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
        seeError?.(error);
        // The other listeners still run, and then the error is uncaught, as in Node.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
    Object.assign(dispatch, { current: null, stopped: false, stoppedAtOnce: false, passive: false });
    return !event.defaultPrevented;
  }

  get [Symbol.toStringTag](): string {
    return "EventTarget";
  }
}
