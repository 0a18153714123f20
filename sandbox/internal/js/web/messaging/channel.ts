// https://html.spec.whatwg.org/multipage/web-messaging.html#message-channels, with both ends in this realm.
import { DOMException } from "../base/dom-exception";
import { INTERNAL, requireInternal } from "../base/idl";
import { setImmediate } from "../base/invocation";
import { Event, type EventInit, EventTarget } from "../dom/events";
import { Queue } from "../streams/queuing";
import { cloneWith } from "./structured-clone";

interface MessageInit extends EventInit {
  data?: unknown;
  origin?: unknown;
  lastEventId?: unknown;
  source?: unknown;
  ports?: Iterable<MessagePort>;
}

export class MessageEvent extends Event {
  #init: { data: unknown; origin: string; lastEventId: string; source: unknown; ports: readonly MessagePort[] };

  constructor(type: unknown, init?: MessageInit) {
    super(type, init);
    const { data = null, origin = "", lastEventId = "", source = null, ports = [] } = init ?? {};
    this.#init = { data, origin: `${origin}`, lastEventId: `${lastEventId}`, source, ports: Object.freeze([...ports]) };
  }

  get data(): unknown {
    return this.#init.data;
  }
  get origin(): string {
    return this.#init.origin;
  }
  get lastEventId(): string {
    return this.#init.lastEventId;
  }
  get source(): unknown {
    return this.#init.source;
  }
  get ports(): readonly MessagePort[] {
    return this.#init.ports;
  }
  get [Symbol.toStringTag](): string {
    return "MessageEvent";
  }
}

type Handler = ((event: Event) => unknown) | null;

let entangle: (a: MessagePort, b: MessagePort) => void;

export class MessagePort extends EventTarget {
  #other?: MessagePort;
  #inbox = new Queue<MessageEvent>();
  #started = false;
  #handler: Handler = null;
  #callHandler = (event: Event): unknown => this.#handler?.call(this, event);
  /** A message always arrives whole, so this is never called. */
  onmessageerror: Handler = null;

  static {
    entangle = (a, b) => {
      [a.#other, b.#other] = [b, a];
    };
  }

  constructor(key: unknown = undefined) {
    requireInternal(key);
    super();
  }

  postMessage(message: unknown, options?: Iterable<unknown> | { transfer?: Iterable<unknown> }): void {
    const transfer = [...(options && Symbol.iterator in options ? options : (options?.transfer ?? []))];
    const ports = transfer.filter((item) => item instanceof MessagePort);
    if (ports.includes(this)) throw new DOMException("A port cannot be sent through itself", "DataCloneError");
    const data = cloneWith(message, transfer);
    const other = this.#other;
    if (!other) return;
    other.#inbox.push(new MessageEvent("message", { data, ports }));
    if (other.#started) other.#deliverLater();
  }

  #deliverLater(): void {
    setImmediate(() => this.#inbox.length > 0 && this.dispatchEvent(this.#inbox.shift()));
  }

  start(): void {
    if (this.#started) return;
    this.#started = true;
    for (let waiting = this.#inbox.length; waiting > 0; waiting--) this.#deliverLater();
  }

  close(): void {
    if (this.#other) this.#other.#other = undefined;
    this.#other = undefined;
    this.#inbox.clear();
  }

  get onmessage(): Handler {
    return this.#handler;
  }

  set onmessage(handler: Handler) {
    this.#handler = typeof handler === "function" ? handler : null;
    this.addEventListener("message", this.#callHandler);
    this.start();
  }

  get [Symbol.toStringTag](): string {
    return "MessagePort";
  }
}

export class MessageChannel {
  #ports = [new MessagePort(INTERNAL), new MessagePort(INTERNAL)];

  constructor() {
    entangle(this.port1, this.port2);
  }

  get port1(): MessagePort {
    return this.#ports[0];
  }

  get port2(): MessagePort {
    return this.#ports[1];
  }

  get [Symbol.toStringTag](): string {
    return "MessageChannel";
  }
}
