// Code generated from src/intl-locale.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
function canonicalLocales(locales) {
  const tags = typeof locales === "string" ? [locales] : Array.from(locales ?? []);
  const canonical = tags.map((tag) => {
    const known = (0, import_host.canonicalLocale)(`${tag}`);
    if (known === void 0) throw new RangeError(`Incorrect locale information provided: ${tag}`);
    return known;
  });
  return [...new Set(canonical)];
}
function localeOf(locales) {
  return canonicalLocales(locales)[0] ?? "en-US";
}
function languageOf(locale) {
  return locale.split("-", 1)[0];
}
function choice(options, name, allowed) {
  const value = options[name];
  if (value === void 0) return void 0;
  if (allowed.includes(`${value}`)) return `${value}`;
  throw new RangeError(`The option ${name} can be ${allowed.join(", ")} here, but not ${value}`);
}
function count(options, name, least, most) {
  if (options[name] === void 0) return void 0;
  const value = Math.floor(Number(options[name]));
  if (value >= least && value <= most) return value;
  throw new RangeError(`${name} value is out of range.`);
}
function joinParts(parts) {
  return parts.map((part) => part.value).join("");
}
return ({
  canonicalLocales,
  choice,
  count,
  joinParts,
  languageOf,
  localeOf
});
})
