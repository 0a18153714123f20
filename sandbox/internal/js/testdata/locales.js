// Writes many things in a locale. Both engines run this file.

const TIMES = [Date.UTC(2031, 10, 23, 17, 45, 6), Date.UTC(1999, 0, 2, 0, 3, 59)];
const DATE_OPTIONS = [
  {},
  { dateStyle: "full" },
  { dateStyle: "long" },
  { dateStyle: "medium", timeStyle: "short" },
  { dateStyle: "short", timeStyle: "medium" },
  { month: "long", year: "numeric" },
  { weekday: "short", month: "short", day: "numeric" },
  { year: "numeric", month: "2-digit", day: "2-digit" },
  { hour: "2-digit", minute: "2-digit" },
];
const NUMBER_OPTIONS = [
  {},
  { style: "percent" },
  { style: "currency", currency: "USD" },
  { style: "currency", currency: "JPY", currencyDisplay: "code" },
  { notation: "compact" },
  { notation: "compact", compactDisplay: "long" },
];

export function write(locale) {
  const lines = [];
  for (const date of TIMES.map((time) => new Date(time))) {
    lines.push(...DATE_OPTIONS.map((options) => date.toLocaleString(locale, { timeZone: "UTC", ...options })));
  }
  for (const options of NUMBER_OPTIONS) {
    lines.push(
      ...[0.25, options.notation ? 4321 : -4321, 76543210].map((number) => number.toLocaleString(locale, options)),
    );
  }
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
  for (const unit of ["day", "hours"]) lines.push(...[-1, 3, -25].map((amount) => relative.format(amount, unit)));
  for (const items of ["א", "אב", "אבג", "אבגדה"]) lines.push(new Intl.ListFormat(locale).format([...items]));
  return lines;
}
