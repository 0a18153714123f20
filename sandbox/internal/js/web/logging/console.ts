// https://console.spec.whatwg.org, with Node's formatting.

import { callStack, elapsed, log, logsFull, type Severity } from "../base/invocation";
import { format } from "./format";
import { type InspectOptions, inspect } from "./inspect";
import { formatTable } from "./table";

/** write is given a function for each line, so that one which nobody will see is never formatted. */
export function newConsole(write: (severity: Severity, line: () => string) => void) {
  let indent = "";
  let counts: Map<string, number> | undefined;
  let timers: Map<string, number> | undefined;

  function print(severity: Severity, args: unknown[]): void {
    write(severity, () => {
      const line = args.length === 1 && typeof args[0] === "string" ? args[0] : format(...args);
      return indent ? indent + line.replaceAll("\n", `\n${indent}`) : line;
    });
  }

  function group(...label: unknown[]): void {
    if (label.length > 0) print("info", label);
    indent += "  ";
  }

  function timeLog(label = "default", ...rest: unknown[]): void {
    const start = timers?.get(label);
    if (start === undefined) print("warn", [`No such label '${label}' for console.timeLog()`]);
    else print("info", ["%s: %sms", label, Number((elapsed() - start).toFixed(3)), ...rest]);
  }

  return {
    log: (...args: unknown[]) => print("info", args),
    info: (...args: unknown[]) => print("info", args),
    debug: (...args: unknown[]) => print("debug", args),
    warn: (...args: unknown[]) => print("warn", args),
    error: (...args: unknown[]) => print("error", args),
    trace: (...args: unknown[]) => print("debug", [`Trace${args.length ? `: ${format(...args)}` : ""}${callStack()}`]),
    dir: (value: unknown, options?: InspectOptions) => print("info", [inspect(value, options)]),
    table(data: unknown, columns?: string[]): void {
      print("info", [typeof data === "object" && data !== null ? formatTable(data, columns) : data]);
    },
    assert(condition?: unknown, ...args: unknown[]): void {
      if (!condition) print("error", [args.length > 0 ? `Assertion failed: ${format(...args)}` : "Assertion failed"]);
    },
    count(label = "default"): void {
      counts ??= new Map();
      counts.set(label, (counts.get(label) ?? 0) + 1);
      print("info", [`${label}: ${counts.get(label)}`]);
    },
    countReset(label = "default"): void {
      counts?.delete(label);
    },
    group,
    groupCollapsed: group,
    groupEnd(): void {
      indent = indent.slice(2);
    },
    time(label = "default"): void {
      timers ??= new Map();
      if (!timers.has(label)) timers.set(label, elapsed());
    },
    timeLog,
    timeEnd(label = "default"): void {
      timeLog(label);
      timers?.delete(label);
    },
  };
}

export const console = newConsole((severity, line) => log(severity, logsFull() ? "" : line()));
