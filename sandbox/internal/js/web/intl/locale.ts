// Locales and options, as every class of Intl reads them.
import { canonicalLocale } from "./host";

export type Options = Record<string, unknown>;

export interface Part {
  type: string;
  value: string;
}

export function canonicalLocales(locales?: unknown): string[] {
  const tags = typeof locales === "string" ? [locales] : Array.from((locales ?? []) as ArrayLike<unknown>);
  const canonical = tags.map((tag) => {
    const known = canonicalLocale(`${tag}`);
    if (known === undefined) throw new RangeError(`Incorrect locale information provided: ${tag}`);
    return known;
  });
  return [...new Set(canonical)];
}

export function localeOf(locales: unknown): string {
  return canonicalLocales(locales)[0] ?? "en-US";
}

export function languageOf(locale: string): string {
  return locale.split("-", 1)[0];
}

export function choice(options: Options, name: string, allowed: string[]): string | undefined {
  const value = options[name];
  if (value === undefined) return undefined;
  if (allowed.includes(`${value}`)) return `${value}`;
  throw new RangeError(`The option ${name} can be ${allowed.join(", ")} here, but not ${value}`);
}

export function count(options: Options, name: string, least: number, most: number): number | undefined {
  if (options[name] === undefined) return undefined;
  const value = Math.floor(Number(options[name]));
  if (value >= least && value <= most) return value;
  throw new RangeError(`${name} value is out of range.`);
}

export function joinParts(parts: Part[]): string {
  return parts.map((part) => part.value).join("");
}
