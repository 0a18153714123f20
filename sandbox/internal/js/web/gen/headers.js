// Code generated from src/headers.ts by go generate. DO NOT EDIT.
(function (require) {
var import_header_list = require("header-list");
var import_pairs = require("pairs");
let headersOver;
class Headers {
  #list;
  #immutable = false;
  #sorted;
  static {
    headersOver = (list, immutable) => {
      const headers = new Headers();
      headers.#list = list;
      headers.#immutable = immutable;
      return headers;
    };
  }
  constructor(init = void 0) {
    this.#list = init === void 0 ? [] : (0, import_header_list.headerList)(init);
  }
  #forWriting() {
    if (this.#immutable) throw new TypeError("These headers are immutable: copy them with new Response(r.body, r)");
    this.#sorted = void 0;
    return this.#list;
  }
  #combined() {
    if (this.#sorted) return this.#sorted;
    const named = /* @__PURE__ */ new Map();
    for (const pair of this.#list) {
      if (!named.get(pair[0])?.push(pair)) named.set(pair[0], [pair]);
    }
    this.#sorted = [...named.keys()].sort().flatMap((name) => {
      const pairs = named.get(name);
      return name === "set-cookie" ? pairs : [[name, (0, import_header_list.getHeader)(pairs, name) ?? ""]];
    });
    return this.#sorted;
  }
  append(name, value) {
    this.#forWriting().push((0, import_header_list.header)(name, value));
  }
  delete(name) {
    const key = (0, import_header_list.headerName)(name);
    (0, import_pairs.removeWhere)(this.#forWriting(), (pair) => pair[0] === key);
  }
  get(name) {
    return (0, import_header_list.getHeader)(this.#list, (0, import_header_list.headerName)(name));
  }
  getSetCookie() {
    return (0, import_pairs.valuesOf)(this.#list, "set-cookie");
  }
  has(name) {
    return (0, import_header_list.getHeader)(this.#list, (0, import_header_list.headerName)(name)) !== null;
  }
  set(name, value) {
    (0, import_pairs.setEntry)(this.#forWriting(), (0, import_header_list.header)(name, value));
  }
  forEach(each, self) {
    (0, import_pairs.visit)(this, each, self);
  }
  keys() {
    return (0, import_pairs.iterate)(() => this.#combined(), import_pairs.pickName);
  }
  values() {
    return (0, import_pairs.iterate)(() => this.#combined(), import_pairs.pickValue);
  }
  entries() {
    return (0, import_pairs.iterate)(() => this.#combined(), import_pairs.pickEntry);
  }
  [Symbol.iterator]() {
    return (0, import_pairs.iterate)(() => this.#combined(), import_pairs.pickEntry);
  }
  get [Symbol.toStringTag]() {
    return "Headers";
  }
}
return ({
  Headers,
  headersOver
});
})
