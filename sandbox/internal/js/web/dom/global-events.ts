// The global scope as an event target: https://html.spec.whatwg.org/multipage/webappapis.html#runtime-script-errors
import { logUncaught } from "../base/invocation";
import { dispatchTo, Event, type EventInit, EventTarget } from "./events";

interface ErrorInit extends EventInit {
  message?: unknown;
  filename?: unknown;
  lineno?: number;
  colno?: number;
  error?: unknown;
}

export class ErrorEvent extends Event {
  #init: Required<Omit<ErrorInit, keyof EventInit>>;

  constructor(type: unknown, init?: ErrorInit) {
    super(type, init);
    const { message = "", filename = "", lineno = 0, colno = 0, error } = init ?? {};
    this.#init = { message: `${message}`, filename: `${filename}`, lineno: lineno >>> 0, colno: colno >>> 0, error };
  }

  get message(): unknown {
    return this.#init.message;
  }
  get filename(): unknown {
    return this.#init.filename;
  }
  get lineno(): number {
    return this.#init.lineno;
  }
  get colno(): number {
    return this.#init.colno;
  }
  get error(): unknown {
    return this.#init.error;
  }
  get [Symbol.toStringTag](): string {
    return "ErrorEvent";
  }
}

export class PromiseRejectionEvent extends Event {
  #promise: object;
  #reason: unknown;

  constructor(type: unknown, init: EventInit & { promise: object; reason?: unknown }) {
    super(type, init);
    if (Object(init?.promise) !== init?.promise) throw new TypeError("A PromiseRejectionEvent needs a promise");
    this.#promise = init.promise;
    this.#reason = init.reason;
  }

  get promise(): object {
    return this.#promise;
  }
  get reason(): unknown {
    return this.#reason;
  }
  get [Symbol.toStringTag](): string {
    return "PromiseRejectionEvent";
  }
}

const scope = new EventTarget();

export function addEventListener(...args: Parameters<EventTarget["addEventListener"]>): void {
  if (args[0] === "fetch") {
    const error = new TypeError(
      'addEventListener("fetch") has no effect here: a handler is a module\'s default export',
    );
    throw Object.assign(error, { code: "ERR_FETCH_LISTENER" });
  }
  scope.addEventListener(...args);
}

export const removeEventListener = scope.removeEventListener.bind(scope);
export const dispatchEvent = scope.dispatchEvent.bind(scope);

// These are plain globals, and are read when an event is due.
export const onerror = null;
export const onunhandledrejection = null;
export const onrejectionhandled = null;

function callHandler(event: Event, ...args: unknown[]): unknown {
  const handler = Reflect.get(globalThis, `on${event.type}`);
  return typeof handler === "function" ? handler.apply(globalThis, args) : undefined;
}

/** What listeners of errors have thrown. To tell them of it would never end. */
const listenersOwn = new Set<unknown>();

/** Tells the listeners of an exception that nothing caught, and returns whether one of them took care of it. */
export function announceError(error: unknown): boolean {
  if (listenersOwn.delete(error)) return false;
  const message = error instanceof Error ? `Uncaught ${error}` : "Uncaught exception";
  const event = new ErrorEvent("error", { message, error, cancelable: true });
  if (callHandler(event, message, "", 0, 0, error) === true) event.preventDefault();
  return !dispatchTo(scope, event, (thrown) => listenersOwn.add(thrown));
}

/** Is announceError for the two events of promises. */
export function announceRejection(type: string, promise: object, reason: unknown): boolean {
  const event = new PromiseRejectionEvent(type, { promise, reason, cancelable: type === "unhandledrejection" });
  if (callHandler(event, event) === false) event.preventDefault();
  return !scope.dispatchEvent(event);
}

export function reportError(error: unknown): void {
  if (!announceError(error)) logUncaught(error);
}
