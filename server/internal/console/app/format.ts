import type { Limits, Usage } from "./types.ts";

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const count = (n: number): string => numbers.format(n);

export const millis = (ms: number): string => (ms >= 1000 ? `${count(ms / 1000)} s` : `${count(ms)} ms`);

export function bytes(n: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${count(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export const clock = (time = ""): string => new Date(time).toLocaleTimeString("en-GB");

export const dateTime = (time = ""): string =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const shortRef = (ref = ""): string => ref.replace(/^code:(.*@.{8}).*/, "$1");

/** Spells out the characters that would hide or reorder a tenant's text. */
export const visible = (text = ""): string =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export interface Measure {
  label: string;
  field: keyof Usage & keyof Limits;
  format: (n: number) => string;
}

export const measures: Measure[] = [
  { label: "Wall clock", field: "wallClockMs", format: millis },
  { label: "Memory", field: "memoryBytes", format: bytes },
  { label: "Outbound calls", field: "outboundCalls", format: count },
  { label: "CPU", field: "cpuMs", format: millis },
  { label: "Largest body", field: "materializedBodyBytes", format: bytes },
];
