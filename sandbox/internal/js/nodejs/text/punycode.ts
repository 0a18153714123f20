// https://nodejs.org/api/punycode.html, which older packages for URLs and mail still require.
import { punycode } from "../core/host";

const PREFIX = "xn--";

/** Converts a domain name, or the one in a mail address. */
const converting = (encode: boolean) => (text: string) => {
  const start = text.lastIndexOf("@") + 1;
  return text.slice(0, start) + punycode(encode, text.slice(start).replace(/[\u3002\uff0e\uff61]/g, "."));
};

export const exported = {
  toASCII: converting(true),
  toUnicode: converting(false),
  encode: (label: string) => (/^[\0-\x7f]+$/.test(label) ? `${label}-` : punycode(true, label).slice(PREFIX.length)),
  decode: (label: string) => (label.endsWith("-") ? label.slice(0, -1) : punycode(false, PREFIX + label)),
  ucs2: {
    decode: (text: string) => Array.from(text, (character) => character.codePointAt(0)),
    encode: (points: number[]) => points.map((point) => String.fromCodePoint(point)).join(""),
  },
};
