// The methods of a readable stream that arrays have too.
import { handled } from "../../web/base/idl";
import type { AbortSignal } from "../../web/dom/abort";
import { Queue } from "../../web/streams/queuing";
import { aborted, coded, requireFunction, requireInteger } from "../core/errors";
import type { Listener, Loose } from "../core/shapes";

type Source = AsyncIterable<Loose>;
type Options = { signal?: AbortSignal; concurrency?: number };

function checkSignal(options?: Options): void {
  if (options?.signal?.aborted) throw aborted(options.signal);
}

/** Gives each chunk with what a function makes of it, in order, with several calls running at once if that is asked for. */
function results(source: Source, action: Listener, options?: Options): AsyncGenerator<[chunk: Loose, result: Loose]> {
  requireFunction("fn", action);
  const concurrency = requireInteger("concurrency", options?.concurrency ?? 1, 1);
  const call = async (chunk: unknown): Promise<[Loose, Loose]> => [
    chunk,
    await action(chunk, { signal: options?.signal }),
  ];
  return (async function* () {
    const running = new Queue<Promise<[Loose, Loose]>>();
    for await (const chunk of source) {
      checkSignal(options);
      running.push(handled(call(chunk)));
      if (running.length === concurrency) yield await running.shift();
    }
    while (running.length > 0) yield await running.shift();
  })();
}

async function* expand<T>(source: AsyncIterable<T>, itemsOf: (item: T) => Loose): AsyncGenerator<unknown> {
  for await (const item of source) for await (const each of itemsOf(item)) yield each;
}

async function* slice(source: Source, start: number, end: number, options?: Options): AsyncGenerator<unknown> {
  let index = 0;
  for await (const chunk of source) {
    checkSignal(options);
    if (index >= start && index < end) yield chunk;
    index++;
    if (index >= end) return;
  }
}

export const transforms = {
  map: (source: Source, action: Listener, options?: Options) =>
    expand(results(source, action, options), ([, result]) => [result]),
  flatMap: (source: Source, action: Listener, options?: Options) =>
    expand(results(source, action, options), ([, result]) => result),
  filter: (source: Source, test: Listener, options?: Options) =>
    expand(results(source, test, options), ([chunk, passes]) => (passes ? [chunk] : [])),
  drop: (source: Source, count: number, options?: Options) => slice(source, count, Number.POSITIVE_INFINITY, options),
  take: (source: Source, count: number, options?: Options) => slice(source, 0, count, options),
};

/** Gives a list of the first chunk for which a test has this outcome, or an empty one. */
async function first(
  source: Source,
  test: Listener,
  outcome: boolean | undefined,
  options?: Options,
): Promise<unknown[]> {
  for await (const [chunk, result] of results(source, test, options)) if (Boolean(result) === outcome) return [chunk];
  return [];
}

export const consumers = {
  find: async (source: Source, test: Listener, options?: Options) => (await first(source, test, true, options))[0],
  some: async (source: Source, test: Listener, options?: Options) =>
    (await first(source, test, true, options)).length > 0,
  every: async (source: Source, test: Listener, options?: Options) =>
    (await first(source, test, false, options)).length === 0,
  async forEach(source: Source, action: Listener, options?: Options): Promise<void> {
    await first(source, action, undefined, options);
  },
  async toArray(source: Source, options?: Options): Promise<Loose[]> {
    const chunks = [];
    for await (const chunk of source) {
      checkSignal(options);
      chunks.push(chunk);
    }
    return chunks;
  },
  async reduce(source: Source, combine: Listener, ...rest: [initial?: unknown, options?: Options]): Promise<unknown> {
    let held = rest.slice(0, 1);
    for await (const chunk of source) {
      checkSignal(rest[1]);
      held = [held.length > 0 ? await combine(held[0], chunk, { signal: rest[1]?.signal }) : chunk];
    }
    if (held.length === 0)
      throw coded(new TypeError("An empty stream needs an initial value to be reduced"), "ERR_MISSING_ARGS");
    return held[0];
  },
};
