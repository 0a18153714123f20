// https://dom.spec.whatwg.org/#aborting-ongoing-activities
import { DOMException } from "../base/dom-exception";
import { INTERNAL, requireInternal } from "../base/idl";
import { setTimeout } from "../base/invocation";
import { Event, EventTarget } from "./events";

type Algorithm = (reason: unknown) => void;

let abort: (signal: AbortSignal, reason: unknown) => void;
/** Runs an algorithm before the signal's listeners. It returns a function that undoes this. */
export let onAbort: (signal: AbortSignal, algorithm: Algorithm) => () => void;

export class AbortSignal extends EventTarget {
  #reason: unknown;
  #algorithms = new Set<Algorithm>();
  #dependents: AbortSignal[] = [];
  #handler: ((event: Event) => unknown) | null = null;
  #callHandler = (event: Event): unknown => this.#handler?.call(this, event);

  static {
    onAbort = (signal, algorithm) => {
      signal.#algorithms.add(algorithm);
      return () => signal.#algorithms.delete(algorithm);
    };
    abort = (signal, given) => {
      const reason = given === undefined ? new DOMException("This operation was aborted", "AbortError") : given;
      // Each dependent signal is aborted before any listener runs.
      const aborted: AbortSignal[] = [];
      const reached = [signal];
      for (const next of reached) {
        if (next.#reason !== undefined) continue;
        next.#reason = reason;
        aborted.push(next);
        for (const dependent of next.#dependents.splice(0)) reached.push(dependent);
      }
      for (const next of aborted) {
        for (const algorithm of next.#algorithms) algorithm(reason);
        next.#algorithms.clear();
        next.dispatchEvent(new Event("abort"));
      }
    };
  }

  constructor(key: unknown = undefined) {
    requireInternal(key);
    super();
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(INTERNAL);
    abort(signal, reason);
    return signal;
  }

  static timeout(milliseconds: number): AbortSignal {
    if (!(milliseconds >= 0 && milliseconds <= Number.MAX_SAFE_INTEGER)) {
      throw new TypeError("AbortSignal.timeout takes a number of milliseconds");
    }
    const signal = new AbortSignal(INTERNAL);
    // Made now, so that its stack shows where the time-out was set.
    const reason = new DOMException("The operation was aborted due to timeout", "TimeoutError");
    setTimeout(() => abort(signal, reason), Math.min(milliseconds, 2 ** 31 - 1));
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal(INTERNAL);
    const sources = [...signals];
    signal.#reason = sources.find((source) => source.#reason !== undefined)?.reason;
    if (!signal.aborted) for (const source of sources) source.#dependents.push(signal);
    return signal;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): ((event: Event) => unknown) | null {
    return this.#handler;
  }

  set onabort(handler: ((event: Event) => unknown) | null) {
    this.#handler = typeof handler === "function" ? handler : null;
    this.addEventListener("abort", this.#callHandler);
  }

  throwIfAborted(): void {
    if (this.#reason !== undefined) throw this.#reason;
  }

  get [Symbol.toStringTag](): string {
    return "AbortSignal";
  }
}

export class AbortController {
  #signal = new AbortSignal(INTERNAL);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }

  get [Symbol.toStringTag](): string {
    return "AbortController";
  }
}
