// https://fetch.spec.whatwg.org/#concept-header-list. Names are kept in lower case.
import type { Pair } from "../base/host";
import { entriesOf } from "../base/pairs";

export function headerName(name: unknown): string {
  const text = `${name}`;
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(text)) throw new TypeError(`"${text.slice(0, 100)}" is not a valid header name`);
  return text.toLowerCase();
}

export function header(name: unknown, value: unknown): Pair {
  const key = headerName(name);
  let text = `${value}`;
  let start = 0;
  let end = text.length;
  while (start < end && " \t\r\n".includes(text[start])) start++;
  while (start < end && " \t\r\n".includes(text[end - 1])) end--;
  text = text.slice(start, end);
  if (/[\0\r\n\u0100-\uffff]/.test(text)) {
    throw new TypeError(`The value of the header "${key}" has a line break, a NUL or a character above U+00FF`);
  }
  return [key, text];
}

export function headerList(init: unknown): Pair[] {
  if (typeof init !== "object" || init === null) throw new TypeError("Headers must be an object or a list of pairs");
  return entriesOf(init).map((entry) => header(entry[0], entry[1]));
}

export function getHeader(list: Pair[], name: string): string | null {
  let joined: string | null = null;
  for (let i = 0; i < list.length; i++) {
    if (list[i][0] !== name) continue;
    joined = joined === null ? list[i][1] : joined + (name === "cookie" ? "; " : ", ") + list[i][1];
  }
  return joined;
}
