// https://nodejs.org/api/events.html

import { queueMicrotask } from "../../web/base/invocation";
import { type AbortSignal, onAbort } from "../../web/dom/abort";
import { listenersOf } from "../../web/dom/events";
import { Queue } from "../../web/streams/queuing";
import { AsyncResource } from "./async-hooks";
import { captureRejectionSymbol, defaults, EventEmitter, type EventName, errorMonitor } from "./emitter";
import { aborted, invalidType } from "./errors";
import { callable, type Listener, type Loose, lazily } from "./shapes";

/** Listens to an emitter or an EventTarget, and returns the function that stops. */
function listen(source: Loose, name: EventName, listener: Listener): () => void {
  if (typeof source?.on === "function") {
    source.on(name, listener);
    return () => source.removeListener(name, listener);
  }
  if (typeof source?.addEventListener !== "function") throw invalidType("emitter", "an EventEmitter", source);
  source.addEventListener(name, listener);
  return () => source.removeEventListener(name, listener);
}

/** Listens for an event, and for the errors and the abort that end the wait for it. */
function watch(source: Loose, name: EventName, signal: AbortSignal | undefined, see: Listener, fail: Listener) {
  if (signal?.aborted) throw aborted(signal);
  const stops = [listen(source, name, (...args) => see(args))];
  if (name !== "error" && source.on) stops.push(listen(source, "error", fail));
  if (signal) stops.push(listen(signal, "abort", () => fail(aborted(signal))));
  return stops;
}

function stopAll(stops: (() => void)[]): void {
  for (const stop of stops) stop();
}

export function once(source: unknown, name: EventName, options?: { signal?: AbortSignal }): Promise<Loose[]> {
  return new Promise((resolve, reject) => {
    const settling = (settle: Listener) => (outcome: unknown) => {
      stopAll(stops);
      settle(outcome);
    };
    const stops = watch(source, name, options?.signal, settling(resolve), settling(reject));
  });
}

function on(source: unknown, name: EventName, options?: { signal?: AbortSignal; close?: string[] }) {
  const unread = new Queue<unknown[]>();
  const waiting = new Queue<PromiseWithResolvers<IteratorResult<unknown>>>();
  const DONE = { value: undefined, done: true } as const;
  let failure: { error: unknown } | undefined;
  let isOver = false;

  const finish = async () => {
    isOver = true;
    stopAll(stops);
    for (const waiter of waiting.clear()) waiter.resolve(DONE);
    return DONE;
  };
  const see = (value: unknown[]) =>
    waiting.length > 0 ? waiting.shift().resolve({ value, done: false }) : unread.push(value);
  const fail = (error: unknown) => {
    if (waiting.length > 0) waiting.shift().reject(error);
    else failure = { error };
    finish();
  };
  const stops = watch(source, name, options?.signal, see, fail);
  for (const closing of options?.close ?? []) stops.push(listen(source, closing, finish));

  return {
    async next(): Promise<IteratorResult<unknown>> {
      if (unread.length > 0) return { value: unread.shift(), done: false };
      const due = failure;
      failure = undefined;
      if (due) throw due.error;
      if (isOver) return DONE;
      const waiter = Promise.withResolvers<IteratorResult<unknown>>();
      waiting.push(waiter);
      return waiter.promise;
    },
    return: finish,
    throw: fail,
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

function addAbortListener(signal: AbortSignal, listener: Listener): object {
  if (signal.aborted) queueMicrotask(listener);
  return {
    [Symbol.dispose]: signal.aborted ? () => {} : onAbort(signal, () => listener({ type: "abort", target: signal })),
  };
}

function setMaxListeners(most = defaults.maxListeners, ...targets: Partial<EventEmitter>[]): void {
  if (targets.length === 0) defaults.maxListeners = most;
  // An EventTarget has no bound here.
  for (const target of targets) target.setMaxListeners?.(most);
}

function newAsyncEmitterClass() {
  return class EventEmitterAsyncResource extends EventEmitter {
    readonly asyncResource = new AsyncResource("EventEmitterAsyncResource");

    emit(name: EventName, ...args: unknown[]): boolean {
      return this.asyncResource.runInAsyncScope(super.emit, this, name, ...args);
    }

    emitDestroy(): void {}
  };
}

const setting = (key: keyof typeof defaults): PropertyDescriptor => ({
  get: () => defaults[key],
  set: (value) => Reflect.set(defaults, key, value),
  enumerable: true,
});

export const exported = Object.assign(callable(EventEmitter), {
  EventEmitter: callable(EventEmitter),
  once,
  on,
  addAbortListener,
  setMaxListeners,
  getMaxListeners: (target: Partial<EventEmitter>) => target.getMaxListeners?.() ?? defaults.maxListeners,
  getEventListeners: (source: Loose, name: string) => source.listeners?.(name) ?? listenersOf(source, name),
  listenerCount: (emitter: EventEmitter, name: EventName) => emitter.listenerCount(name),
  errorMonitor,
  captureRejectionSymbol,
  usingDomains: false,
});

Object.defineProperties(exported, {
  defaultMaxListeners: setting("maxListeners"),
  captureRejections: setting("captureRejections"),
});
lazily(exported, { EventEmitterAsyncResource: newAsyncEmitterClass });
