// Code generated from src/table.ts by go generate. DO NOT EDIT.
(function (require) {
var import_inspect = require("inspect");
const MAX_ROWS = 1e3;
function formatTable(data, only) {
  const entries = (data instanceof Map || data instanceof Set ? [...data.entries()] : Object.entries(data)).slice(
    0,
    MAX_ROWS
  );
  const isRecord = (value) => typeof value === "object" && value !== null;
  const cell = (value) => (0, import_inspect.inspect)(value, { depth: 0, breakLength: Number.POSITIVE_INFINITY });
  const columns = only ?? [...new Set(entries.flatMap(([, row]) => isRecord(row) ? Object.keys(row) : []))];
  const hasValues = entries.some(([, row]) => !isRecord(row));
  const head = ["(index)", ...columns, ...hasValues ? ["Values"] : []];
  const rows = entries.map(([key, row]) => [
    String(key),
    ...columns.map((column) => isRecord(row) && Object.hasOwn(row, column) ? cell(row[column]) : ""),
    ...hasValues ? [isRecord(row) ? "" : cell(row)] : []
  ]);
  const widths = head.map((title, i) => Math.max(title.length, ...rows.map((row) => row[i].length)));
  const line = (row) => `\u2502 ${row.map((text, i) => text.padEnd(widths[i])).join(" \u2502 ")} \u2502`;
  const rule = ([left, middle, right]) => left + widths.map((w) => "\u2500".repeat(w + 2)).join(middle) + right;
  return [rule("\u250C\u252C\u2510"), line(head), rule("\u251C\u253C\u2524"), ...rows.map(line), rule("\u2514\u2534\u2518")].join("\n");
}
return ({
  formatTable
});
})
