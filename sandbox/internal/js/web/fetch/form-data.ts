// https://xhr.spec.whatwg.org/#interface-formdata, and its two encodings.

import { type Bytes, toBytes, toText } from "../base/host";
import { concat } from "../base/idl";
import {
  type Entry,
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
import { fillRandom } from "../crypto/host";
import { adoptBlob, Blob, bytesOfBlob, File } from "../file/blob";
import { parseQuery } from "../url/host";
import { parseMultipart } from "./host";
import { extractMediaType } from "./media-type";

type Value = string | File;

function newEntry(name: unknown, value: unknown, filename: unknown): Entry<Value> {
  const key = `${name}`.toWellFormed();
  if (typeof value !== "object" || !(value instanceof Blob)) {
    if (filename !== undefined) throw new TypeError("Only a Blob can be given a file name");
    return [key, `${value}`.toWellFormed()];
  }
  if (value instanceof File) return [key, filename === undefined ? value : new File([value], filename, value)];
  return [key, new File([value], filename ?? "blob", value)];
}

export class FormData {
  #list: Entry<Value>[] = [];

  constructor(form: unknown = undefined) {
    if (form !== undefined) throw new TypeError("FormData takes no argument: there are no form elements here");
  }

  append(name: unknown, value: unknown, filename?: unknown): void {
    this.#list.push(newEntry(name, value, filename));
  }

  set(name: unknown, value: unknown, filename?: unknown): void {
    setEntry(this.#list, newEntry(name, value, filename));
  }

  delete(name: unknown): void {
    removeWhere(this.#list, (entry) => entry[0] === `${name}`);
  }

  get(name: unknown): Value | null {
    return valuesOf(this.#list, `${name}`)[0] ?? null;
  }

  getAll(name: unknown): Value[] {
    return valuesOf(this.#list, `${name}`);
  }

  has(name: unknown): boolean {
    return valuesOf(this.#list, `${name}`).length > 0;
  }

  forEach(each: Visitor<Value, FormData>, self?: unknown): void {
    visit<Value, FormData>(this, each, self);
  }

  keys(): IterableIterator<string> {
    return iterate("FormData", () => this.#list, pickName);
  }

  values(): IterableIterator<Value> {
    return iterate("FormData", () => this.#list, pickValue);
  }

  entries(): IterableIterator<Entry<Value>> {
    return iterate("FormData", () => this.#list, pickEntry);
  }

  [Symbol.iterator](): IterableIterator<Entry<Value>> {
    return iterate("FormData", () => this.#list, pickEntry);
  }

  get [Symbol.toStringTag](): string {
    return "FormData";
  }
}

const withCRLF = (text: string): string =>
  text.replaceAll("\r\n", "\n").replaceAll("\r", "\n").replaceAll("\n", "\r\n");
const escapeName = (name: string): string => name.replace(/["\r\n]/g, (character) => encodeURIComponent(character));
const unescapeName = (name: string): string => name.replace(/%(22|0D|0A)/gi, (code) => decodeURIComponent(code));

export function encodeMultipart(form: FormData): [bytes: Bytes, type: string] {
  const random = new Uint8Array(16);
  fillRandom(random);
  const boundary = `----paddock-${toText(random, "hex")}`;
  const parts: (string | Bytes)[] = [];
  for (const [name, value] of form) {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeName(withCRLF(name))}"`;
    if (typeof value === "string") {
      parts.push(`${head}\r\n\r\n${withCRLF(value)}\r\n`);
    } else {
      const type = value.type || "application/octet-stream";
      parts.push(`${head}; filename="${escapeName(value.name)}"\r\nContent-Type: ${type}\r\n\r\n`);
      parts.push(bytesOfBlob(value), "\r\n");
    }
  }
  parts.push(`--${boundary}--\r\n`);
  const bytes = concat(parts.map((part) => (typeof part === "string" ? toBytes(part, "utf8") : part)));
  return [bytes, `multipart/form-data; boundary=${boundary}`];
}

export function decodeForm(bytes: Bytes, contentType: string): FormData {
  const form = new FormData();
  const mediaType = extractMediaType(contentType);
  if (mediaType?.essence === "application/x-www-form-urlencoded") {
    for (const [name, value] of parseQuery(`?${toText(bytes, "utf8")}`)) form.append(name, value);
  } else if (mediaType?.essence === "multipart/form-data") {
    const boundary = mediaType.parameters.get("boundary");
    if (!boundary) throw new TypeError("A multipart form's content type must have a boundary");
    for (const [name, content, filename, type] of parseMultipart(bytes, boundary)) {
      if (filename === undefined) form.append(unescapeName(name), toText(content, "utf8"));
      else form.append(unescapeName(name), adoptBlob(content, type || "text/plain"), unescapeName(filename));
    }
  } else {
    throw new TypeError(`A form's content type must be multipart or URL-encoded, not "${contentType}"`);
  }
  return form;
}
