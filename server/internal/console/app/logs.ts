import { badge, button, type Child, field, form, h, row, select, show, traceLink } from "./dom.ts";
import { clock, visible } from "./format.ts";
import { alertOf, type Context, heading } from "./page.ts";
import type { LogRecord, Mount } from "./types.ts";

const keptRows = 500;

export async function logs({ api, query, reload }: Context): Promise<Child[]> {
  const mounts = (await api.list<Mount>("mounts", "mounts")).map((mount) => mount.name ?? "");
  const { service, severity, source, code, q, traceId } = query;
  const rows = h("tbody");
  const status = h("span", { role: "status" }, badge("connecting", "plain"));
  const trouble = h("div");
  let held: LogRecord[] = [];
  let paused = false;

  const draw = (): void => {
    rows.prepend(...held.reverse().map(recordRow));
    held = [];
    while (rows.children.length > keptRows) rows.lastChild?.remove();
  };
  const pause = button("Pause", () => {
    paused = !paused;
    pause.textContent = paused ? "Resume" : "Pause";
    if (!paused) draw();
  });
  const follow = async (): Promise<void> => {
    for await (const records of api.tail({ service, severity, source, code, q, traceId, backlog: 100 })) {
      show(status, badge("live", "ok"));
      held = [...held, ...records].slice(-keptRows);
      if (!paused) draw();
    }
  };
  follow()
    .catch((error) => show(trouble, alertOf(error)))
    .then(() =>
      show(
        status,
        badge("disconnected", "error"),
        " ",
        button("Reconnect", () => reload()),
      ),
    );

  const filters = form(
    { class: "filters" },
    reload,
    field("Mount", select("service", ["", ...mounts], service)),
    field("At least", select("severity", ["", "info", "warn", "error"], severity)),
    field("Source", select("source", ["", "console", "outbound", "limit", "hint", "invocation"], source)),
    field("Failure code", h("input", { name: "code", value: code })),
    field("Trace id", h("input", { name: "traceId", value: traceId })),
    field("Contains", h("input", { name: "q", type: "search", value: q }), true),
    h("button", { name: "apply", class: "primary" }, "Apply"),
  );
  const headings = ["Time", "Level", "Mount", "Message", "Trace"].map((text) => h("th", { scope: "col" }, text));
  return [
    heading("Logs", h("div", { class: "filters" }, status, pause)),
    filters,
    trouble,
    h("section", { class: "card" }, h("table", { class: "log" }, h("thead", {}, h("tr", {}, ...headings)), rows)),
  ];
}

function recordRow({ time, severity, service, body, traceId }: LogRecord): HTMLElement {
  return row(
    clock(time),
    badge(severity),
    service,
    h("span", { class: "text mono" }, visible(body)),
    traceLink(traceId),
  );
}
