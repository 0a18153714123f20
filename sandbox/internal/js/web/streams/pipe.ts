// https://streams.spec.whatwg.org/#readable-stream-pipe-to

import { ignore } from "../base/idl";
import { type AbortSignal, onAbort } from "../dom/abort";
import type { Readable } from "./readable";
import { type WritableStream, writableOf } from "./writable-stream";

export interface PipeOptions {
  preventAbort?: boolean;
  preventCancel?: boolean;
  preventClose?: boolean;
  signal?: AbortSignal;
}

/** Throws at once if either stream is locked. */
export function pipe(source: Readable, destination: WritableStream, options?: PipeOptions): Promise<void> {
  const { preventAbort, preventCancel, preventClose, signal } = options ?? {};
  const sink = writableOf(destination);
  if (source.lock || sink.lock) throw new TypeError("A stream that is locked cannot be piped");
  const reader = source.acquire();
  const writer = sink.acquire();
  const done = Promise.withResolvers<void>();
  let lastWrite: Promise<unknown> = Promise.resolve();
  let ending = false;
  let forgetSignal: (() => void) | undefined;

  /** Lets the writes in hand finish, acts, and unlocks both streams. */
  async function end(action: () => unknown, failure?: { reason: unknown }): Promise<void> {
    if (ending) return;
    ending = true;
    let outcome = failure;
    for (let seen: unknown; seen !== lastWrite && sink.isOpen(); await lastWrite) seen = lastWrite;
    try {
      await action();
    } catch (reason) {
      outcome = { reason };
    }
    sink.release();
    source.release();
    forgetSignal?.();
    if (outcome) done.reject(outcome.reason);
    else done.resolve();
  }

  const abortSink = (reason: unknown) => !preventAbort && sink.abort(reason);
  const cancelSource = (reason: unknown) => !preventCancel && source.state === "readable" && source.cancel(reason);
  const onSignal = (reason: unknown) => end(() => Promise.all([abortSink(reason), cancelSource(reason)]), { reason });
  const onSourceError = (reason: unknown) => end(() => abortSink(reason), { reason });
  const onSinkError = (reason: unknown) => end(() => cancelSource(reason), { reason });
  const closeSink = () => {
    if (preventClose || sink.isClosing()) return;
    return sink.state === "errored" ? Promise.reject(sink.storedError) : sink.close();
  };

  function step(): void {
    writer.ready.promise.then(() => {
      if (ending) return;
      source.read({
        chunk(chunk) {
          // Not at once: a write must not run inside the source's enqueue.
          lastWrite = Promise.resolve().then(() => {
            const written = sink.lock === writer ? sink.write(chunk).catch(ignore) : undefined;
            step();
            return written;
          });
        },
        close: ignore,
        error: ignore,
      });
    }, ignore);
  }

  source.disturbed = true;
  if (signal?.aborted) onSignal(signal.reason);
  else if (signal) forgetSignal = onAbort(signal, onSignal);
  if (source.state === "errored") onSourceError(source.storedError);
  else if (sink.state === "errored") onSinkError(sink.storedError);
  else if (source.state === "readable" && sink.isClosing()) onSinkError(new TypeError("The destination is closed"));
  reader.closed.promise.then(() => end(closeSink), onSourceError);
  writer.closed.promise.catch(onSinkError);
  step();
  return done.promise;
}
