// Code generated from src/intl.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_intl_collator = require("intl-collator");
var import_intl_date = require("intl-date");
var import_intl_locale = require("intl-locale");
var import_intl_number = require("intl-number");
class PluralRules {
  #locale;
  #type;
  constructor(locales, options = {}) {
    this.#locale = (0, import_intl_locale.localeOf)(locales);
    this.#type = (0, import_intl_locale.choice)(options, "type", ["cardinal", "ordinal"]) ?? "cardinal";
  }
  select(value) {
    const number = Math.abs(Number(value));
    if (!(number < 1e21)) return "other";
    const [whole, fraction = ""] = `${Number(number.toFixed(3))}`.split(".");
    return (0, import_host.pluralForm)(this.#locale, this.#type === "ordinal", whole, fraction);
  }
  resolvedOptions() {
    return { locale: this.#locale, type: this.#type };
  }
}
function callable(type) {
  function create(locales, options) {
    return Reflect.construct(type, [locales, options], new.target ?? type);
  }
  return Object.defineProperties(create, { name: { value: type.name }, prototype: { value: type.prototype } });
}
const Intl = {
  Collator: callable(import_intl_collator.Collator),
  DateTimeFormat: callable(import_intl_date.DateTimeFormat),
  NumberFormat: callable(import_intl_number.NumberFormat),
  PluralRules,
  getCanonicalLocales: import_intl_locale.canonicalLocales,
  [Symbol.toStringTag]: "Intl"
};
return ({
  Intl
});
})
