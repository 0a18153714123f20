// https://w3c.github.io/user-timing/
import { DOMException } from "../base/dom-exception";
import { INTERNAL, requireInternal } from "../base/idl";
import { elapsed, timeOrigin } from "../base/invocation";

export interface MarkOptions {
  startTime?: number;
  detail?: unknown;
}

export interface MeasureOptions {
  start?: string | number;
  end?: string | number;
  duration?: number;
  detail?: unknown;
}

interface Fields {
  name: string;
  entryType: string;
  startTime: number;
  duration: number;
  detail: unknown;
}

export class PerformanceEntry {
  #fields: Fields;

  constructor(key: unknown, fields: Fields) {
    requireInternal(key);
    this.#fields = fields;
  }

  get name(): string {
    return this.#fields.name;
  }
  get entryType(): string {
    return this.#fields.entryType;
  }
  get startTime(): number {
    return this.#fields.startTime;
  }
  get duration(): number {
    return this.#fields.duration;
  }
  get detail(): unknown {
    return this.#fields.detail;
  }
  toJSON(): Fields {
    return { ...this.#fields };
  }
}

export class PerformanceMark extends PerformanceEntry {
  constructor(name: unknown, options?: MarkOptions) {
    const startTime = checkTime(options?.startTime ?? elapsed());
    super(INTERNAL, { name: `${name}`, entryType: "mark", startTime, duration: 0, detail: options?.detail ?? null });
  }
}

export class PerformanceMeasure extends PerformanceEntry {}

function checkTime(given: unknown): number {
  const time = Number(given);
  if (!(time >= 0 && Number.isFinite(time))) throw new TypeError(`${given} is not a time`);
  return time;
}

class Timeline {
  #entries: PerformanceEntry[] = [];
  #origin = 0;
  /** Each is shown every new entry. */
  readonly observers = new Set<(entry: PerformanceEntry) => void>();

  /** Times count from the start of an invocation, so a module that is reused starts each with no entries. */
  #current(): PerformanceEntry[] {
    if (this.#origin !== timeOrigin()) [this.#origin, this.#entries] = [timeOrigin(), []];
    return this.#entries;
  }

  #add(entry: PerformanceEntry): PerformanceEntry {
    this.#current().push(entry);
    for (const see of this.observers) see(entry);
    return entry;
  }

  #timeOf(mark: string | number): number {
    if (typeof mark === "number") return checkTime(mark);
    const found = this.#current().findLast((entry) => matches(entry, `${mark}`, "mark"));
    if (!found) throw new DOMException(`The "${mark}" performance mark has not been set`, "SyntaxError");
    return found.startTime;
  }

  mark(name: unknown, options?: MarkOptions): PerformanceEntry {
    return this.#add(new PerformanceMark(name, options));
  }

  measure(name: unknown, from?: string | MeasureOptions, to?: string): PerformanceEntry {
    const options = typeof from === "object" ? { end: to, ...from } : { start: from, end: to };
    const { duration, detail = null } = options as MeasureOptions;
    const [start, end] = [options.start, options.end].map((at) => (at === undefined ? at : this.#timeOf(at)));
    if (duration !== undefined && (start === undefined) === (end === undefined)) {
      throw new TypeError("A measure with a duration needs its start or its end, and not both");
    }
    const endTime = end ?? (duration === undefined ? elapsed() : Number(start) + duration);
    const startTime = start ?? (duration === undefined ? 0 : endTime - duration);
    const fields = { name: `${name}`, entryType: "measure", startTime, duration: endTime - startTime, detail };
    return this.#add(new PerformanceMeasure(INTERNAL, fields));
  }

  find(name?: string, type?: string): PerformanceEntry[] {
    const found = this.#current().filter((entry) => matches(entry, name, type));
    return found.sort((a, b) => a.startTime - b.startTime);
  }

  clear(name: string | undefined, type: string): void {
    this.#entries = this.#current().filter((entry) => !matches(entry, name, type));
  }
}

function matches(entry: PerformanceEntry, name?: string, type?: string): boolean {
  return (name === undefined || entry.name === name) && (type === undefined || entry.entryType === type);
}

export const timeline = new Timeline();
