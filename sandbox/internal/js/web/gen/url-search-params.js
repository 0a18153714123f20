// Code generated from src/url-search-params.ts by go generate. DO NOT EDIT.
(function (require) {
var import_adoption = require("adoption");
var import_host = require("host");
var import_pairs = require("pairs");
const text = (value) => `${value}`.toWellFormed();
let bindParams;
class URLSearchParams extends import_adoption.Adoptable {
  #list;
  #onChange;
  static {
    bindParams = (params, search, onChange) => {
      params.#list = (0, import_host.parseQuery)(search);
      params.#onChange = onChange;
    };
  }
  constructor(init = void 0) {
    const standIn = init instanceof import_adoption.Adoption ? init.standIn : void 0;
    super(standIn);
    if (init === void 0 || init === null || standIn) this.#list = [];
    else if (typeof init !== "object") this.#list = (0, import_host.parseQuery)(`${init}`);
    else this.#list = (0, import_pairs.entriesOf)(init).map(([name, value]) => [text(name), text(value)]);
  }
  get size() {
    return this.#list.length;
  }
  append(name, value) {
    this.#list.push([text(name), text(value)]);
    this.#onChange?.();
  }
  delete(name, value) {
    const key = text(name);
    (0, import_pairs.removeWhere)(this.#list, (pair) => pair[0] === key && (value === void 0 || pair[1] === text(value)));
    this.#onChange?.();
  }
  get(name) {
    const key = `${name}`;
    const list = this.#list;
    for (let i = 0; i < list.length; i++) {
      if (list[i][0] === key) return list[i][1];
    }
    return null;
  }
  getAll(name) {
    return (0, import_pairs.valuesOf)(this.#list, text(name));
  }
  has(name, value) {
    const values = (0, import_pairs.valuesOf)(this.#list, text(name));
    return value === void 0 ? values.length > 0 : values.includes(text(value));
  }
  set(name, value) {
    (0, import_pairs.setEntry)(this.#list, [text(name), text(value)]);
    this.#onChange?.();
  }
  sort() {
    this.#list.sort(([a], [b]) => a < b ? -1 : Number(a > b));
    this.#onChange?.();
  }
  forEach(each, self) {
    (0, import_pairs.visit)(this, each, self);
  }
  keys() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickName);
  }
  values() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickValue);
  }
  entries() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickEntry);
  }
  [Symbol.iterator]() {
    return (0, import_pairs.iterate)(() => this.#list, import_pairs.pickEntry);
  }
  toString() {
    return (0, import_host.encodeQuery)(this.#list);
  }
  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }
}
function adoptStandIn(standIn) {
  new URLSearchParams(new import_adoption.Adoption(standIn, void 0));
  return URLSearchParams.prototype;
}
return ({
  URLSearchParams,
  adoptStandIn,
  bindParams
});
})
