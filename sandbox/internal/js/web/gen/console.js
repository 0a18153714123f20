// Code generated from src/console.ts by go generate. DO NOT EDIT.
(function (require) {
var import_format = require("format");
var import_host = require("host");
var import_inspect = require("inspect");
var import_table = require("table");
let indent = "";
let counts;
let timers;
function print(severity, args) {
  if ((0, import_host.logsFull)()) {
    (0, import_host.log)(severity, "");
    return;
  }
  const line = args.length === 1 && typeof args[0] === "string" ? args[0] : (0, import_format.format)(...args);
  (0, import_host.log)(severity, indent ? indent + line.replaceAll("\n", `
${indent}`) : line);
}
function group(...label) {
  if (label.length > 0) print("info", label);
  indent += "  ";
}
function timeLog(label = "default", ...rest) {
  const start = timers?.get(label);
  if (start === void 0) print("warn", [`No such label '${label}' for console.timeLog()`]);
  else print("info", ["%s: %sms", label, Number(((0, import_host.elapsed)() - start).toFixed(3)), ...rest]);
}
const console = {
  log: (...args) => print("info", args),
  info: (...args) => print("info", args),
  debug: (...args) => print("debug", args),
  warn: (...args) => print("warn", args),
  error: (...args) => print("error", args),
  trace: (...args) => print("debug", [`Trace${args.length ? `: ${(0, import_format.format)(...args)}` : ""}${(0, import_host.callStack)()}`]),
  dir: (value, options) => print("info", [(0, import_inspect.inspect)(value, options)]),
  table(data, columns) {
    print("info", [typeof data === "object" && data !== null ? (0, import_table.formatTable)(data, columns) : data]);
  },
  assert(condition, ...args) {
    if (!condition) print("error", [args.length > 0 ? `Assertion failed: ${(0, import_format.format)(...args)}` : "Assertion failed"]);
  },
  count(label = "default") {
    counts ??= /* @__PURE__ */ new Map();
    counts.set(label, (counts.get(label) ?? 0) + 1);
    print("info", [`${label}: ${counts.get(label)}`]);
  },
  countReset(label = "default") {
    counts?.delete(label);
  },
  group,
  groupCollapsed: group,
  groupEnd() {
    indent = indent.slice(2);
  },
  time(label = "default") {
    timers ??= /* @__PURE__ */ new Map();
    if (!timers.has(label)) timers.set(label, (0, import_host.elapsed)());
  },
  timeLog,
  timeEnd(label = "default") {
    timeLog(label);
    timers?.delete(label);
  }
};
return ({
  console
});
})
