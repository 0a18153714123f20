import type { Api } from "../api.ts";
import { may } from "../roles.ts";
import type { Limits, RunAnswer, Tenant } from "../types.ts";
import { unlessAllowed } from "../ui/actions.ts";
import { Caller } from "../ui/caller.ts";
import { type Child, field, form, h, heading } from "../ui/dom.ts";
import { answerCard, ownFrame, problemCard, timelineCard, usageCard } from "../ui/outcome.ts";
import { wholeTraceLink } from "../ui/table.ts";
import type { Context } from "../view.ts";

const filename = "run.ts";
/** A draft has to fit into the tab's storage. */
const mostCharacters = 1_000_000;

const example = `// A script's default export is its answer. A handler is called with the body below.
const prices: number[] = [3.5, 12, 4.25];
console.log("adding", prices.length, "prices");

export default { total: prices.reduce((sum, price) => sum + price, 0) };
`;

export async function run(context: Context): Promise<Child[]> {
  const { api, role } = context;
  const limits = may(role, "read") ? (await api.get<Tenant>("")).effectiveLimits : undefined;
  const caller = new Caller();
  const hosts = h("input", { name: "hosts", placeholder: "api.example.com", disabled: !may(role, "manage") });
  const request = form(
    { class: "card" },
    (values) => caller.call(values, () => send(api, values, limits)),
    editor(),
    h(
      "div",
      { class: "filters" },
      field("Body, for a handler", h("input", { name: "body", class: "mono", placeholder: '{ "id": 7 }' }), true),
      field("Hosts that fetch may call", hosts, true),
      h("button", { class: "primary" }, "Run"),
    ),
  );
  request.addEventListener("keydown", ({ key, ctrlKey, metaKey, repeat }) => {
    if (key === "Enter" && (ctrlKey || metaKey) && !repeat) request.requestSubmit();
  });
  const help = h("p", { class: "quiet" }, "TypeScript or JavaScript, under the tenant's limits. Ctrl+Enter runs it.");
  return [
    heading("Run", help),
    unlessAllowed(context, "manage", "give the code hosts to call"),
    request,
    caller.element,
  ];
}

/** The draft is kept in the tab and not in the address, so that no link can put code under someone's Run button. */
function editor(): HTMLElement {
  const draft = sessionStorage.getItem("draft") ?? example;
  const attributes = { name: "source", "aria-label": "Code", required: true, maxlength: mostCharacters };
  const source = h("textarea", { ...attributes, wrap: "off", spellcheck: "false", autocapitalize: "off" }, draft);
  const numbers = h("pre", { "aria-hidden": "true" });
  const renumber = (): void => {
    const lines = source.value.split("\n");
    numbers.textContent = lines.map((_, i) => i + 1).join("\n");
  };
  source.addEventListener("input", () => {
    renumber();
    sessionStorage.setItem("draft", source.value);
  });
  source.addEventListener("scroll", () => numbers.scrollTo(0, source.scrollTop));
  renumber();
  return h("div", { class: "editor" }, numbers, source);
}

async function send(api: Api, values: Record<string, string>, limits?: Limits): Promise<Child[]> {
  const { source, body, hosts = "" } = values;
  const allowed = hosts.split(/[\s,]+/).filter(Boolean);
  const answer = await api.write<RunAnswer>("POST", "run", {
    source,
    filename,
    raw: true,
    text: body || undefined,
    headers: /^\s*[[{]/.test(body) ? { "content-type": "application/json" } : undefined,
    grants: allowed.length ? { fetch: { httpOut: { hosts: allowed } } } : undefined,
  });
  const { problem, usage, traceId, logs = [] } = answer;
  const isInSource = problem && ownFrame(problem)?.file === filename;
  const outcome = problem ? problemCard(problem, "", isInSource ? source : undefined) : answerCard(answer);
  return [
    wholeTraceLink(traceId),
    h("div", { class: "grid split" }, outcome, usage && usageCard(usage, limits)),
    timelineCard(logs),
  ];
}
