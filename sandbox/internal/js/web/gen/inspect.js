// Code generated from src/inspect.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var import_inspect_layout = require("inspect-layout");
var import_inspect_shapes = require("inspect-shapes");
const MAX_STRING = 1e4;
const MAX_OUTPUT = 256 * 1024;
const CUSTOM = /* @__PURE__ */ Symbol.for("nodejs.util.inspect.custom");
function inspect(value, options = {}) {
  const context = {
    depth: options.depth === null ? Number.POSITIVE_INFINITY : options.depth ?? 2,
    breakLength: options.breakLength ?? 80,
    ancestors: [],
    circular: [],
    indent: 0,
    lastLevel: 0,
    budget: MAX_OUTPUT,
    show(child, indent = 2) {
      context.indent += indent;
      const text = show(context, child);
      context.indent -= indent;
      return text;
    }
  };
  return show(context, value);
}
function show(context, value) {
  if (context.budget < 0) return "...";
  if (typeof value !== "object" && typeof value !== "function" || value === null) {
    const text = showPrimitive(context, value);
    context.budget -= text.length + 2;
    return text;
  }
  context.budget -= 4;
  const custom = value[CUSTOM];
  if (typeof custom === "function" && value.constructor?.prototype !== value) {
    const depth = context.depth - context.ancestors.length;
    const shown = custom.call(value, depth, { depth, stylize: (text) => text }, inspect);
    if (typeof shown === "string") return shown.replaceAll("\n", `
${" ".repeat(context.indent)}`);
    if (shown !== value) return show(context, shown);
  }
  if (!context.ancestors.includes(value)) return showObject(context, value);
  if (!context.circular.includes(value)) context.circular.push(value);
  return `[Circular *${context.circular.indexOf(value) + 1}]`;
}
function showPrimitive(context, value) {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "string") return Object.is(value, -0) ? "-0" : String(value);
  const over = value.length - MAX_STRING;
  const text = over > 0 ? value.slice(0, MAX_STRING) : value;
  const more = over > 0 ? `... ${over} more character${over > 1 ? "s" : ""}` : "";
  if (text.length <= 16 || text.length <= context.breakLength - context.indent - 4) return (0, import_inspect_layout.quote)(text) + more;
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  return lines.map(import_inspect_layout.quote).join(` +
${" ".repeat(context.indent + 2)}`) + more;
}
function showObject(context, value) {
  const shape = (0, import_inspect_shapes.shapeOf)(value, (0, import_host.classOf)(value), context);
  const level = context.ancestors.length;
  if (shape.keys.length === 0 && !shape.items) return shape.base || `${shape.open}${shape.close}`;
  if (level > context.depth) return `[${shape.name}]`;
  context.ancestors.push(value);
  context.lastLevel = level;
  const entries = shape.items?.() ?? [];
  for (const key of shape.keys) {
    if (context.budget < 0) {
      entries.push("... more properties");
      break;
    }
    entries.push(showProperty(context, value, key));
  }
  context.ancestors.pop();
  const reference = context.circular.indexOf(value) + 1;
  const base = [reference ? `<ref *${reference}>` : "", shape.base].filter(Boolean).join(" ");
  return (0, import_inspect_layout.layOut)(context, entries, { ...shape, base }, level);
}
function showProperty(context, object, key) {
  const property = Object.getOwnPropertyDescriptor(object, key) ?? {
    value: Reflect.get(object, key),
    enumerable: true
  };
  let name = `[${String(key)}]`;
  if (typeof key === "string" && property.enumerable) {
    name = /^[a-zA-Z_]\w*$/.test(key) ? key : (0, import_inspect_layout.quote)(key.slice(0, MAX_STRING));
  }
  context.budget -= name.length;
  if (property.get) return `${name}: ${property.set ? "[Getter/Setter]" : "[Getter]"}`;
  return `${name}: ${property.set ? "[Setter]" : context.show(property.value)}`;
}
return ({
  inspect
});
})
