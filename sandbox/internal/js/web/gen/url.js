// Code generated from src/url.ts by go generate. DO NOT EDIT.
(function (require) {
var import_adoption = require("adoption");
var import_host = require("host");
var import_url_search_params = require("url-search-params");
function parse(input, base) {
  return (0, import_host.parseURL)(`${input}`, base === void 0 ? base : `${base}`);
}
function mustParse(input, base) {
  const parts = parse(input, base);
  if (parts) return parts;
  throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
}
class URL extends import_adoption.Adoptable {
  #parts;
  #params;
  /** Whether the params have changed. They are written back when next needed, so that n appends cost n. */
  #stale = false;
  constructor(input, base = void 0) {
    const adoption = input instanceof import_adoption.Adoption ? input : void 0;
    super(adoption?.standIn);
    this.#parts = adoption ? adoption.state[0] : mustParse(input, base);
    this.#params = adoption?.state[1];
    this.#bind();
  }
  static canParse(input, base) {
    return parse(input, base) !== void 0;
  }
  static parse(input, base) {
    return parse(input, base) ? new URL(input, base) : null;
  }
  #href() {
    if (this.#stale) {
      this.#stale = false;
      this.#parts = (0, import_host.updateURL)(this.#parts[0], "search", `${this.#params}`);
    }
    return this.#parts[0];
  }
  #set(part, value) {
    this.#parts = part === "href" ? mustParse(value) : (0, import_host.updateURL)(this.#href(), part, `${value}`);
    if (part === "href" || part === "search") this.#bind();
  }
  #bind() {
    this.#stale = false;
    if (!this.#params) return;
    (0, import_url_search_params.bindParams)(this.#params, this.#parts[7], () => {
      this.#stale = true;
    });
  }
  get searchParams() {
    if (!this.#params) {
      this.#params = new import_url_search_params.URLSearchParams();
      this.#bind();
    }
    return this.#params;
  }
  get origin() {
    const protocol = this.#parts[1];
    if (["http:", "https:", "ws:", "wss:", "ftp:"].includes(protocol)) return `${protocol}//${this.host}`;
    const inner = protocol === "blob:" ? URL.parse(this.#parts[6]) : null;
    return inner?.protocol === "http:" || inner?.protocol === "https:" ? inner.origin : "null";
  }
  get href() {
    return this.#href();
  }
  set href(value) {
    this.#set("href", value);
  }
  get protocol() {
    return this.#parts[1];
  }
  set protocol(value) {
    this.#set("protocol", value);
  }
  get username() {
    return this.#parts[2];
  }
  set username(value) {
    this.#set("username", value);
  }
  get password() {
    return this.#parts[3];
  }
  set password(value) {
    this.#set("password", value);
  }
  get host() {
    return this.#parts[5] ? `${this.#parts[4]}:${this.#parts[5]}` : this.#parts[4];
  }
  set host(value) {
    this.#set("host", value);
  }
  get hostname() {
    return this.#parts[4];
  }
  set hostname(value) {
    this.#set("hostname", value);
  }
  get port() {
    return this.#parts[5];
  }
  set port(value) {
    this.#set("port", value);
  }
  get pathname() {
    return this.#parts[6];
  }
  set pathname(value) {
    this.#set("pathname", value);
  }
  get search() {
    this.#href();
    return this.#parts[7];
  }
  set search(value) {
    this.#set("search", value);
  }
  get hash() {
    return this.#parts[8];
  }
  set hash(value) {
    this.#set("hash", value);
  }
  toString() {
    return this.#href();
  }
  toJSON() {
    return this.#href();
  }
  get [Symbol.toStringTag]() {
    return "URL";
  }
}
function adoptStandIn(standIn, parts, params) {
  new URL(new import_adoption.Adoption(standIn, [parts, params]));
  return URL.prototype;
}
return ({
  URL,
  adoptStandIn
});
})
