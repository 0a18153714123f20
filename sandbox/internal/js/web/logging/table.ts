// The layout of console.table.
import { inspect } from "./inspect";

const MAX_ROWS = 1000;

export function formatTable(data: object, only?: string[]): string {
  const entries = (data instanceof Map || data instanceof Set ? [...data.entries()] : Object.entries(data)).slice(
    0,
    MAX_ROWS,
  );
  const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
  const cell = (value: unknown) => inspect(value, { depth: 0, breakLength: Number.POSITIVE_INFINITY });
  const columns = only ?? [...new Set(entries.flatMap(([, row]) => (isRecord(row) ? Object.keys(row) : [])))];
  const hasValues = entries.some(([, row]) => !isRecord(row));

  const head = ["(index)", ...columns, ...(hasValues ? ["Values"] : [])];
  const rows = entries.map(([key, row]) => [
    String(key),
    ...columns.map((column) => (isRecord(row) && Object.hasOwn(row, column) ? cell(row[column]) : "")),
    ...(hasValues ? [isRecord(row) ? "" : cell(row)] : []),
  ]);
  const widths = head.map((title, i) => Math.max(title.length, ...rows.map((row) => row[i].length)));
  const line = (row: string[]) => `│ ${row.map((text, i) => text.padEnd(widths[i])).join(" │ ")} │`;
  const rule = ([left, middle, right]: string) => left + widths.map((w) => "─".repeat(w + 2)).join(middle) + right;
  return [rule("┌┬┐"), line(head), rule("├┼┤"), ...rows.map(line), rule("└┴┘")].join("\n");
}
