// Code generated from src/intl-date-patterns.ts by go generate. DO NOT EDIT.
(function (require) {
var import_intl_locale = require("intl-locale");
const MONTHS = "January February March April May June July August September October November December".split(
  " "
);
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const NUMERIC = {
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
  zh: ["year month day", "/", " "]
};
const inWords = ({ month }) => month !== void 0 && month !== "numeric" && month !== "2-digit";
function supportedLocale(locale, fields) {
  const hasWords = inWords(fields) || fields.weekday || fields.era;
  const known = locale in NUMERIC || (0, import_intl_locale.languageOf)(locale) in NUMERIC;
  return known && (!hasWords || (0, import_intl_locale.languageOf)(locale) === "en") ? locale : "en-US";
}
function usesTwelveHours(locale) {
  return locale === "en-US" || locale === "en-CA";
}
function patternFor(locale, fields, hour12, hasFraction) {
  const [order, mark, beforeTime] = NUMERIC[locale] ?? NUMERIC[(0, import_intl_locale.languageOf)(locale)];
  const join = (names, separator) => names.split(" ").filter((name) => fields[name.replace("0", "")]).map((name) => `{${name}}`).join(separator);
  const list = (separator, ...items) => items.filter(Boolean).join(separator);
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
return ({
  MONTHS,
  WEEKDAYS,
  patternFor,
  supportedLocale,
  usesTwelveHours
});
})
