// https://w3c.github.io/hr-time. Many handlers only read the clock, so the rest is loaded when it is used.

import { INTERNAL, requireInternal } from "../base/idl";
import { elapsed, timeOrigin } from "../base/invocation";
import { type MarkOptions, type MeasureOptions, timeline } from "./user-timing";

export class Performance {
  constructor(key: unknown = undefined) {
    requireInternal(key);
  }

  now(): number {
    return elapsed();
  }

  get timeOrigin(): number {
    return timeOrigin();
  }

  toJSON(): object {
    return { timeOrigin: timeOrigin() };
  }

  mark(name: unknown, options?: MarkOptions): object {
    return timeline.mark(name, options);
  }

  measure(name: unknown, start?: string | MeasureOptions, end?: string): object {
    return timeline.measure(name, start, end);
  }

  getEntries(): object[] {
    return timeline.find();
  }

  getEntriesByType(type: unknown): object[] {
    return timeline.find(undefined, `${type}`);
  }

  getEntriesByName(name: unknown, type?: string): object[] {
    return timeline.find(`${name}`, type);
  }

  clearMarks(name?: string): void {
    timeline.clear(name, "mark");
  }

  clearMeasures(name?: string): void {
    timeline.clear(name, "measure");
  }

  get [Symbol.toStringTag](): string {
    return "Performance";
  }
}

export const performance = new Performance(INTERNAL);
