// From a stream to an async iterator, and back.
import { nextTick } from "../../web/base/invocation";
import { aborted, coded, invalidType } from "../core/errors";
import type { Loose } from "../core/shapes";
import { finished } from "./finished";
import type { Options } from "./lifecycle";
import type { Readable } from "./readable";

export async function* iterate(stream: Readable, destroyOnReturn: boolean): AsyncGenerator<Loose> {
  let wake = () => {};
  let ending: { error?: Error } | undefined;
  const onReadable = () => wake();
  const waitForNews = (resolve: (value: unknown) => void) => {
    wake = () => resolve(undefined);
  };
  stream.on("readable", onReadable);
  const stopWatching = finished(stream, { writable: false }, (error) => {
    ending = { error };
    wake();
  });
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (ending?.error) throw ending.error;
      else if (ending) return;
      else await new Promise(waitForNews);
    }
  } finally {
    if (ending ? stream._readableState.autoDestroy : destroyOnReturn) {
      stream.destroy(ending ? null : aborted());
    } else {
      stream.off("readable", onReadable);
      stopWatching();
    }
  }
}

export function readableFrom<R extends Readable>(
  Class: new (options: Options) => R,
  source: Loose,
  options?: Options,
): R {
  const isChunk = typeof source === "string" || source?.readUInt8 !== undefined;
  const iterator = isChunk ? [source].values() : (source?.[Symbol.asyncIterator]?.() ?? source?.[Symbol.iterator]?.());
  if (!iterator) throw invalidType("iterable", "an iterable", source);
  let isPulling = false;

  async function pull(): Promise<void> {
    for (let wantsMore = true; wantsMore && !stream.destroyed; ) {
      const step = iterator.next();
      const { done, value } = typeof step.then === "function" ? await step : step;
      const chunk = typeof value?.then === "function" ? await value : value;
      if (!done && chunk === null) throw coded(new TypeError("A stream cannot carry null"), "ERR_STREAM_NULL_VALUES");
      wantsMore = stream.push(done ? null : chunk);
    }
    isPulling = false;
  }

  async function release(error: Error | null): Promise<void> {
    if (error && iterator.throw && (await iterator.throw(error)).done) return;
    await iterator.return?.();
  }

  const stream = new Class({ objectMode: true, highWaterMark: 1, ...options });
  stream._read = () => {
    if (isPulling) return;
    isPulling = true;
    pull().catch((error) => stream.destroy(error));
  };
  stream._destroy = (error, callback) => {
    const finish = (failure?: unknown) => nextTick(() => callback(failure ?? error));
    release(error).then(finish, finish);
  };
  return stream;
}
