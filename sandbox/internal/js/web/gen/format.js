// Code generated from src/format.ts by go generate. DO NOT EDIT.
(function (require) {
var import_inspect = require("inspect");
function format(...args) {
  let next = 0;
  const parts = [];
  if (typeof args[0] === "string" && args.length > 1 && args[0].includes("%")) {
    next = 1;
    const substitute = (specifier) => {
      if (specifier === "%%") return "%";
      return next < args.length ? convert(specifier, args[next++]) : specifier;
    };
    parts.push(args[0].replace(/%[sdifjoOc%]/g, substitute));
  }
  for (; next < args.length; next++) {
    const value = args[next];
    parts.push(typeof value === "string" ? value : (0, import_inspect.inspect)(value));
  }
  return parts.join(" ");
}
function convert(specifier, value) {
  switch (specifier) {
    case "%s":
      return typeof value === "string" || hasOwnToString(value) ? String(value) : (0, import_inspect.inspect)(value, { depth: 0 });
    case "%d":
      return (0, import_inspect.inspect)(typeof value === "bigint" ? value : typeof value === "symbol" ? Number.NaN : Number(value));
    case "%i":
      return (0, import_inspect.inspect)(typeof value === "bigint" ? value : Number.parseInt(String(value), 10));
    case "%f":
      return (0, import_inspect.inspect)(Number.parseFloat(String(value)));
    case "%j":
      try {
        return String(JSON.stringify(value));
      } catch {
        return "[Circular]";
      }
    case "%c":
      return "";
    default:
      return (0, import_inspect.inspect)(value, { depth: specifier === "%o" ? 4 : 2 });
  }
}
function hasOwnToString(value) {
  if (typeof value === "function") return true;
  if (typeof value !== "object" || value === null || typeof value.toString !== "function") return false;
  return !Function.prototype.toString.call(value.toString).includes("[native code]");
}
return ({
  format
});
})
