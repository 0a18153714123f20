// The order and punctuation of a date's fields. In a pattern, {0day} is a day padded to two digits.
import { languageOf } from "./locale";

export type Fields = Record<string, string | undefined>;

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

/** A date in digits, the mark between its fields, and what comes before a time. */
const NUMERIC: Record<string, [fields: string, mark: string, beforeTime: string]> = {
  "en-US": ["month day year", "/", ", "],
  "en-GB": ["0day 0month year", "/", ", "],
  "en-CA": ["year 0month 0day", "-", ", "],
  de: ["day month year", ".", ", "],
  es: ["day month year", "/", ", "],
  fr: ["0day 0month year", "/", " "],
  it: ["0day 0month year", "/", ", "],
  ja: ["year month day", "/", " "],
  nl: ["day month year", "-", ", "],
  pt: ["0day 0month year", "/", ", "],
  ru: ["0day 0month year", ".", ", "],
  sv: ["year 0month 0day", "-", " "],
  zh: ["year month day", "/", " "],
};

const inWords = ({ month }: Fields): boolean => month !== undefined && month !== "numeric" && month !== "2-digit";

/** Only English has its words here. As the standard asks, a locale that cannot be served gives way to the default. */
export function supportedLocale(locale: string, fields: Fields): string {
  const hasWords = inWords(fields) || fields.weekday || fields.era;
  const known = locale in NUMERIC || languageOf(locale) in NUMERIC;
  return known && (!hasWords || languageOf(locale) === "en") ? locale : "en-US";
}

export function usesTwelveHours(locale: string): boolean {
  return locale === "en-US" || locale === "en-CA";
}

export function patternFor(locale: string, fields: Fields, hour12: boolean, hasFraction: boolean): string {
  const [order, mark, beforeTime] = NUMERIC[locale] ?? NUMERIC[languageOf(locale)];
  const join = (names: string, separator: string) =>
    names
      .split(" ")
      .filter((name) => fields[name.replace("0", "")])
      .map((name) => `{${name}}`)
      .join(separator);
  const list = (separator: string, ...items: string[]) => items.filter(Boolean).join(separator);

  let date = join(order, mark);
  if (inWords(fields)) {
    const american = list(fields.day ? ", " : " ", join("month day", " "), join("year", ""));
    date = locale === "en-GB" ? join("day month year", " ") : american;
  }
  date = list(" ", list(", ", join("weekday", ""), date), join("era", ""));

  const hour = hour12 || /^(es|ja)/.test(locale) ? "hour" : "0hour";
  let time = join(fields.hour || fields.second ? `${hour} 0minute 0second` : "minute", ":");
  if (hasFraction) time = list(".", time, "{fractionalSecond}");
  time = list(" ", time, hour12 && fields.hour ? "{dayPeriod}" : "", join("timeZoneName", ""));
  return list(fields.month === "long" ? " at " : beforeTime, date, time);
}
