// The cards that tell how an invocation went.
import { fromBase64 } from "../api.ts";
import type { Answer, Frame, Limits, LogRecord, Problem, Usage } from "../types.ts";
import { badge, type Child, card, h, link, meter } from "./dom.ts";
import { bytes, measures, millis, shortened, visible } from "./format.ts";
import { excerpt } from "./source.ts";
import { codeBadge, message, name, table } from "./table.ts";

const shownCharacters = 100_000;

export const statusBadge = (status = 0): HTMLElement => badge(String(status), status < 400 ? "ok" : "warn");

export function answerCard(answer: Answer): HTMLElement {
  const { status, headers = {}, setCookies = [] } = answer;
  const lines = [...Object.entries(headers), ...setCookies.map((cookie) => ["set-cookie", cookie])];
  const body = bodyOf(answer);
  const text = shortened(new TextDecoder().decode(body), shownCharacters).replaceAll("\r\n", "\n");
  return card(
    h("span", {}, statusBadge(status), " Answer", answer.data && `, ${bytes(body.length)}`),
    h("pre", { class: "stack" }, visible(lines.map((line) => line.join(": ")).join("\n"))),
    body.length > 0 && h("pre", { class: "body" }, visible(text)),
  );
}

function bodyOf({ json, text = "", data }: Answer): Uint8Array {
  if (data) return fromBase64(data);
  return new TextEncoder().encode(json === undefined ? text : JSON.stringify(json, null, 2));
}

/** The innermost frame of the tenant's own files. */
export function ownFrame({ stack = [] }: Problem): Frame | undefined {
  return stack.find((frame) => !frame.file?.includes("node_modules/")) ?? stack[0];
}

/** The source is that of the problem's own frame. */
export function problemCard(problem: Problem, subject: string, source?: string, ...more: Child[]): HTMLElement {
  const { code, detail, hint, stack = [] } = problem;
  const frame = ownFrame(problem);
  return card(
    h("span", {}, codeBadge(code), " ", visible(subject)),
    h("p", { class: "verdict text" }, visible(detail)),
    hint && h("p", { class: "hint" }, h("strong", {}, "Fix "), ...marked(hint)),
    frame && excerpt(source, frame),
    h("ol", { class: "stack mono" }, ...stack.map((call) => h("li", {}, describeFrame(call)))),
    ...more,
  );
}

/** A hint puts code in backticks, and may name a page of the manual. */
function marked(hint: string): Child[] {
  const parts = visible(hint).split(/(`[^`]+`|(?<= )\/?docs\/[a-z-]+(?:\.md)?(?:#[\w-]+)?)/);
  return parts.map((part, i) => {
    // What the pattern matched is at the odd places.
    if (i % 2 === 0) return part;
    if (part.startsWith("`")) return h("code", {}, part.slice(1, -1));
    return link(part, part.replace(/^\/?/, "/").replace(".md", ""));
  });
}

export function describeFrame({ function: name, file, line, column, repeats }: Frame): string {
  const place = [file, line, column].filter(Boolean).join(":");
  return visible(`at ${name ? `${name} (${place})` : place}${repeats ? `, ${repeats + 1} times` : ""}`);
}

export function usageCard(usage: Usage, limits?: Limits): HTMLElement {
  const meters = measures.map(({ label, field, format }) => meter(label, usage[field] ?? 0, limits?.[field], format));
  return card(limits ? "Usage against the caps" : "Usage", ...meters);
}

export function timelineCard(records: LogRecord[], remark?: Child): HTMLElement {
  const began = Math.min(...records.map(({ time, usage }) => Date.parse(time ?? "") - (usage?.wallClockMs ?? 0)));
  const rows = records.map(({ time, severity, service, source, body }) => [
    `+${millis(Date.parse(time ?? "") - began)}`,
    badge(severity),
    name(service),
    source,
    message(body),
  ]);
  const element = card(
    "Timeline",
    remark,
    table(["After", "Level", "Mount", "Source", "Message"], rows, "Nothing was logged."),
  );
  element.classList.add("log");
  return element;
}
