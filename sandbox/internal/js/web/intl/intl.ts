// The part of https://tc39.es/ecma402 that docs/web-api.md lists.

import { Collator } from "./collator";
import { DateTimeFormat } from "./date";
import { pluralForm } from "./host";
import { canonicalLocales, choice, localeOf, type Options } from "./locale";
import { NumberFormat } from "./number";

class PluralRules {
  #locale: string;
  #type: string;

  constructor(locales?: unknown, options: Options = {}) {
    this.#locale = localeOf(locales);
    this.#type = choice(options, "type", ["cardinal", "ordinal"]) ?? "cardinal";
  }

  select(value: unknown): string {
    const number = Math.abs(Number(value));
    if (!(number < 1e21)) return "other";
    const [whole, fraction = ""] = `${Number(number.toFixed(3))}`.split(".");
    return pluralForm(this.#locale, this.#type === "ordinal", whole, fraction);
  }

  resolvedOptions(): Options {
    return { locale: this.#locale, type: this.#type };
  }
}

/** These three may be called without new. */
function callable(type: new (locales?: unknown, options?: Options) => object): unknown {
  function create(locales?: unknown, options?: Options): object {
    return Reflect.construct(type, [locales, options], new.target ?? type);
  }
  return Object.defineProperties(create, { name: { value: type.name }, prototype: { value: type.prototype } });
}

// biome-ignore lint/suspicious/noShadowRestrictedNames: this is that global
export const Intl = {
  Collator: callable(Collator),
  DateTimeFormat: callable(DateTimeFormat),
  NumberFormat: callable(NumberFormat),
  PluralRules,
  getCanonicalLocales: canonicalLocales,
  [Symbol.toStringTag]: "Intl",
};
