// https://tc39.es/ecma402/#numberformat-objects. The host has each locale's symbols and digits.
import { currencyOf, numberSamples } from "./host";
import { choice, count, joinParts, languageOf, localeOf, type Options, type Part } from "./locale";

// Where the host's tables are silent. Each list has languages, and locales that differ from their language.
const SYMBOL_AFTER = "bg ca cs da de el es et fi fr hr hu is it lt lv nb no pl pt-PT ro ru sk sl sr sv uk vi";
const SYMBOL_APART = "de-AT de-CH es-AR es-CO id nl pt";
const SYMBOL_BEFORE = "es-MX es-US";
const GROUPS_FROM_FIVE_DIGITS = "bg es es-ES et lv pl pl-PL pt-PT";

const NO_BREAK_SPACE = "\u00a0";

interface Symbols {
  minus: string;
  group: string;
  decimal: string;
  digits: string[];
  /** The size of the groups before the last, which is 2 in India. */
  groupSize: number;
  percent: string[];
}

function symbolsOf(locale: string): Symbols {
  const [sample, percent] = numberSamples(locale);
  const runs = sample.match(/\p{Nd}+/gu) ?? [];
  const gaps = sample.split(/\p{Nd}+/u);
  const digits = [...runs.join("")].slice(0, 10);
  digits.unshift(digits.pop() ?? "0");
  return {
    minus: gaps[0],
    group: languageOf(locale) === "fr" && locale !== "fr-CA" ? "\u202f" : gaps[1],
    decimal: gaps[gaps.length - 2],
    digits,
    groupSize: runs.length > 2 ? [...runs[1]].length : 3,
    percent: percent.split(/\p{Nd}+/u),
  };
}

/** A positive number, as 0.DIGITS times ten to the power of point. */
interface Decimal {
  digits: string;
  point: number;
}

function toDecimal(magnitude: number | bigint): Decimal {
  if (typeof magnitude === "bigint") return { digits: `${magnitude}`, point: `${magnitude}`.length };
  const [mantissa, exponent] = magnitude.toExponential().split("e");
  return { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 };
}

/** Keeps so many leading digits, and rounds a half away from zero. */
function round(decimal: Decimal, kept: number): Decimal {
  const { digits, point } = decimal;
  if (kept >= digits.length) return decimal;
  const head = digits.slice(0, Math.max(kept, 0));
  if (!(digits[kept] >= "5")) return { digits: head, point };
  const raised = `${BigInt(head || "0") + 1n}`;
  return { digits: raised, point: point + raised.length - head.length };
}

interface Resolved extends Options {
  locale: string;
  style: string;
  notation: string;
  signDisplay: string;
  minimumIntegerDigits: number;
  minimumFractionDigits: number;
  maximumFractionDigits: number;
  minimumSignificantDigits?: number;
  maximumSignificantDigits?: number;
}

export class NumberFormat {
  #options: Resolved;
  #symbols: Symbols;
  #currency = "";
  /** Compact notation shows two significant digits, unless it is told otherwise. */
  #roundsCompactly: boolean;

  constructor(locales?: unknown, options: Options = {}) {
    const locale = localeOf(locales);
    const style = choice(options, "style", ["decimal", "percent", "currency"]) ?? "decimal";
    const notation = choice(options, "notation", languageOf(locale) === "en" ? ["standard", "compact"] : ["standard"]);
    choice(options, "compactDisplay", ["short"]);
    choice(options, "roundingMode", ["halfExpand"]);
    let [least, most] = [0, style === "percent" ? 0 : 3];
    let currency: Options = {};
    if (style === "currency") {
      if (options.currency === undefined) throw new TypeError("Currency code is required with currency style.");
      const code = `${options.currency}`.toUpperCase();
      if (!/^[A-Z]{3}$/.test(code)) throw new RangeError(`Invalid currency code : ${options.currency}`);
      const currencyDisplay = choice(options, "currencyDisplay", ["symbol", "narrowSymbol", "code"]) ?? "symbol";
      const [symbol, digits] = currencyOf(locale, code, currencyDisplay === "narrowSymbol");
      this.#currency = currencyDisplay === "code" ? code : symbol;
      [least, most] = [notation === "compact" ? 0 : digits, digits];
      currency = { currency: code, currencyDisplay };
    }
    const [min, max] = ["minimum", "maximum"].map((bound) => count(options, `${bound}FractionDigits`, 0, 100));
    if ((min ?? 0) > (max ?? 100)) throw new RangeError("maximumFractionDigits value is out of range.");
    const [fewest, mostSignificant] = ["minimum", "maximum"].map((b) => count(options, `${b}SignificantDigits`, 1, 21));
    this.#roundsCompactly = notation === "compact" && (min ?? max ?? fewest ?? mostSignificant) === undefined;
    this.#symbols = symbolsOf(locale);
    this.#options = {
      locale,
      style,
      ...currency,
      minimumIntegerDigits: count(options, "minimumIntegerDigits", 1, 21) ?? 1,
      minimumFractionDigits: min ?? Math.min(least, max ?? least),
      maximumFractionDigits: max ?? Math.max(most, min ?? most),
      ...((fewest ?? mostSignificant) && {
        minimumSignificantDigits: fewest ?? 1,
        maximumSignificantDigits: mostSignificant ?? 21,
      }),
      useGrouping: options.useGrouping ?? "auto",
      notation: notation ?? "standard",
      signDisplay: choice(options, "signDisplay", ["auto", "always", "never", "exceptZero", "negative"]) ?? "auto",
    };
  }

  get format(): (value: unknown) => string {
    return (value) => joinParts(this.formatToParts(value));
  }

  formatToParts(given: unknown): Part[] {
    const value = typeof given === "bigint" ? given : Number(given);
    const negative = value < 0 || Object.is(value, -0);
    let parts = [Number.isNaN(value) ? { type: "nan", value: "NaN" } : { type: "infinity", value: "∞" }];
    let zero = Number.isNaN(value);
    if (typeof value === "bigint" || Number.isFinite(value))
      [parts, zero] = this.#digitParts(negative ? -value : value);

    const { signDisplay, style } = this.#options;
    const signed = signDisplay === "always" || signDisplay === "auto" || (signDisplay !== "never" && !zero);
    const sign: Part[] = [];
    if (signed && negative) sign.push({ type: "minusSign", value: this.#symbols.minus });
    else if (signed && (signDisplay === "always" || signDisplay === "exceptZero"))
      sign.push({ type: "plusSign", value: "+" });
    if (style === "currency") return [...sign, ...this.#withCurrency(parts)];
    if (style !== "percent") return [...sign, ...parts];
    const [before, after] = this.#symbols.percent.map((affix) =>
      [...affix].map((value) => ({ type: value.trim() ? "percentSign" : "literal", value })),
    );
    return [...sign, ...before, ...parts, ...after];
  }

  resolvedOptions(): Options {
    return { ...this.#options };
  }

  #round(decimal: Decimal): Decimal {
    const { maximumSignificantDigits, maximumFractionDigits } = this.#options;
    if (this.#roundsCompactly) return round(decimal, Math.max(decimal.point, 2));
    return round(decimal, maximumSignificantDigits ?? decimal.point + maximumFractionDigits);
  }

  #digitParts(magnitude: number | bigint): [parts: Part[], zero: boolean] {
    const options = this.#options;
    const exact = toDecimal(magnitude);
    if (options.style === "percent" && magnitude) exact.point += 2;
    const scaled = (thousands: number) => this.#round({ digits: exact.digits, point: exact.point - 3 * thousands });
    let thousands = 0;
    while (options.notation === "compact" && thousands < 4 && scaled(thousands).point > 3) thousands++;
    const { digits, point } = scaled(thousands);

    const { minimumSignificantDigits: significant, minimumFractionDigits } = options;
    const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "";
    const fraction = ("0".repeat(Math.max(-point, 0)) + digits.slice(Math.max(point, 0)))
      .replace(/0+$/, "")
      .padEnd(significant ? significant - point : minimumFractionDigits, "0");
    const parts = this.#grouped(whole.padStart(options.minimumIntegerDigits, "0"));
    if (fraction) {
      parts.push({ type: "decimal", value: this.#symbols.decimal }, { type: "fraction", value: this.#local(fraction) });
    }
    if (thousands > 0) parts.push({ type: "compact", value: "KMBT"[thousands - 1] });
    return [parts, !/[1-9]/.test(digits)];
  }

  #local(digits: string): string {
    return [...digits].map((digit) => this.#symbols.digits[Number(digit)]).join("");
  }

  #grouped(whole: string): Part[] {
    const { useGrouping, locale } = this.#options;
    const fromFive =
      useGrouping === "min2" || (useGrouping === "auto" && GROUPS_FROM_FIVE_DIGITS.split(" ").includes(locale));
    const parts: Part[] = [];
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

  #withCurrency(parts: Part[]): Part[] {
    const { locale } = this.#options;
    const lists = [SYMBOL_BEFORE, SYMBOL_APART, SYMBOL_AFTER];
    const listOf = (name: string) => lists.find((list) => list.split(" ").includes(name));
    const placement = listOf(locale) ?? listOf(languageOf(locale));
    const symbol = { type: "currency", value: this.#currency };
    const space = { type: "literal", value: NO_BREAK_SPACE };
    if (placement === SYMBOL_AFTER) return [...parts, space, symbol];
    return placement === SYMBOL_APART || /\p{L}$/u.test(symbol.value) ? [symbol, space, ...parts] : [symbol, ...parts];
  }
}
