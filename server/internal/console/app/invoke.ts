import { Failure, fromBase64 } from "./api.ts";
import { badge, type Child, card, field, form, h, select, show } from "./dom.ts";
import { bytes, visible } from "./format.ts";
import { alertOf, type Context, heading } from "./page.ts";
import { explain } from "./trace.ts";
import type { Answer, Mount } from "./types.ts";

const shownBytes = 100_000;

export async function invoke({ api, query, tenant }: Context): Promise<Child[]> {
  const mounts = tenant ? await api.list<Mount>("mounts", "mounts") : [];
  const result = h("div", { class: "stacked", "aria-live": "polite" });
  const traceOf = async (traceId?: string): Promise<Child[]> => (tenant && traceId ? explain(api, traceId) : []);

  const send = async ({ method, url, headers, body }: Record<string, string>): Promise<void> => {
    show(result, h("p", { class: "empty" }, "Running…"));
    try {
      const request = { method, url, headers: parseHeaders(headers, body), text: body || undefined, raw: true };
      const answer = await api.call<Answer>("POST", "invoke", request);
      show(result, answerCard(answer), ...(await traceOf(answer.traceId)));
    } catch (error) {
      const ran = error instanceof Failure && error.problem.usage ? await traceOf(error.problem.traceId) : [];
      show(result, ...(ran.length ? ran : [alertOf(error)]));
    }
  };
  const request = form(
    { class: "card stacked" },
    send,
    h(
      "div",
      { class: "filters" },
      field("Method", select("method", ["GET", "POST", "PUT", "PATCH", "DELETE"])),
      field(
        "Path and query",
        h("input", { name: "url", value: query.url ?? mounts[0]?.path ?? "/", list: "paths", class: "mono" }),
        true,
      ),
      h("button", { class: "primary" }, "Invoke"),
      h("datalist", { id: "paths" }, ...mounts.map((mount) => h("option", { value: mount.path }))),
    ),
    h(
      "div",
      { class: "grid two" },
      field(
        "Headers, one to a line",
        h("textarea", { name: "headers", rows: 4, class: "mono", placeholder: "x-note: hello" }),
      ),
      field("Body", h("textarea", { name: "body", rows: 4, class: "mono", placeholder: '{ "id": 7 }' })),
    ),
  );
  return [heading("Invoke"), request, result];
}

function parseHeaders(text: string, body: string): Record<string, string> {
  const headers = new Headers();
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const colon = line.indexOf(":");
    if (colon < 1) throw new Failure({ code: "bad_request", detail: `"${line}" is not of the form "name: value"` });
    headers.append(line.slice(0, colon).trim(), line.slice(colon + 1));
  }
  if (!headers.has("content-type") && /^\s*[[{]/.test(body)) headers.set("content-type", "application/json");
  return Object.fromEntries(headers);
}

function answerCard({ status = 0, headers = {}, setCookies = [], data = "" }: Answer): HTMLElement {
  const body = fromBase64(data);
  const lines = [...Object.entries(headers), ...setCookies.map((cookie) => ["set-cookie", cookie])].map((line) =>
    line.join(": "),
  );
  const text = new TextDecoder().decode(body.subarray(0, shownBytes)) + (body.length > shownBytes ? "…" : "");
  return card(
    h("span", {}, badge(String(status), status < 400 ? "ok" : "warn"), ` Answer, ${bytes(body.length)}`),
    h("pre", { class: "stack" }, visible(lines.join("\n"))),
    body.length > 0 && h("pre", { class: "body" }, visible(text.replaceAll("\r\n", "\n"))),
  );
}
