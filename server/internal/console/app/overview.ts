import { chart, type Series } from "./chart.ts";
import { badge, button, type Child, card, field, h, row, select, table, traceLink } from "./dom.ts";
import { clock, count, measures, millis, visible } from "./format.ts";
import { alertOf, type Context, heading } from "./page.ts";
import type { Bucket, Mount, Stats } from "./types.ts";

const spans: Record<string, number> = { "15 minutes": 900, "1 hour": 3600, "24 hours": 86400, "7 days": 604800 };
const codeTones: Record<string, string> = {
  limit_exceeded: "error",
  contract_violation: "warn",
  capability_denied: "violet",
};

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
const failuresOf = (bucket: Bucket): number => sum(Object.values(bucket.failures ?? {}));

export async function overview(context: Context): Promise<Child[]> {
  const { api, query, tenant, reload } = context;
  const span = query.span in spans ? query.span : "1 hour";
  const filter = { service: query.service, since: new Date(Date.now() - spans[span] * 1000).toISOString() };
  const [{ buckets = [] }, mounts, failed] = await Promise.all([
    api.get<Stats>("stats", filter),
    api.list<Mount>("mounts", "mounts"),
    api.logs({ ...filter, source: "invocation", severity: "error", pageSize: 6 }),
  ]);
  const limits = (mounts.find((mount) => mount.name === query.service) ?? tenant)?.effectiveLimits;
  const times = buckets.map((bucket) => bucket.startTime ?? "");
  const series = (name: string, tone: string, value: (bucket: Bucket) => number | undefined): Series => ({
    name,
    tone,
    values: buckets.map((bucket) => value(bucket) ?? 0),
  });
  const codes = [...new Set(buckets.flatMap((bucket) => Object.keys(bucket.failures ?? {})))].sort();
  const requests = sum(buckets.map((bucket) => bucket.requests ?? 0));
  const failures = sum(buckets.map(failuresOf));

  const filters = h(
    "form",
    { class: "filters" },
    field("Mount", select("service", ["", ...mounts.map((mount) => mount.name ?? "")], query.service)),
    field("Last", select("span", Object.keys(spans), span)),
    button("Refresh", () => reload(), { name: "refresh" }),
  );
  filters.addEventListener("change", () => reload(Object.fromEntries(new FormData(filters)) as Record<string, string>));

  const answered = series("answered", "ok", (bucket) => (bucket.requests ?? 0) - failuresOf(bucket));
  const byCode = codes.map((code) => series(code, codeTones[code] ?? "blue", (bucket) => bucket.failures?.[code]));
  const usage = measures.slice(0, 3).map(({ label, field, format }) => {
    const peaks = series("peak", "blue", (bucket) => bucket.peak?.[field]);
    return card(label, chart({ label, times, format, series: [peaks], cap: limits?.[field] }));
  });
  const latest = failed.reverse().map(({ time, service, problem, traceId }) => {
    const detail = h("span", { class: "text" }, visible(problem?.detail));
    return row(
      clock(time),
      service,
      badge(problem?.code, codeTones[problem?.code ?? ""] ?? "blue"),
      detail,
      traceLink(traceId),
    );
  });
  return [
    heading("Overview", filters),
    h(
      "div",
      { class: "grid four" },
      tile("Requests", count(requests)),
      tile("Failed", count(failures), requests > 0 && h("small", {}, `${count((100 * failures) / requests)}%`)),
      tile(
        "Mean wall clock",
        requests ? millis(sum(buckets.map((bucket) => bucket.totalWallClockMs ?? 0)) / requests) : "–",
      ),
      breaker(context),
    ),
    h(
      "div",
      { class: "grid two" },
      card(
        "Requests",
        chart({ label: "Requests", times, format: count, series: [answered, series("failed", "error", failuresOf)] }),
      ),
      card("Failures by code", chart({ label: "Failures", times, format: count, series: byCode })),
    ),
    h("div", { class: "grid three" }, ...usage),
    card(
      "Latest failures",
      table(["Time", "Mount", "Code", "Detail", "Trace"], latest, "Nothing has failed in this time."),
    ),
  ];
}

function tile(label: string, ...value: Child[]): HTMLElement {
  return card(label, h("p", { class: "figure" }, ...value));
}

function breaker({ api, tenant, role, reload }: Context): HTMLElement {
  const { open, closeTime, breaches = [] } = tenant?.breaker ?? {};
  if (!open) return tile("Breaker", h("span", { class: "key", "data-tone": "ok" }, "Closed"));
  const element = tile(
    "Breaker",
    h("span", { class: "key", "data-tone": "error" }, "Open"),
    h("small", {}, `until ${clock(closeTime)}`),
  );
  const last = breaches.at(-1);
  if (last) element.append(h("p", {}, `${last.limit} in ${last.service} `, traceLink(last.traceId)));
  const close = (): Promise<void> =>
    api.call("POST", "breaker:reset", {}).then(
      () => reload(),
      (error) => element.append(alertOf(error)),
    );
  if (role !== "read") element.append(button("Close it now", close));
  return element;
}
