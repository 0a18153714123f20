// https://nodejs.org/api/stream.html#readablepipedestination-options
import { nextTick } from "../../web/base/invocation";
import type { Listener, Loose } from "../core/shapes";
import type { ReadableState } from "./readable-state";

export function pipe(source: Loose, target: Loose, options?: { end?: boolean }): void {
  const state: ReadableState = source._readableState;
  state.pipes.push(target);
  state.awaitDrainWriters ??= new Set();
  const full = state.awaitDrainWriters;

  const unpipe = () => source.unpipe(target);
  const onEnd = options?.end === false || target._isStdio ? unpipe : () => target.end();
  const awaitDrain = () => {
    if (!state.pipes.includes(target)) return;
    full.add(target);
    source.pause();
  };
  const onDrain = () => {
    full.delete(target);
    if (full.size === 0 && source.listenerCount("data") > 0) source.resume();
  };
  const onError = (error: Error) => {
    unpipe();
    // Listening must not hide an error from the one who would otherwise have had it thrown.
    if (target.listenerCount("error") === 0) target.emit("error", error);
  };
  const onUnpipe = (from: unknown) => {
    if (from !== source) return;
    for (const [emitter, name, listener] of links) emitter.removeListener(name, listener);
    target.removeListener("error", onError);
    if (full.has(target) && state.pipes.length > 0) onDrain();
    full.delete(target);
  };
  const links: [Loose, string, Listener][] = [
    [source, "end", onEnd],
    [source, "data", (chunk) => target.write(chunk) === false && awaitDrain()],
    [target, "drain", () => full.has(target) && onDrain()],
    [target, "unpipe", onUnpipe],
    [target, "close", unpipe],
    [target, "finish", unpipe],
  ];

  if (state.endEmitted) nextTick(onEnd);
  for (const [emitter, name, listener] of links) emitter.on(name, listener);
  (target.prependListener ?? target.on).call(target, "error", onError);
  target.emit("pipe", source);
  if (target.writableNeedDrain === true) awaitDrain();
  else if (!state.flowing) source.resume();
}

/** Without a target, it undoes every pipe. */
export function unpipe(source: Loose, target?: Loose): void {
  const state: ReadableState = source._readableState;
  const targets = state.pipes.filter((it) => target === undefined || it === target);
  if (targets.length === 0) return;
  state.pipes = state.pipes.filter((it) => !targets.includes(it));
  if (state.pipes.length === 0) source.pause();
  for (const each of targets) each.emit("unpipe", source, { hasUnpiped: false });
}
