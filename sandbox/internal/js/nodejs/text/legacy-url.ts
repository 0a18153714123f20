// https://nodejs.org/api/url.html#legacy-url-api
import { coded, invalidType, requireString } from "../core/errors";
import { punycode } from "../core/host";
import type { Loose } from "../core/shapes";
import { parse as parseQuery, stringify } from "./querystring";

const FIELDS = "protocol slashes auth host port hostname hash search query pathname path href".split(" ");
/** The schemes whose URLs always have slashes and a host. */
const SLASHED = /^(https?|ftp|gopher|file|wss?):$/;

const percent = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;

/** Cuts a text before the first of some characters. */
function cutAt(text: string, pattern: RegExp): [string, string] {
  const at = text.search(pattern);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at)];
}

export class Url {
  declare protocol: string | null;
  declare slashes: boolean | null;
  declare auth: string | null;
  declare host: string | null;
  declare port: string | null;
  declare hostname: string | null;
  declare hash: string | null;
  declare search: string | null;
  declare query: unknown;
  declare pathname: string | null;
  declare path: string | null;
  declare href: string;

  constructor() {
    for (const field of FIELDS) Reflect.set(this, field, null);
  }

  parse(text: string, parsesQuery = false, slashesDenoteHost = false): this {
    requireString("url", text);
    const [front, back] = cutAt(text.trim(), /[?#]/);
    let rest = front.replaceAll("\\", "/") + back;
    this.protocol = /^[a-z\d.+-]+:/i.exec(rest)?.[0].toLowerCase() ?? null;
    rest = rest.slice(this.protocol?.length);
    const isScript = this.protocol === "javascript:";
    const isSlashed = SLASHED.test(this.protocol ?? "");
    const mayHaveHost = slashesDenoteHost || this.protocol !== null || /^\/\/[^@/]+@[^@/]+/.test(rest);
    if (mayHaveHost && !isScript && rest.startsWith("//")) {
      this.slashes = true;
      rest = rest.slice(2);
    }
    if (!isScript && (this.slashes || (this.protocol && !isSlashed))) rest = takeAuthority(this, rest, text);
    if (!isScript) rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, percent);

    const [beforeHash, hash] = cutAt(rest, /#/);
    const [pathname, search] = cutAt(beforeHash, /\?/);
    this.hash = hash || null;
    this.search = search || null;
    if (parsesQuery) this.query = parseQuery(search.slice(1));
    else if (search) this.query = search.slice(1);
    this.pathname = pathname || (isSlashed && this.hostname ? "/" : null);
    this.path = (this.pathname ?? "") + search || null;
    this.href = this.format();
    return this;
  }

  format(): string {
    const protocol = this.protocol ? this.protocol.replace(/:?$/, ":") : "";
    const name = this.hostname?.includes(":") && !this.hostname.startsWith("[") ? `[${this.hostname}]` : this.hostname;
    let host = this.host || (name ? name + (this.port ? `:${this.port}` : "") : "");
    if (host && this.auth) host = `${encodeURIComponent(this.auth).replaceAll("%3A", ":")}@${host}`;
    let pathname = (this.pathname ?? "").replace(/[#?]/g, percent);
    if (this.slashes || (SLASHED.test(protocol) && host)) {
      host = `//${host}`;
      pathname = withPrefix("/", pathname);
    } else if (protocol === "file:") {
      host = "//";
    }
    const search = (this.search || stringify(this.query)).replaceAll("#", "%23");
    return protocol + host + pathname + withPrefix("?", search) + withPrefix("#", this.hash ?? "");
  }

  resolve(reference: string): string {
    return resolve(this.format(), reference);
  }

  resolveObject(reference: string | Url): Url {
    return parse(this.resolve(format(reference)));
  }
}

const withPrefix = (prefix: string, text: string) => (text && !text.startsWith(prefix) ? prefix + text : text);

/** Reads the credentials, the host and the port, and returns what follows them. */
function takeAuthority(url: Url, text: string, whole: string): string {
  const [authority, after] = cutAt(text, /[/?#]/);
  const at = authority.lastIndexOf("@");
  if (at >= 0) url.auth = decodeURIComponent(authority.slice(0, at));
  const [host, stray] = cutAt(authority.slice(at + 1).replace(/[\t\n\r]/g, ""), /[ "%';<>\\^`{|}]/);
  const [, name, junk, port] = /^(\[[^\]]*\]|[^:]*)(.*?)(?::(\d*))?$/.exec(host) as RegExpExecArray;
  if (name.startsWith("[") !== name.endsWith("]"))
    throw coded(new TypeError("Invalid URL"), "ERR_INVALID_URL", { input: whole });
  const hostname = /^[ -~]*$/.test(name) ? name.toLowerCase() : punycode(true, name.toLowerCase());
  url.port = port || null;
  url.host = hostname + (port ? `:${port}` : "");
  url.hostname = hostname.replace(/^\[|\]$/g, "");
  return withPrefix("/", junk) + stray + after;
}

export function parse(text: string | Url, parsesQuery?: boolean, slashesDenoteHost?: boolean): Url {
  return text instanceof Url ? text : new Url().parse(text, parsesQuery, slashesDenoteHost);
}

export function format(url: Loose): string {
  if (typeof url === "string") return parse(url).format();
  if (typeof url !== "object" || url === null) throw invalidType("urlObject", "an object or a string", url);
  return Url.prototype.format.call(url);
}

/** Resolves as RFC 3986 does, but either may be relative. */
export function resolve(from: string, to: string): string {
  const [base, reference] = [from, to].map((text) => parse(text, false, true));
  if (reference.protocol && reference.protocol !== base.protocol) return reference.href;
  const target = { ...(reference.host ? reference : base), protocol: base.protocol, hash: reference.hash, query: null };
  const own = reference.pathname ?? "";
  if (own === "" && !reference.host) return format({ ...target, search: reference.search ?? base.search });
  const folder = (base.pathname ?? "").replace(/[^/]*$/, "") || (base.host ? "/" : "");
  const pathname = withoutDots(reference.host || own.startsWith("/") ? own : folder + own);
  return format({
    ...target,
    search: reference.search,
    pathname: pathname || (SLASHED.test(base.protocol ?? "") ? "/" : ""),
  });
}

function withoutDots(path: string): string {
  const root = path.startsWith("/") ? "/" : "";
  const names = path.slice(root.length).split("/");
  const kept: string[] = [];
  for (const name of names) {
    if (name === ".." && kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (name !== "." && (name !== ".." || !root)) kept.push(name);
  }
  if (/^\.\.?$/.test(names[names.length - 1])) kept.push("");
  return root + kept.join("/");
}
