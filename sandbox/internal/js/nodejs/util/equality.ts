// https://nodejs.org/api/assert.html#comparison-details
import { viewOf } from "../../web/base/idl";
import { compareBytes } from "../core/host";
import type { Loose } from "../core/shapes";
import { types } from "./types";

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;
const tagOf = (value: unknown): string => Object.prototype.toString.call(value);

// biome-ignore lint/suspicious/noDoubleEquals: this is the loose comparison
export const looselyEqual = (a: unknown, b: unknown): boolean => a == b || Object.is(a, b);

class Comparison {
  /** The pairs that are being compared, which count as equal when a cycle leads back to them. */
  #open = new Map<object, Set<object>>();

  constructor(readonly strict: boolean) {}

  equal(a: unknown, b: unknown): boolean {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return !this.strict && !isObject(a) && !isObject(b) && looselyEqual(a, b);
    if (tagOf(a) !== tagOf(b) || (this.strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
    const partners = this.#open.get(a) ?? new Set();
    if (partners.has(b)) return true;
    this.#open.set(a, partners.add(b));
    const equal = this.#sameContent(a, b) && (ArrayBuffer.isView(a) || this.#sameProperties(a, b));
    partners.delete(b);
    return equal;
  }

  /** Compares what an object holds besides its properties. */
  #sameContent(a: Loose, b: Loose): boolean {
    if (Array.isArray(a)) return a.length === b.length;
    if (tagOf(a) === "[object Object]") return true;
    if (ArrayBuffer.isView(a) || types.isArrayBuffer(a)) return compareBytes(viewOf(a), viewOf(b)) === 0;
    if (types.isDate(a) || types.isBoxedPrimitive(a)) return Object.is(a.valueOf(), b.valueOf());
    if (types.isRegExp(a)) return `${a}` === `${b}` && a.lastIndex === b.lastIndex;
    if (a instanceof Error)
      return ["name", "message", "cause", "errors"].every((key) => this.equal(Reflect.get(a, key), b[key]));
    if (a instanceof Set) return this.#sameMembers([...a], [...b], (member) => b.has(member) && !isObject(member));
    if (a instanceof Map)
      return this.#sameMembers(
        [...a],
        [...b],
        ([key, value]) => !isObject(key) && b.has(key) && this.equal(value, b.get(key)),
      );
    return tagOf(a) !== "[object URL]" || a.href === b.href;
  }

  /** Pairs members off in any order. isShared finds at once those that need no search. */
  #sameMembers(ours: unknown[], theirs: unknown[], isShared: (member: Loose) => boolean): boolean {
    if (ours.length !== theirs.length) return false;
    if (ours.every(isShared)) return true;
    return ours.every((member) => {
      const index = theirs.findIndex((other) => this.equal(member, other));
      return index >= 0 && theirs.splice(index, 1).length === 1;
    });
  }

  #sameProperties(a: Loose, b: Loose): boolean {
    const has = (object: object, key: string | symbol) => Object.prototype.propertyIsEnumerable.call(object, key);
    const keysOf = (object: object) =>
      this.strict ? Reflect.ownKeys(object).filter((key) => has(object, key)) : Object.keys(object);
    const keys = keysOf(a);
    return keys.length === keysOf(b).length && keys.every((key) => has(b, key) && this.equal(a[key], b[key]));
  }
}

export const isDeepStrictEqual = (a: unknown, b: unknown): boolean => new Comparison(true).equal(a, b);
export const isDeepEqual = (a: unknown, b: unknown): boolean => new Comparison(false).equal(a, b);
