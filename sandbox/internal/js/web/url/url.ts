// https://url.spec.whatwg.org/#url-class
import { Adoptable, Adoption } from "../base/adoption";
import { parseURL, type URLParts, updateURL } from "./host";
import { bindParams, URLSearchParams } from "./url-search-params";

function parse(input: unknown, base: unknown): URLParts | undefined {
  return parseURL(`${input}`, base === undefined ? base : `${base}`);
}

function mustParse(input: unknown, base?: unknown): URLParts {
  const parts = parse(input, base);
  if (parts) return parts;
  throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
}

export class URL extends Adoptable {
  #parts: URLParts;
  #params?: URLSearchParams;
  /** Whether the params have changed. They are written back when next needed, so that n appends cost n. */
  #stale = false;

  constructor(input: unknown, base: unknown = undefined) {
    const adoption = input instanceof Adoption ? (input as Adoption<[URLParts, URLSearchParams?]>) : undefined;
    super(adoption?.standIn);
    this.#parts = adoption ? adoption.state[0] : mustParse(input, base);
    this.#params = adoption?.state[1];
    this.#bind();
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return parse(input, base) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return parse(input, base) ? new URL(input, base) : null;
  }

  #href(): string {
    if (this.#stale) {
      this.#stale = false;
      this.#parts = updateURL(this.#parts[0], "search", `${this.#params}`);
    }
    return this.#parts[0];
  }

  #set(part: string, value: unknown): void {
    this.#parts = part === "href" ? mustParse(value) : updateURL(this.#href(), part, `${value}`);
    if (part === "href" || part === "search") this.#bind();
  }

  #bind(): void {
    this.#stale = false;
    if (!this.#params) return;
    bindParams(this.#params, this.#parts[7], () => {
      this.#stale = true;
    });
  }

  get searchParams(): URLSearchParams {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#bind();
    }
    return this.#params;
  }

  get origin(): string {
    const protocol = this.#parts[1];
    if (["http:", "https:", "ws:", "wss:", "ftp:"].includes(protocol)) return `${protocol}//${this.host}`;
    const inner = protocol === "blob:" ? URL.parse(this.#parts[6]) : null;
    return inner?.protocol === "http:" || inner?.protocol === "https:" ? inner.origin : "null";
  }

  get href(): string {
    return this.#href();
  }
  set href(value: unknown) {
    this.#set("href", value);
  }
  get protocol(): string {
    return this.#parts[1];
  }
  set protocol(value: unknown) {
    this.#set("protocol", value);
  }
  get username(): string {
    return this.#parts[2];
  }
  set username(value: unknown) {
    this.#set("username", value);
  }
  get password(): string {
    return this.#parts[3];
  }
  set password(value: unknown) {
    this.#set("password", value);
  }
  get host(): string {
    return this.#parts[5] ? `${this.#parts[4]}:${this.#parts[5]}` : this.#parts[4];
  }
  set host(value: unknown) {
    this.#set("host", value);
  }
  get hostname(): string {
    return this.#parts[4];
  }
  set hostname(value: unknown) {
    this.#set("hostname", value);
  }
  get port(): string {
    return this.#parts[5];
  }
  set port(value: unknown) {
    this.#set("port", value);
  }
  get pathname(): string {
    return this.#parts[6];
  }
  set pathname(value: unknown) {
    this.#set("pathname", value);
  }
  get search(): string {
    this.#href();
    return this.#parts[7];
  }
  set search(value: unknown) {
    this.#set("search", value);
  }
  get hash(): string {
    return this.#parts[8];
  }
  set hash(value: unknown) {
    this.#set("hash", value);
  }

  toString(): string {
    return this.#href();
  }

  toJSON(): string {
    return this.#href();
  }

  get [Symbol.toStringTag](): string {
    return "URL";
  }
}

export function adoptStandIn(standIn: object, parts: URLParts, params?: URLSearchParams): object {
  new URL(new Adoption(standIn, [parts, params]));
  return URL.prototype;
}
