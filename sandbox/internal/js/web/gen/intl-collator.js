// Code generated from src/intl-collator.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_intl_locale = require("intl-locale");
class Collator {
  #resolved;
  #compare;
  constructor(locales, options = {}) {
    const locale = (0, import_intl_locale.localeOf)(locales);
    const sensitivity = (0, import_intl_locale.choice)(options, "sensitivity", ["base", "accent", "case", "variant"]) ?? "variant";
    const numeric = Boolean(options.numeric);
    const ignores = (other) => sensitivity === "base" || sensitivity === other;
    const collator = (0, import_host.newCollator)(locale, numeric, ignores("accent"), ignores("case"));
    this.#resolved = { locale, usage: "sort", sensitivity, numeric };
    this.#compare = (a, b) => (0, import_host.collate)(collator, `${a}`, `${b}`);
  }
  get compare() {
    return this.#compare;
  }
  resolvedOptions() {
    return { ...this.#resolved };
  }
}
return ({
  Collator
});
})
