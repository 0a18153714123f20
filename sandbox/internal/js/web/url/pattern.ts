// https://urlpattern.spec.whatwg.org/
import type { Handle, Pair } from "../base/host";
import { matchPattern, newPattern } from "./host";

const COMPONENTS = ["protocol", "username", "password", "hostname", "port", "pathname", "search", "hash"];

interface Options {
  ignoreCase?: boolean;
}

/** Gives the input and the base as the host takes them. */
function readInput(input: unknown, base: unknown): [string | object, string] {
  if (typeof input !== "object" && input !== undefined) return [`${input}`, base === undefined ? "" : `${base}`];
  if (base !== undefined) throw new TypeError("A base URL goes only with a string: use baseURL in the object");
  return [input ?? {}, ""];
}

/** Puts groups in the order of the pattern. The host gives "" for one that took no part. */
function groupsOf(source: string, found: Pair[]): Record<string, string | undefined> {
  const values = new Map(found);
  const groups: [string, string | undefined][] = found.filter(([name]) => /^\d/.test(name));
  if (source === "*" && groups.length === 0) groups.push(["0", ""]);
  for (const [, name, modifier] of source.matchAll(
    /\\.|\((?:\\.|[^)])*\)|:([\p{L}\p{N}_$]+)(?:\(.*?\))?\}?([?*]?)/gu,
  )) {
    if (name) groups.push([name, values.get(name) || (modifier ? undefined : "")]);
  }
  return Object.fromEntries(groups);
}

export class URLPattern {
  #pattern: Handle;
  #sources: string[];
  #hasRegExpGroups: boolean;

  static {
    for (const [index, name] of COMPONENTS.entries()) {
      const get = function (this: URLPattern): string {
        return this.#sources[index];
      };
      Object.defineProperty(URLPattern.prototype, name, { get, enumerable: true, configurable: true });
    }
  }

  constructor(input?: unknown, second?: string | Options, third?: Options) {
    const hasBase = third !== undefined || typeof second === "string" || Object(second).href !== undefined;
    const options = hasBase ? third : (second as Options | undefined);
    const given = readInput(input, hasBase ? second : undefined);
    [this.#pattern, this.#sources, this.#hasRegExpGroups] = newPattern(...given, Boolean(options?.ignoreCase));
  }

  get hasRegExpGroups(): boolean {
    return this.#hasRegExpGroups;
  }

  test(input?: unknown, base?: unknown): boolean {
    return matchPattern(this.#pattern, ...readInput(input, base)) !== undefined;
  }

  exec(input?: unknown, base?: unknown): object | null {
    const given = readInput(input, base);
    const components = matchPattern(this.#pattern, ...given);
    if (!components) return null;
    const results = components.map(([text, groups], index) => [
      COMPONENTS[index],
      { input: text, groups: groupsOf(this.#sources[index], groups) },
    ]);
    return { inputs: base === undefined ? [given[0]] : given, ...Object.fromEntries(results) };
  }

  get [Symbol.toStringTag](): string {
    return "URLPattern";
  }
}
