import { addressWith, type Query } from "../address.ts";
import { type Api, isOutage, type LogPage } from "../api.ts";
import { inPlace, pause } from "../regions.ts";
import type { LogRecord } from "../types.ts";
import { badge, button, type Child, field, h, heading, link, select, show } from "../ui/dom.ts";
import { filters, mountField, unlessMounted } from "../ui/filters.ts";
import { clock, count, dateTime } from "../ui/format.ts";
import { alertOf, empty, notice } from "../ui/notices.ts";
import { keepingFocus } from "../ui/redraw.ts";
import { message, name, pager, row, table, tableAround, traceLink } from "../ui/table.ts";
import type { Context } from "../view.ts";
import { wholeTraceId } from "./trace.ts";

const shownRecords = 200;
const headings = ["Time", "Level", "Mount", "Message", "Trace"];
const sources = ["", "console", "outbound", "limit", "hint", "canary", "invocation"];

export async function logs({ api, query }: Context): Promise<Child[]> {
  const { service, severity, source, code, q, until, pageToken } = query;
  const mounts = await api.mounts();
  const status = h("div", { class: "tools" });
  const records = async (): Promise<Child[]> => {
    const traceId = query.traceId && (await wholeTraceId(api, query.traceId));
    const filter = { service, severity, source, code: code?.trim(), q, traceId };
    if (until) return past(await api.get("logs", { ...filter, until, pageToken, pageSize: shownRecords }), until);
    // This finds nothing, but refuses a bad filter by its field, which a tail's error does not name.
    await api.logs({ ...filter, since: new Date().toISOString() });
    return live(api, filter, status);
  };
  const form = filters(
    mountField(mounts, service),
    field("At least", select("severity", ["", "info", "warn", "error"], severity)),
    field("Source", select("source", sources, source)),
    field("Failure code", h("input", { name: "code", value: code, size: 14, maxlength: 64 })),
    field("Trace id", h("input", { name: "traceId", value: query.traceId, size: 14 })),
    field("Contains", h("input", { name: "q", type: "search", value: q, maxlength: 1024 }), true),
    h("button", { class: "primary" }, "Apply"),
  );
  return [heading("Logs", status), form, unlessMounted(mounts, service), ...(await records().catch(inPlace))];
}

function cellsOf({ time, severity, service, body, traceId }: LogRecord): Child[] {
  const when = h("time", { datetime: time, title: dateTime(time) }, clock(time));
  return [when, badge(severity), name(service), message(body), traceLink(traceId)];
}

function past({ records = [], nextPageToken }: LogPage, until: string): Child[] {
  const newest = link("Back to the live log", addressWith({ until: undefined, pageToken: undefined }));
  const list = table(headings, records.toReversed().map(cellsOf), "No older record matches.");
  return [
    notice(`These records are from before ${dateTime(until)}.`, newest),
    h("section", { class: "card log" }, list, pager(nextPageToken, "Older records")),
  ];
}

function live(api: Api, filter: Query, status: HTMLElement): Child[] {
  const body = h("tbody");
  const [state, trouble, footer] = [h("span"), h("div"), h("div")];
  let kept: { record: LogRecord; element: HTMLElement }[] = [];
  let isPaused = false;

  const draw = (): void => {
    if (isPaused) return;
    // Rows that stay are not touched, so that their text can be selected while more arrive.
    const elements = new Set<Element>(kept.map(({ element }) => element));
    for (const old of [...body.children]) if (!elements.has(old)) old.remove();
    body.prepend(...[...elements].filter((element) => !element.parentNode).reverse());
    show(footer, footerOf(kept.map(({ record }) => record)));
  };
  const take = (records: LogRecord[]): void => {
    const added = records.slice(-shownRecords).map((record) => ({ record, element: row(headings, cellsOf(record)) }));
    kept = [...kept, ...added].slice(-shownRecords);
    keepingFocus(draw);
  };
  const follow = async (): Promise<void> => {
    // Each connection starts with a backlog of its own.
    kept = [];
    for await (const records of api.tail({ ...filter, backlog: shownRecords })) {
      show(state, badge("live", "ok"));
      show(trouble);
      take(records);
    }
  };
  const keepFollowing = async (): Promise<void> => {
    while (!api.signal.aborted) {
      await follow().catch((error) => isOutage(error) || show(trouble, alertOf(error)));
      show(state, badge("reconnecting", "warn"));
      await pause();
    }
  };
  const toggle = button("Pause", () => {
    isPaused = !isPaused;
    toggle.textContent = isPaused ? "Resume" : "Pause";
    draw();
  });
  show(status, state, toggle);
  keepFollowing();
  return [trouble, h("section", { class: "card log" }, tableAround(headings, body), footer)];
}

function footerOf(records: LogRecord[]): Child {
  if (!records.length) return empty("No record matches. New ones will appear here as they are written.");
  if (records.length < shownRecords) return undefined;
  const older = link("Older records", addressWith({ until: records[0].time }));
  return h("p", { class: "pager" }, h("span", {}, `These are the newest ${count(shownRecords)} records.`), older);
}
