// https://url.spec.whatwg.org/#interface-urlsearchparams
import { Adoptable, Adoption } from "../base/adoption";
import type { Pair } from "../base/host";
import {
  entriesOf,
  iterate,
  pickEntry,
  pickName,
  pickValue,
  removeWhere,
  setEntry,
  type Visitor,
  valuesOf,
  visit,
} from "../base/pairs";
import { encodeQuery, parseQuery } from "./host";

const text = (value: unknown): string => `${value}`.toWellFormed();

/** Makes params the view of a URL's query. */
export let bindParams: (params: URLSearchParams, search: string, onChange: () => void) => void;

export class URLSearchParams extends Adoptable {
  #list: Pair[];
  #onChange?: () => void;

  static {
    bindParams = (params, search, onChange) => {
      params.#list = parseQuery(search);
      params.#onChange = onChange;
    };
  }

  constructor(init: unknown = undefined) {
    const standIn = init instanceof Adoption ? init.standIn : undefined;
    super(standIn);
    if (init === undefined || init === null || standIn) this.#list = [];
    else if (typeof init !== "object") this.#list = parseQuery(`${init}`);
    else this.#list = entriesOf(init).map(([name, value]) => [text(name), text(value)]);
  }

  get size(): number {
    return this.#list.length;
  }

  append(name: unknown, value: unknown): void {
    this.#list.push([text(name), text(value)]);
    this.#onChange?.();
  }

  delete(name: unknown, value?: unknown): void {
    const key = text(name);
    removeWhere(this.#list, (pair) => pair[0] === key && (value === undefined || pair[1] === text(value)));
    this.#onChange?.();
  }

  get(name: unknown): string | null {
    const key = `${name}`;
    const list = this.#list;
    for (let i = 0; i < list.length; i++) {
      if (list[i][0] === key) return list[i][1];
    }
    return null;
  }

  getAll(name: unknown): string[] {
    return valuesOf(this.#list, text(name));
  }

  has(name: unknown, value?: unknown): boolean {
    const values = valuesOf(this.#list, text(name));
    return value === undefined ? values.length > 0 : values.includes(text(value));
  }

  set(name: unknown, value: unknown): void {
    setEntry(this.#list, [text(name), text(value)]);
    this.#onChange?.();
  }

  sort(): void {
    this.#list.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
    this.#onChange?.();
  }

  forEach(each: Visitor<string, URLSearchParams>, self?: unknown): void {
    visit<string, URLSearchParams>(this, each, self);
  }

  keys(): IterableIterator<string> {
    return iterate("URLSearchParams", () => this.#list, pickName);
  }

  values(): IterableIterator<string> {
    return iterate("URLSearchParams", () => this.#list, pickValue);
  }

  entries(): IterableIterator<Pair> {
    return iterate("URLSearchParams", () => this.#list, pickEntry);
  }

  [Symbol.iterator](): IterableIterator<Pair> {
    return iterate("URLSearchParams", () => this.#list, pickEntry);
  }

  toString(): string {
    return encodeQuery(this.#list);
  }

  get [Symbol.toStringTag](): string {
    return "URLSearchParams";
  }
}

export function adoptStandIn(standIn: object): object {
  new URLSearchParams(new Adoption(standIn, undefined));
  return URLSearchParams.prototype;
}
