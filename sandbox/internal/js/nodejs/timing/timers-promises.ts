// https://nodejs.org/api/timers.html#timers-promises-api
import {
  clearTimeout,
  elapsed,
  setImmediate as loopSetImmediate,
  setTimeout as loopSetTimeout,
} from "../../web/base/invocation";
import { type AbortSignal, onAbort } from "../../web/dom/abort";
import { aborted } from "../core/errors";

type Options = { signal?: AbortSignal };

function wait<T>(start: (fire: () => void) => number, value: T, signal?: AbortSignal): Promise<T> {
  if (signal?.aborted) return Promise.reject(aborted(signal));
  return new Promise((resolve, reject) => {
    const id = start(() => {
      forget?.();
      resolve(value);
    });
    const abort = () => {
      clearTimeout(id);
      reject(aborted(signal));
    };
    const forget = signal && onAbort(signal, abort);
  });
}

const setTimeout = (delay = 1, value?: unknown, options?: Options) =>
  wait((fire) => loopSetTimeout(fire, delay), value, options?.signal);

const setImmediate = (value?: unknown, options?: Options) => wait(loopSetImmediate, value, options?.signal);

async function* setInterval(delay = 1, value?: unknown, options?: Options) {
  for (let due = elapsed() + delay; ; due += delay) yield await setTimeout(due - elapsed(), value, options);
}

export const exported = {
  setTimeout,
  setImmediate,
  setInterval,
  scheduler: { wait: (delay: number, options?: Options) => setTimeout(delay, undefined, options), yield: setImmediate },
};
