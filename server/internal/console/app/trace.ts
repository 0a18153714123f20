import type { Api } from "./api.ts";
import { badge, type Child, card, field, form, h, row, table } from "./dom.ts";
import { measures, millis, shortRef, visible } from "./format.ts";
import { type Context, heading } from "./page.ts";
import { excerpt } from "./source.ts";
import type { Frame, LogRecord, Problem } from "./types.ts";

export async function trace({ api, query, reload }: Context): Promise<Child[]> {
  const id = query.id?.trim();
  const input = h("input", {
    name: "id",
    value: id,
    required: true,
    pattern: "\\s*[0-9a-fA-F]{32}\\s*",
    size: 34,
    class: "mono",
  });
  const search = form({ class: "filters" }, reload, field("Trace id", input), h("button", { name: "find" }, "Look up"));
  const help = h("p", { class: "empty card" }, "Every response has its trace id in the header X-Trace-Id.");
  return [heading("Trace", search), ...(id ? await explain(api, id) : [help])];
}

/** What `paddock explain` prints: the failure, its lines, the usage and the timeline. */
export async function explain(api: Api, traceId: string): Promise<Child[]> {
  const records = await api.logs({ traceId, pageSize: 2000 });
  if (!records.length)
    return [h("p", { class: "empty card" }, "This tenant has no record of that trace. It may have expired.")];
  const outcome = outcomeOf(records);
  const began = Math.min(...records.map(({ time, usage }) => Date.parse(time ?? "") - (usage?.wallClockMs ?? 0)));
  const timeline = records.map(({ time, severity, service, source, body }) =>
    row(
      `+${millis(Date.parse(time ?? "") - began)}`,
      badge(severity),
      service,
      source,
      h("span", { class: "text mono" }, visible(body)),
    ),
  );
  const verdict = outcome?.problem
    ? await failure(api, outcome.problem, outcome.ref)
    : card(
        "Outcome",
        h("p", { class: "verdict" }, outcome ? `The handler answered ${outcome.status}.` : "It is still running."),
      );
  return [
    h("div", { class: "grid split" }, verdict, outcome?.usage && usage(outcome)),
    card("Timeline", table(["After", "Level", "Mount", "Source", "Message"], timeline, "")),
  ];
}

/** The last closing record, unless a nested invocation failed in the same way first. */
function outcomeOf(records: LogRecord[]): LogRecord | undefined {
  let outcome: LogRecord | undefined;
  for (const record of records.filter(({ source }) => source === "invocation").reverse()) {
    const same =
      record.problem &&
      record.problem.code === outcome?.problem?.code &&
      record.problem.limit === outcome?.problem?.limit;
    if (!outcome || (same && record.parentSpanId === outcome.spanId)) outcome = record;
  }
  return outcome;
}

async function failure(api: Api, { code, detail, hint, stack = [] }: Problem, ref = ""): Promise<HTMLElement> {
  const own = stack.find((frame) => !frame.file?.includes("node_modules/")) ?? stack[0];
  return card(
    h("span", {}, badge(code, "error"), " ", shortRef(ref)),
    h("p", { class: "verdict text" }, visible(detail)),
    hint && h("p", { class: "hint" }, h("strong", {}, "Fix "), visible(hint)),
    own && (await excerpt(api, ref, own)),
    h("ol", { class: "stack mono" }, ...stack.map((frame) => h("li", {}, visible(describe(frame))))),
  );
}

function describe({ function: name, file, line, column, repeats }: Frame): string {
  const place = [file, line, column].filter(Boolean).join(":");
  return `at ${name ? `${name} (${place})` : place}${repeats ? `, ${repeats + 1} times` : ""}`;
}

function usage({ usage, limits }: LogRecord): HTMLElement {
  const meters = measures.map(({ label, field, format }) => {
    const [used, cap] = [usage?.[field] ?? 0, limits?.[field]];
    return h(
      "div",
      { class: "meter" },
      h("span", {}, label),
      h("span", {}, format(used), cap ? h("small", {}, ` of ${format(cap)}`) : undefined),
      cap
        ? h("progress", { value: used, max: cap, "aria-label": label, "data-tone": used > 0.8 * cap ? "error" : "ok" })
        : undefined,
    );
  });
  return card("Usage against the caps", ...meters);
}
