// What inspect shows of each kind of object.
import { promiseState } from "../base/host";
import { stackOf } from "../base/invocation";
import type { Context, Shape } from "./inspect-layout";

/** Listing a longer array's keys would cost far more than showing it. */
const MAX_LENGTH_WITH_KEYS = 10_000;

/** Classes of the web API keep their state in private fields, and are shown by these getters. */
const GETTERS: Record<string, string> = {
  DataView: "byteLength byteOffset buffer",
  URL: "href origin protocol username password host hostname port pathname search searchParams hash",
  Request: "method url headers redirect bodyUsed",
  Response: "status statusText headers bodyUsed ok redirected type url",
  Blob: "size type",
  File: "size type name lastModified",
  AbortSignal: "aborted",
  AbortController: "signal",
  Event: "type defaultPrevented cancelable",
  ReadableStream: "locked",
  WritableStream: "locked",
  CryptoKey: "type extractable algorithm usages",
};

type Pairs = Iterable<[unknown, unknown]>;

export function shapeOf(value: object, kind: string, context: Context): Shape {
  const className = classNameOf(value);
  const rawTag = (value as Record<symbol, unknown>)[Symbol.toStringTag];
  const tag = typeof rawTag === "string" ? rawTag : "";
  const title = (size = "") =>
    (className === null ? `[${kind}${size}: null prototype]` : className + size) +
    (tag && tag !== className ? ` [${tag}]` : "");
  const isList = Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));
  const shape: Shape = { name: title(), base: "", open: "{", close: "}", keys: keysOf(value, isList, context) };
  if (className === null) shape.name = shape.name.replace(/[[\]]/g, "");
  const braced = (size: string, items?: () => string[]) => ({ ...shape, open: `${title(size)} {`, items });
  const pairs = (entries: Pairs, size: number, join: (key: unknown) => string) => () =>
    firstItems(context, entries, size, ([key, item]) => `${join(key)} ${context.show(item)}`);
  const arrow = (key: unknown) => `${context.show(key)} =>`;

  if (isList) {
    const list = value as unknown[];
    const open = className === "Array" && !tag ? "[" : `${title(`(${list.length})`)} [`;
    return { ...shape, open, close: "]", list, items: list.length > 0 ? () => listItems(list, context) : undefined };
  }
  if (typeof value === "function") return { ...shape, base: functionTitle(value, className) };
  if (value instanceof Map) return braced(`(${value.size})`, value.size ? pairs(value, value.size, arrow) : undefined);
  if (value instanceof Set) {
    return braced(
      `(${value.size})`,
      value.size ? () => firstItems(context, value, value.size, (v) => context.show(v)) : undefined,
    );
  }
  if (value instanceof WeakMap || value instanceof WeakSet) return braced("", () => ["<items unknown>"]);
  if (kind === "Error") return errorShape(value as Error, shape, context);
  switch (kind) {
    case "Date":
      return { ...shape, base: Number.isNaN(Number(value)) ? "Invalid Date" : Date.prototype.toISOString.call(value) };
    case "RegExp":
      return { ...shape, base: String(value) };
    case "Number":
    case "Boolean":
    case "String":
      return { ...shape, keys: [], base: `[${kind}: ${context.show(value.valueOf())}]` };
    case "Promise":
      return braced("", () => {
        const [state, result] = promiseState(value);
        return [state === "pending" ? "<pending>" : (state === "rejected" ? "<rejected> " : "") + context.show(result)];
      });
    case "ArrayBuffer":
      return braced("", () => bufferItems(value as ArrayBuffer, context));
  }
  if (tag === "URLSearchParams" || tag === "Headers" || tag === "FormData") {
    const entries = [...(value as Pairs)];
    const named = (key: unknown) => `${/^[a-z_]\w*$/i.test(String(key)) ? key : context.show(key)}:`;
    return braced(
      "",
      entries.length ? pairs(entries, entries.length, tag === "URLSearchParams" ? arrow : named) : undefined,
    );
  }
  if (Object.hasOwn(GETTERS, tag)) shape.keys.unshift(...GETTERS[tag].split(" "));
  return className === "Object" && !tag ? shape : braced("");
}

function classNameOf(value: object): string | null {
  for (let object = Object.getPrototypeOf(value); object !== null; object = Object.getPrototypeOf(object)) {
    const name = Object.getOwnPropertyDescriptor(object, "constructor")?.value?.name;
    if (typeof name === "string" && name !== "") return name;
  }
  return null;
}

function keysOf(value: object, isList: boolean, { showHidden }: Context): (string | symbol)[] {
  if (isList && (value as unknown[]).length > MAX_LENGTH_WITH_KEYS) return [];
  const names = showHidden ? Object.getOwnPropertyNames(value) : Object.keys(value);
  const symbols = Object.getOwnPropertySymbols(value).filter((key) => ({}).propertyIsEnumerable.call(value, key));
  return [...(isList ? names.filter((key) => String(Number(key) >>> 0) !== key) : names), ...symbols];
}

function plural(count: number, noun: string): string {
  return `${count} ${noun}${count > 1 ? "s" : ""}`;
}

function firstItems<T>(context: Context, items: Iterable<T>, size: number, show: (item: T) => string): string[] {
  const shown: string[] = [];
  for (const item of items) {
    if (shown.length === context.maxItems) return [...shown, `... ${plural(size - context.maxItems, "more item")}`];
    shown.push(show(item));
  }
  return shown;
}

function listItems(list: unknown[], context: Context): string[] {
  const shown: string[] = [];
  let present: number[] | undefined;
  let index = 0;
  while (index < list.length && shown.length < context.maxItems) {
    if (index in list) {
      shown.push(context.show(list[index++]));
      continue;
    }
    present ??= Object.keys(list).map(Number);
    const next = present.find((candidate) => candidate > index) ?? list.length;
    shown.push(`<${plural(next - index, "empty item")}>`);
    index = next;
  }
  if (index < list.length) shown.push(`... ${plural(list.length - index, "more item")}`);
  return shown;
}

function bufferItems(buffer: ArrayBuffer, context: Context): string[] {
  const shown = Math.min(buffer.byteLength, context.maxItems);
  const bytes = shown > 0 ? Array.from(new Uint8Array(buffer, 0, shown), (b) => b.toString(16).padStart(2, "0")) : [];
  const more = buffer.byteLength > shown ? ` ... ${plural(buffer.byteLength - shown, "more byte")}` : "";
  return [`[Uint8Contents]: <${bytes.join(" ")}${more}>`, `byteLength: ${buffer.byteLength}`];
}

function functionTitle(value: { name: string }, className: string | null): string {
  if (!/^class\b/.test(Function.prototype.toString.call(value).slice(0, 6))) {
    return `[${className ?? "Function"}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  }
  const parent = Object.getPrototypeOf(value)?.name;
  return `[class ${value.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
}

function errorShape(error: Error, shape: Shape, context: Context): Shape {
  const className = classNameOf(error) ?? "Error";
  const name = error.name === "Error" && className.endsWith("Error") ? className : String(error.name);
  const head = error.message ? `${name}: ${error.message}` : name;
  const stack = stackOf(error);
  const keys = shape.keys.filter((key) => key !== "name" && key !== "message" && key !== "stack");
  for (const key of ["cause", "errors"]) {
    if (Object.hasOwn(error, key) && !keys.includes(key)) keys.push(key);
  }
  context.budget -= head.length + stack.length;
  const base = stack ? head + stack : `[${head}]`;
  return { ...shape, keys, base: base.replaceAll("\n", `\n${" ".repeat(context.indent)}`) };
}
