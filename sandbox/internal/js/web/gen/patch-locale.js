// Code generated from src/patch-locale.ts by go generate. DO NOT EDIT.
(function (require) {
var import_intl_collator = require("intl-collator");
var import_intl_date = require("intl-date");
var import_intl_number = require("intl-number");
let lastCollator;
const numbers = {
  toLocaleString(locales, options) {
    return new import_intl_number.NumberFormat(locales, options).format(this.valueOf());
  }
};
const strings = {
  localeCompare(other, locales, options) {
    const key = `${locales}/${options?.numeric}/${options?.sensitivity}`;
    if (lastCollator?.key !== key) lastCollator = { key, collator: new import_intl_collator.Collator(locales, options) };
    return lastCollator.collator.compare(this, other);
  }
};
const dates = {
  toLocaleString(locales, options) {
    return (0, import_intl_date.formatDate)(this, locales, options, "both");
  },
  toLocaleDateString(locales, options) {
    return (0, import_intl_date.formatDate)(this, locales, options, "date");
  },
  toLocaleTimeString(locales, options) {
    return (0, import_intl_date.formatDate)(this, locales, options, "time");
  }
};
Object.assign(Number.prototype, numbers);
Object.assign(BigInt.prototype, numbers);
Object.assign(String.prototype, strings);
Object.assign(Date.prototype, dates);
return ({});
})
