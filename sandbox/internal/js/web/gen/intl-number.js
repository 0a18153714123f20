// Code generated from src/intl-number.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_intl_locale = require("intl-locale");
const SYMBOL_AFTER = "bg ca cs da de el es et fi fr hr hu is it lt lv nb no pl pt-PT ro ru sk sl sr sv uk vi";
const SYMBOL_APART = "de-AT de-CH es-AR es-CO id nl pt";
const SYMBOL_BEFORE = "es-MX es-US";
const GROUPS_FROM_FIVE_DIGITS = "bg es es-ES et lv pl pl-PL pt-PT";
const NO_BREAK_SPACE = "\xA0";
function symbolsOf(locale) {
  const [sample, percent] = (0, import_host.numberSamples)(locale);
  const runs = sample.match(/\p{Nd}+/gu) ?? [];
  const gaps = sample.split(/\p{Nd}+/u);
  const digits = [...runs.join("")].slice(0, 10);
  digits.unshift(digits.pop() ?? "0");
  return {
    minus: gaps[0],
    group: (0, import_intl_locale.languageOf)(locale) === "fr" && locale !== "fr-CA" ? "\u202F" : gaps[1],
    decimal: gaps[gaps.length - 2],
    digits,
    groupSize: runs.length > 2 ? [...runs[1]].length : 3,
    percent: percent.split(/\p{Nd}+/u)
  };
}
function toDecimal(magnitude) {
  if (typeof magnitude === "bigint") return { digits: `${magnitude}`, point: `${magnitude}`.length };
  const [mantissa, exponent] = magnitude.toExponential().split("e");
  return { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 };
}
function round(decimal, kept) {
  const { digits, point } = decimal;
  if (kept >= digits.length) return decimal;
  const head = digits.slice(0, Math.max(kept, 0));
  if (!(digits[kept] >= "5")) return { digits: head, point };
  const raised = `${BigInt(head || "0") + 1n}`;
  return { digits: raised, point: point + raised.length - head.length };
}
class NumberFormat {
  #options;
  #symbols;
  #currency = "";
  /** Compact notation shows two significant digits, unless it is told otherwise. */
  #roundsCompactly;
  constructor(locales, options = {}) {
    const locale = (0, import_intl_locale.localeOf)(locales);
    const style = (0, import_intl_locale.choice)(options, "style", ["decimal", "percent", "currency"]) ?? "decimal";
    const notation = (0, import_intl_locale.choice)(options, "notation", (0, import_intl_locale.languageOf)(locale) === "en" ? ["standard", "compact"] : ["standard"]);
    (0, import_intl_locale.choice)(options, "compactDisplay", ["short"]);
    (0, import_intl_locale.choice)(options, "roundingMode", ["halfExpand"]);
    let [least, most] = [0, style === "percent" ? 0 : 3];
    let currency = {};
    if (style === "currency") {
      if (options.currency === void 0) throw new TypeError("Currency code is required with currency style.");
      const code = `${options.currency}`.toUpperCase();
      if (!/^[A-Z]{3}$/.test(code)) throw new RangeError(`Invalid currency code : ${options.currency}`);
      const currencyDisplay = (0, import_intl_locale.choice)(options, "currencyDisplay", ["symbol", "narrowSymbol", "code"]) ?? "symbol";
      const [symbol, digits] = (0, import_host.currencyOf)(locale, code, currencyDisplay === "narrowSymbol");
      this.#currency = currencyDisplay === "code" ? code : symbol;
      [least, most] = [notation === "compact" ? 0 : digits, digits];
      currency = { currency: code, currencyDisplay };
    }
    const [min, max] = ["minimum", "maximum"].map((bound) => (0, import_intl_locale.count)(options, `${bound}FractionDigits`, 0, 100));
    if ((min ?? 0) > (max ?? 100)) throw new RangeError("maximumFractionDigits value is out of range.");
    const [fewest, mostSignificant] = ["minimum", "maximum"].map((b) => (0, import_intl_locale.count)(options, `${b}SignificantDigits`, 1, 21));
    this.#roundsCompactly = notation === "compact" && (min ?? max ?? fewest ?? mostSignificant) === void 0;
    this.#symbols = symbolsOf(locale);
    this.#options = {
      locale,
      style,
      ...currency,
      minimumIntegerDigits: (0, import_intl_locale.count)(options, "minimumIntegerDigits", 1, 21) ?? 1,
      minimumFractionDigits: min ?? Math.min(least, max ?? least),
      maximumFractionDigits: max ?? Math.max(most, min ?? most),
      ...(fewest ?? mostSignificant) && {
        minimumSignificantDigits: fewest ?? 1,
        maximumSignificantDigits: mostSignificant ?? 21
      },
      useGrouping: options.useGrouping ?? "auto",
      notation: notation ?? "standard",
      signDisplay: (0, import_intl_locale.choice)(options, "signDisplay", ["auto", "always", "never", "exceptZero", "negative"]) ?? "auto"
    };
  }
  get format() {
    return (value) => (0, import_intl_locale.joinParts)(this.formatToParts(value));
  }
  formatToParts(given) {
    const value = typeof given === "bigint" ? given : Number(given);
    const negative = value < 0 || Object.is(value, -0);
    let parts = [Number.isNaN(value) ? { type: "nan", value: "NaN" } : { type: "infinity", value: "\u221E" }];
    let zero = Number.isNaN(value);
    if (typeof value === "bigint" || Number.isFinite(value))
      [parts, zero] = this.#digitParts(negative ? -value : value);
    const { signDisplay, style } = this.#options;
    const signed = signDisplay === "always" || signDisplay === "auto" || signDisplay !== "never" && !zero;
    const sign = [];
    if (signed && negative) sign.push({ type: "minusSign", value: this.#symbols.minus });
    else if (signed && (signDisplay === "always" || signDisplay === "exceptZero"))
      sign.push({ type: "plusSign", value: "+" });
    if (style === "currency") return [...sign, ...this.#withCurrency(parts)];
    if (style !== "percent") return [...sign, ...parts];
    const [before, after] = this.#symbols.percent.map(
      (affix) => [...affix].map((value2) => ({ type: value2.trim() ? "percentSign" : "literal", value: value2 }))
    );
    return [...sign, ...before, ...parts, ...after];
  }
  resolvedOptions() {
    return { ...this.#options };
  }
  #round(decimal) {
    const { maximumSignificantDigits, maximumFractionDigits } = this.#options;
    if (this.#roundsCompactly) return round(decimal, Math.max(decimal.point, 2));
    return round(decimal, maximumSignificantDigits ?? decimal.point + maximumFractionDigits);
  }
  #digitParts(magnitude) {
    const options = this.#options;
    const exact = toDecimal(magnitude);
    if (options.style === "percent" && magnitude) exact.point += 2;
    const scaled = (thousands2) => this.#round({ digits: exact.digits, point: exact.point - 3 * thousands2 });
    let thousands = 0;
    while (options.notation === "compact" && thousands < 4 && scaled(thousands).point > 3) thousands++;
    const { digits, point } = scaled(thousands);
    const { minimumSignificantDigits: significant, minimumFractionDigits } = options;
    const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "";
    const fraction = ("0".repeat(Math.max(-point, 0)) + digits.slice(Math.max(point, 0))).replace(/0+$/, "").padEnd(significant ? significant - point : minimumFractionDigits, "0");
    const parts = this.#grouped(whole.padStart(options.minimumIntegerDigits, "0"));
    if (fraction) {
      parts.push({ type: "decimal", value: this.#symbols.decimal }, { type: "fraction", value: this.#local(fraction) });
    }
    if (thousands > 0) parts.push({ type: "compact", value: "KMBT"[thousands - 1] });
    return [parts, !/[1-9]/.test(digits)];
  }
  #local(digits) {
    return [...digits].map((digit) => this.#symbols.digits[Number(digit)]).join("");
  }
  #grouped(whole) {
    const { useGrouping, locale } = this.#options;
    const fromFive = useGrouping === "min2" || useGrouping === "auto" && GROUPS_FROM_FIVE_DIGITS.split(" ").includes(locale);
    const parts = [];
    let end = whole.length;
    if (useGrouping && end >= (fromFive ? 5 : 4)) {
      for (let size = 3; end > size; end -= size, size = this.#symbols.groupSize) {
        parts.push({ type: "integer", value: this.#local(whole.slice(end - size, end)) });
        parts.push({ type: "group", value: this.#symbols.group });
      }
    }
    parts.push({ type: "integer", value: this.#local(whole.slice(0, end)) });
    return parts.reverse();
  }
  #withCurrency(parts) {
    const { locale } = this.#options;
    const lists = [SYMBOL_BEFORE, SYMBOL_APART, SYMBOL_AFTER];
    const listOf = (name) => lists.find((list) => list.split(" ").includes(name));
    const placement = listOf(locale) ?? listOf((0, import_intl_locale.languageOf)(locale));
    const symbol = { type: "currency", value: this.#currency };
    const space = { type: "literal", value: NO_BREAK_SPACE };
    if (placement === SYMBOL_AFTER) return [...parts, space, symbol];
    return placement === SYMBOL_APART || /\p{L}$/u.test(symbol.value) ? [symbol, space, ...parts] : [symbol, ...parts];
  }
}
return ({
  NumberFormat
});
})
