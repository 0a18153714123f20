// https://tc39.es/ecma402/#datetimeformat-objects, in every time zone, for the locales of intl-date-patterns.
import type { Handle } from "../base/host";
import { type Fields, MONTHS, patternFor, supportedLocale, usesTwelveHours, WEEKDAYS } from "./date-patterns";
import { loadZone, zoneAt } from "./host";
import { choice, count, joinParts, localeOf, type Options, type Part } from "./locale";

type Defaults = "date" | "time" | "both";

const DIGITS = ["numeric", "2-digit"];
const WORDS = ["long", "short", "narrow"];
const DATE_FIELDS = { weekday: WORDS, era: ["short"], year: DIGITS, month: [...DIGITS, ...WORDS], day: DIGITS };
const TIME_FIELDS = { hour: DIGITS, minute: DIGITS, second: DIGITS };
const ZONE_FIELD = { timeZoneName: ["short", "shortOffset", "longOffset"] };
const DATE: Fields = { year: "numeric", month: "numeric", day: "numeric" };
const TIME: Fields = { hour: "numeric", minute: "2-digit", second: "2-digit" };

const DATE_STYLES: Record<string, Fields> = {
  full: { ...DATE, weekday: "long", month: "long" },
  long: { ...DATE, month: "long" },
  medium: { ...DATE, month: "short" },
  short: DATE,
};
const TIME_STYLES: Record<string, Fields> = {
  long: { ...TIME, timeZoneName: "short" },
  medium: TIME,
  short: { hour: "numeric", minute: "2-digit" },
};

function readFields(options: Options, allowed: Record<string, string[]>): Fields {
  const given = Object.entries(allowed).map(([name, values]) => [name, choice(options, name, values)]);
  return Object.fromEntries(given.filter(([, value]) => value));
}

function fieldsOf(options: Options, locale: string): Fields {
  const dateStyle = choice(options, "dateStyle", Object.keys(DATE_STYLES));
  const timeStyle = choice(options, "timeStyle", Object.keys(TIME_STYLES));
  if (dateStyle || timeStyle) {
    const shortYear = dateStyle === "short" && /^(en-US|de)/.test(locale) && { year: "2-digit" };
    return { ...DATE_STYLES[dateStyle ?? ""], ...shortYear, ...TIME_STYLES[timeStyle ?? ""] };
  }
  const fields = readFields(options, { ...DATE_FIELDS, ...TIME_FIELDS });
  return { ...(Object.keys(fields).length > 0 ? fields : DATE), ...readFields(options, ZONE_FIELD) };
}

export class DateTimeFormat {
  #resolved: Options;
  #fields: Fields;
  #zone: Handle;
  #hourCycle: string;
  #fractionDigits: number;
  #pattern: string;

  constructor(locales?: unknown, options: Options = {}) {
    const asked = localeOf(locales);
    this.#fields = fieldsOf(options, asked);
    const locale = supportedLocale(asked, this.#fields);
    const timeZone = `${options.timeZone ?? "UTC"}`.replace(/^(etc\/)?(utc|gmt)$/i, "UTC");
    const zone = loadZone(timeZone);
    if (!zone) throw new RangeError(`Invalid time zone specified: ${timeZone}`);
    this.#zone = zone;
    const cycle =
      choice(options, "hourCycle", ["h11", "h12", "h23", "h24"]) ?? (usesTwelveHours(locale) ? "h12" : "h23");
    this.#hourCycle = options.hour12 === undefined ? cycle : options.hour12 ? "h12" : "h23";
    const hour12 = this.#hourCycle < "h2";
    this.#fractionDigits = count(options, "fractionalSecondDigits", 1, 3) ?? 0;
    this.#pattern = patternFor(locale, this.#fields, hour12, this.#fractionDigits > 0);
    const hours = this.#fields.hour && { hourCycle: this.#hourCycle, hour12 };
    this.#resolved = { locale, calendar: "gregory", numberingSystem: "latn", timeZone, ...hours, ...this.#fields };
  }

  get format(): (date?: unknown) => string {
    return (date) => joinParts(this.formatToParts(date));
  }

  formatToParts(date: unknown = Date.now()): Part[] {
    const time = new Date(Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError("Invalid time value");
    const [offset, abbreviation] = zoneAt(this.#zone, time);
    const local = new Date(time + offset * 1000);
    const pieces = this.#pattern.split(/[{}]/).map((piece, i) => {
      if (i % 2 === 0) return { type: "literal", value: piece };
      const type = piece.replace("0", "");
      const value = type === "timeZoneName" ? this.#zoneName(offset, abbreviation) : this.#field(type, local);
      const padded = piece !== type || this.#fields[type] === "2-digit";
      return { type, value: padded ? value.padStart(2, "0").slice(-2) : value };
    });
    return pieces.filter((part) => part.value);
  }

  resolvedOptions(): Options {
    return { ...this.#resolved };
  }

  #field(type: string, local: Date): string {
    const style = this.#fields[type];
    const word = (name: string) => name.slice(0, style === "long" ? undefined : style === "short" ? 3 : 1);
    const [year, hours] = [local.getUTCFullYear(), local.getUTCHours()];
    switch (type) {
      case "weekday":
        return word(WEEKDAYS[local.getUTCDay()]);
      case "era":
        return year > 0 ? "AD" : "BC";
      case "year":
        return `${year > 0 ? year : 1 - year}`;
      case "month":
        return WORDS.includes(`${style}`) ? word(MONTHS[local.getUTCMonth()]) : `${local.getUTCMonth() + 1}`;
      case "day":
        return `${local.getUTCDate()}`;
      case "hour":
        return `${{ h11: hours % 12, h12: hours % 12 || 12, h23: hours, h24: hours || 24 }[this.#hourCycle]}`;
      case "minute":
        return `${local.getUTCMinutes()}`;
      case "second":
        return `${local.getUTCSeconds()}`;
      case "fractionalSecond":
        return `${1000 + local.getUTCMilliseconds()}`.slice(1, 1 + this.#fractionDigits);
    }
    const period = hours < 12 ? "AM" : "PM";
    return this.#resolved.locale === "en-US" ? period : period.toLowerCase();
  }

  #zoneName(offset: number, abbreviation: string): string {
    const style = this.#fields.timeZoneName;
    const american =
      /^America|^US|Honolulu/.test(`${this.#resolved.timeZone}`) && /^([ECMPAH]|AK)[SD]T$/.test(abbreviation);
    if (style === "short" && (american || abbreviation === "UTC")) return abbreviation;
    if (offset === 0) return "GMT";
    const minutes = Math.floor(Math.abs(offset) / 60);
    const [hh, mm] = [`${Math.floor(minutes / 60)}`, `:${`${minutes % 60}`.padStart(2, "0")}`];
    return `GMT${offset < 0 ? "-" : "+"}${style === "longOffset" ? hh.padStart(2, "0") + mm : hh + mm.replace(":00", "")}`;
  }
}

/** Date's three toLocale methods. */
export function formatDate(date: Date, locales: unknown, given: Options | undefined, defaults: Defaults): string {
  const options = given ?? {};
  if (Number.isNaN(date.getTime())) return "Invalid Date";
  const lacks = (fields: object) => Object.keys(fields).every((name) => options[name] === undefined);
  const styled = options.dateStyle !== undefined || options.timeStyle !== undefined;
  const bare = !styled && (defaults === "time" || lacks(DATE_FIELDS)) && (defaults === "date" || lacks(TIME_FIELDS));
  const filled = bare ? { ...options, ...(defaults !== "time" && DATE), ...(defaults !== "date" && TIME) } : options;
  return new DateTimeFormat(locales, filled).format(date);
}
