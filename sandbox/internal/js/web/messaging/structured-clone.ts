// https://html.spec.whatwg.org/multipage/structured-data.html#structured-cloning

import { DOMException } from "../base/dom-exception";
import { classOf } from "../base/host";
import { Blob, File } from "../file/blob";

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const UNCLONEABLE =
  /^(Weak\w+|Promise|Generator|URL\w*|Headers|Request|Response|FormData|Abort\w+|\w+Stream|Event\w*|Message\w+)$/;

type Copies = Map<object, unknown>;

function refuse(what: string): never {
  throw new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

export function structuredClone(value: unknown, options?: { transfer?: Iterable<unknown> }): unknown {
  return cloneWith(value, [...(options?.transfer ?? [])]);
}

/** A port that is transferred stays the same object, since it stays in the same realm. */
export function cloneWith(value: unknown, transfer: unknown[]): unknown {
  const copies: Copies = new Map();
  const buffers: ArrayBuffer[] = [];
  for (const item of transfer) {
    if (item instanceof ArrayBuffer) buffers.push(item);
    else if (Object(item)[Symbol.toStringTag] === "MessagePort") copies.set(item as object, item);
    else refuse("A transferred value that is no ArrayBuffer or MessagePort");
  }
  const copy = clone(value, copies);
  for (const buffer of buffers) buffer.transfer(0);
  return copy;
}

function clone(value: unknown, copies: Copies): unknown {
  if (typeof value === "symbol" || typeof value === "function") refuse(`A ${typeof value}`);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);

  const kind = classOf(value);
  const leaf = cloneLeaf(value, kind, copies);
  const copy = leaf ?? emptyLike(value, kind);
  copies.set(value, copy);
  if (leaf) return leaf;

  const define = (key: string, enumerable: boolean) => {
    const property = { value: clone(Reflect.get(value, key), copies), enumerable, writable: true, configurable: true };
    Object.defineProperty(copy, key, property);
  };
  if (copy instanceof Map) {
    for (const [key, item] of [...(value as typeof copy)]) copy.set(clone(key, copies), clone(item, copies));
  } else if (copy instanceof Set) {
    for (const item of [...(value as typeof copy)]) copy.add(clone(item, copies));
  } else if (kind === "Error") {
    for (const key of ["message", "stack", "cause"]) if (Object.hasOwn(value, key)) define(key, false);
  } else {
    for (const key of Object.keys(value)) define(key, true);
  }
  return copy;
}

/** Copies an object that holds no other values, and returns undefined for any other. */
function cloneLeaf(value: object, kind: string, copies: Copies): object | undefined {
  switch (kind) {
    case "Boolean":
    case "Number":
    case "String":
      return Object(value.valueOf());
    case "Date":
      return new Date((value as Date).getTime());
    case "RegExp":
      return new (value.constructor as RegExpConstructor)((value as RegExp).source, (value as RegExp).flags);
    case "ArrayBuffer":
      return (value as ArrayBuffer).detached ? refuse("A detached ArrayBuffer") : (value as ArrayBuffer).slice(0);
  }
  const tag = Reflect.get(value, Symbol.toStringTag);
  if (ArrayBuffer.isView(value)) {
    const length = (value as Uint8Array).length ?? value.byteLength;
    return Reflect.construct(Reflect.get(globalThis, tag), [clone(value.buffer, copies), value.byteOffset, length]);
  }
  switch (tag) {
    case "BigInt":
      return Object(value.valueOf());
    case "Blob":
      return new Blob([value], value);
    case "File":
      return new File([value], (value as File).name, value);
    case "DOMException":
      return new DOMException((value as Error).message, (value as Error).name);
    case "CryptoKey":
      return value; // it is immutable
  }
  if (typeof tag === "string" && UNCLONEABLE.test(tag)) refuse(`A ${tag}`);
}

function emptyLike(value: object, kind: string): object {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (kind !== "Error") return {};
  return new (ERRORS.find((type) => type.name === (value as Error).name) ?? Error)();
}
