// Code generated from src/intl-date.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_intl_date_patterns = require("intl-date-patterns");
var import_intl_locale = require("intl-locale");
const DIGITS = ["numeric", "2-digit"];
const WORDS = ["long", "short", "narrow"];
const DATE_FIELDS = { weekday: WORDS, era: ["short"], year: DIGITS, month: [...DIGITS, ...WORDS], day: DIGITS };
const TIME_FIELDS = { hour: DIGITS, minute: DIGITS, second: DIGITS };
const ZONE_FIELD = { timeZoneName: ["short", "shortOffset", "longOffset"] };
const DATE = { year: "numeric", month: "numeric", day: "numeric" };
const TIME = { hour: "numeric", minute: "2-digit", second: "2-digit" };
const DATE_STYLES = {
  full: { ...DATE, weekday: "long", month: "long" },
  long: { ...DATE, month: "long" },
  medium: { ...DATE, month: "short" },
  short: DATE
};
const TIME_STYLES = {
  long: { ...TIME, timeZoneName: "short" },
  medium: TIME,
  short: { hour: "numeric", minute: "2-digit" }
};
function readFields(options, allowed) {
  const given = Object.entries(allowed).map(([name, values]) => [name, (0, import_intl_locale.choice)(options, name, values)]);
  return Object.fromEntries(given.filter(([, value]) => value));
}
function fieldsOf(options, locale) {
  const dateStyle = (0, import_intl_locale.choice)(options, "dateStyle", Object.keys(DATE_STYLES));
  const timeStyle = (0, import_intl_locale.choice)(options, "timeStyle", Object.keys(TIME_STYLES));
  if (dateStyle || timeStyle) {
    const shortYear = dateStyle === "short" && /^(en-US|de)/.test(locale) && { year: "2-digit" };
    return { ...DATE_STYLES[dateStyle ?? ""], ...shortYear, ...TIME_STYLES[timeStyle ?? ""] };
  }
  const fields = readFields(options, { ...DATE_FIELDS, ...TIME_FIELDS });
  return { ...Object.keys(fields).length > 0 ? fields : DATE, ...readFields(options, ZONE_FIELD) };
}
class DateTimeFormat {
  #resolved;
  #fields;
  #zone;
  #hourCycle;
  #fractionDigits;
  #pattern;
  constructor(locales, options = {}) {
    const asked = (0, import_intl_locale.localeOf)(locales);
    this.#fields = fieldsOf(options, asked);
    const locale = (0, import_intl_date_patterns.supportedLocale)(asked, this.#fields);
    const timeZone = `${options.timeZone ?? "UTC"}`.replace(/^(etc\/)?(utc|gmt)$/i, "UTC");
    const zone = (0, import_host.loadZone)(timeZone);
    if (!zone) throw new RangeError(`Invalid time zone specified: ${timeZone}`);
    this.#zone = zone;
    const cycle = (0, import_intl_locale.choice)(options, "hourCycle", ["h11", "h12", "h23", "h24"]) ?? ((0, import_intl_date_patterns.usesTwelveHours)(locale) ? "h12" : "h23");
    this.#hourCycle = options.hour12 === void 0 ? cycle : options.hour12 ? "h12" : "h23";
    const hour12 = this.#hourCycle < "h2";
    this.#fractionDigits = (0, import_intl_locale.count)(options, "fractionalSecondDigits", 1, 3) ?? 0;
    this.#pattern = (0, import_intl_date_patterns.patternFor)(locale, this.#fields, hour12, this.#fractionDigits > 0);
    const hours = this.#fields.hour && { hourCycle: this.#hourCycle, hour12 };
    this.#resolved = { locale, calendar: "gregory", numberingSystem: "latn", timeZone, ...hours, ...this.#fields };
  }
  get format() {
    return (date) => (0, import_intl_locale.joinParts)(this.formatToParts(date));
  }
  formatToParts(date = Date.now()) {
    const time = new Date(Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    const [offset, abbreviation] = (0, import_host.zoneAt)(this.#zone, time);
    const local = new Date(time + offset * 1e3);
    const pieces = this.#pattern.split(/[{}]/).map((piece, i) => {
      if (i % 2 === 0) return { type: "literal", value: piece };
      const type = piece.replace("0", "");
      const value = type === "timeZoneName" ? this.#zoneName(offset, abbreviation) : this.#field(type, local);
      const padded = piece !== type || this.#fields[type] === "2-digit";
      return { type, value: padded ? value.padStart(2, "0").slice(-2) : value };
    });
    return pieces.filter((part) => part.value);
  }
  resolvedOptions() {
    return { ...this.#resolved };
  }
  #field(type, local) {
    const style = this.#fields[type];
    const word = (name) => name.slice(0, style === "long" ? void 0 : style === "short" ? 3 : 1);
    const [year, hours] = [local.getUTCFullYear(), local.getUTCHours()];
    switch (type) {
      case "weekday":
        return word(import_intl_date_patterns.WEEKDAYS[local.getUTCDay()]);
      case "era":
        return year > 0 ? "AD" : "BC";
      case "year":
        return `${year > 0 ? year : 1 - year}`;
      case "month":
        return WORDS.includes(`${style}`) ? word(import_intl_date_patterns.MONTHS[local.getUTCMonth()]) : `${local.getUTCMonth() + 1}`;
      case "day":
        return `${local.getUTCDate()}`;
      case "hour":
        return `${{ h11: hours % 12, h12: hours % 12 || 12, h23: hours, h24: hours || 24 }[this.#hourCycle]}`;
      case "minute":
        return `${local.getUTCMinutes()}`;
      case "second":
        return `${local.getUTCSeconds()}`;
      case "fractionalSecond":
        return `${1e3 + local.getUTCMilliseconds()}`.slice(1, 1 + this.#fractionDigits);
    }
    const period = hours < 12 ? "AM" : "PM";
    return this.#resolved.locale === "en-US" ? period : period.toLowerCase();
  }
  #zoneName(offset, abbreviation) {
    const style = this.#fields.timeZoneName;
    const american = /^America|^US|Honolulu/.test(`${this.#resolved.timeZone}`) && /^([ECMPAH]|AK)[SD]T$/.test(abbreviation);
    if (style === "short" && (american || abbreviation === "UTC")) return abbreviation;
    if (offset === 0) return "GMT";
    const minutes = Math.floor(Math.abs(offset) / 60);
    const [hh, mm] = [`${Math.floor(minutes / 60)}`, `:${`${minutes % 60}`.padStart(2, "0")}`];
    return `GMT${offset < 0 ? "-" : "+"}${style === "longOffset" ? hh.padStart(2, "0") + mm : hh + mm.replace(":00", "")}`;
  }
}
function formatDate(date, locales, given, defaults) {
  const options = given ?? {};
  if (Number.isNaN(date.getTime())) return "Invalid Date";
  const lacks = (fields) => Object.keys(fields).every((name) => options[name] === void 0);
  const styled = options.dateStyle !== void 0 || options.timeStyle !== void 0;
  const bare = !styled && (defaults === "time" || lacks(DATE_FIELDS)) && (defaults === "date" || lacks(TIME_FIELDS));
  const filled = bare ? { ...options, ...defaults !== "time" && DATE, ...defaults !== "date" && TIME } : options;
  return new DateTimeFormat(locales, filled).format(date);
}
return ({
  DateTimeFormat,
  formatDate
});
})
