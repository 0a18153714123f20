// https://nodejs.org/api/url.html
import { parseURL } from "../../web/url/host";
import { URL } from "../../web/url/url";
import { URLSearchParams } from "../../web/url/url-search-params";
import { coded } from "../core/errors";
import { punycode } from "../core/host";
import { type Loose, lazily } from "../core/shapes";
import { format as formatLegacy, parse, resolve, Url } from "./legacy-url";
import { posix } from "./path";

export const isURL = (value: Loose): boolean => value?.[Symbol.toStringTag] === "URL";

function format(url: Loose, options?: Record<"auth" | "fragment" | "search" | "unicode", boolean>): string {
  if (!isURL(url)) return formatLegacy(url);
  const { auth = true, fragment = true, search = true, unicode = false } = options ?? {};
  const copy: Loose = new URL(url.href);
  if (!auth) Object.assign(copy, { username: "", password: "" });
  if (!fragment) copy.hash = "";
  if (!search) copy.search = "";
  return unicode ? copy.href.replace(copy.hostname, punycode(false, copy.hostname)) : copy.href;
}

export function fileURLToPath(given: unknown): string {
  const url: Loose = new URL(`${given}`);
  if (url.protocol !== "file:") throw coded(new TypeError("The URL must start with file:"), "ERR_INVALID_URL_SCHEME");
  if (url.hostname) throw coded(new TypeError("A file's URL cannot have a host"), "ERR_INVALID_FILE_URL_HOST");
  if (/%2f/i.test(url.pathname)) {
    throw coded(new TypeError("A file's URL cannot have an encoded slash"), "ERR_INVALID_FILE_URL_PATH");
  }
  return decodeURIComponent(url.pathname);
}

function pathToFileURL(path: string): URL {
  const whole = posix.resolve(path).replace(/(?!^)\/?$/, path.endsWith("/") ? "/" : "");
  return new URL(`file://${whole.replace(/[%?#\\\t\n\r ]/g, encodeURIComponent)}`);
}

export function urlToHttpOptions(url: Loose): Record<string, unknown> {
  const { protocol, hash, search, pathname, href, port, username, password } = url;
  const hostname = url.hostname.replace(/^\[|\]$/g, "");
  const options: Record<string, unknown> = {
    protocol,
    hostname,
    hash,
    search,
    pathname,
    path: pathname + search,
    href,
  };
  if (port !== "") options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

const domainToASCII = (domain: string): string => parseURL(`http://${domain}`)?.[4] ?? "";

export const exported = lazily(
  {
    format,
    fileURLToPath,
    pathToFileURL,
    urlToHttpOptions,
    domainToASCII,
    domainToUnicode: (domain: string): string => punycode(false, domainToASCII(domain)),
  },
  {
    URL: () => URL,
    URLSearchParams: () => URLSearchParams,
    Url: () => Url,
    parse: () => parse,
    resolve: () => resolve,
  },
);
