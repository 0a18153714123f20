// https://html.spec.whatwg.org/multipage/webappapis.html#atob
import { DOMException } from "../base/dom-exception";
import { toBytes, toText } from "../base/host";
import { strictBase64 } from "./host";

export function atob(data: unknown): string {
  const decoded = strictBase64(`${data}`);
  if (decoded === undefined) throw new DOMException("The string is not valid base64", "InvalidCharacterError");
  return decoded;
}

export function btoa(data: unknown): string {
  const text = `${data}`;
  const bytes = toBytes(text, "latin1");
  if (toText(bytes, "latin1") !== text) {
    throw new DOMException("The string has a character above U+00FF", "InvalidCharacterError");
  }
  return toText(bytes, "base64");
}
