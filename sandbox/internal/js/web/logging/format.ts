// The arguments of console.log as one line, as Node's util.format gives them.
import { type InspectOptions, inspect } from "./inspect";

export const format = (...args: unknown[]): string => formatWith({}, args);

export function formatWith(options: InspectOptions, args: unknown[]): string {
  let next = 0;
  const parts: string[] = [];
  if (typeof args[0] === "string" && args.length > 1 && args[0].includes("%")) {
    next = 1;
    const substitute = (specifier: string) => {
      if (specifier === "%%") return "%";
      return next < args.length ? convert(specifier, args[next++], options) : specifier;
    };
    parts.push(args[0].replace(/%[sdifjoOc%]/g, substitute));
  }
  for (; next < args.length; next++) {
    const value = args[next];
    parts.push(typeof value === "string" ? value : inspect(value, options));
  }
  return parts.join(" ");
}

function convert(specifier: string, value: unknown, options: InspectOptions): string {
  switch (specifier) {
    case "%s":
      return typeof value === "string" || hasOwnToString(value) ? String(value) : inspect(value, { depth: 0 });
    case "%d":
      return inspect(typeof value === "bigint" ? value : typeof value === "symbol" ? Number.NaN : Number(value));
    case "%i":
      return inspect(typeof value === "bigint" ? value : Number.parseInt(String(value), 10));
    case "%f":
      return inspect(Number.parseFloat(String(value)));
    case "%j":
      try {
        return String(JSON.stringify(value));
      } catch {
        return "[Circular]";
      }
    case "%c":
      return "";
    default:
      return inspect(value, specifier === "%o" ? { ...options, depth: 4 } : options);
  }
}

function hasOwnToString(value: unknown): boolean {
  if (typeof value === "function") return true;
  if (typeof value !== "object" || value === null || typeof value.toString !== "function") return false;
  return !Function.prototype.toString.call(value.toString).includes("[native code]");
}
