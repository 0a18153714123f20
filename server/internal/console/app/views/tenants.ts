import { addressOf } from "../address.ts";
import type { Resource, Tenant } from "../types.ts";
import { closeButton, hasOpenBreaker } from "../ui/breaker.ts";
import { badge, type Child, card, h, heading, meter } from "../ui/dom.ts";
import { bytes, clock, count, sum } from "../ui/format.ts";
import { keyed } from "../ui/redraw.ts";
import { name, paged, table, tools } from "../ui/table.ts";
import type { Context } from "../view.ts";

const labels: Record<string, string> = {
  workers: "Workers",
  memory: "Memory",
  cores: "Cores",
  buffers: "Buffers for bodies",
  log_queue: "Log queue",
  log_tails: "Log tails",
  job_attempts: "Attempts of jobs",
};

/** Those that have a column in the list of tenants. */
const columns = ["workers", "memory", "cores"];

const formatOf = ({ unit }: Resource): ((n: number) => string) => (unit === "bytes" ? bytes : count);

export async function tenants(context: Context): Promise<Child[]> {
  const { api, regions } = context;
  const content = await regions.live(async () => {
    const [all, { resources = [] }] = await Promise.all([
      api.list<Tenant>("/v1/tenants", "tenants"),
      api.get<{ resources?: Resource[] }>("/v1/resources"),
    ]);
    const share = ({ name = "" }: Tenant): number =>
      sum(resources.map((resource) => heldBy(resource, name) / (resource.capacity || 1)));
    all.sort((a, b) => Number(hasOpenBreaker(b)) - Number(hasOpenBreaker(a)) || share(b) - share(a));
    return [
      card("Who holds this node", h("div", { class: "grid four meters" }, ...resources.map(holders))),
      tenantList(context, all, resources),
    ];
  });
  return [heading("Tenants"), content];
}

/** A tenant may be named "constructor", which every object seems to have. */
function heldBy({ held = {} }: Resource, tenant: string): number {
  return Object.hasOwn(held, tenant) ? held[tenant] : 0;
}

function holders(resource: Resource): HTMLElement {
  const { name = "", used = 0, capacity, held = {}, refusals } = resource;
  const format = formatOf(resource);
  const [most] = Object.entries(held).sort(([, a], [, b]) => b - a);
  const element = meter(labels[name] ?? name, used, capacity, format);
  element.append(h("small", {}, most ? `${most[0]} holds most: ${format(most[1])}` : "Nobody holds any"));
  if (refusals) element.append(badge(`${count(refusals)} refused`, "warn"));
  return element;
}

function tenantList(context: Context, all: Tenant[], resources: Resource[]): HTMLElement {
  const listed = resources.filter(({ name = "" }) => columns.includes(name));
  const [shown, links] = paged(all, 50);
  const rows = shown.map((tenant) => {
    const { name: tenantName = "", quotaUsage } = tenant;
    return [
      name(tenantName, addressOf("failures", { tenant: tenantName })),
      breakerBadge(tenant),
      ...listed.map((resource) => formatOf(resource)(heldBy(resource, tenantName))),
      count(quotaUsage?.jobs ?? 0),
      count(quotaUsage?.monthlyInvocations ?? 0),
      keyed(`tenant ${tenantName}`, tools(hasOpenBreaker(tenant) && closeButton(context, tenantName))),
    ];
  });
  const headings = [
    "Tenant",
    "Breaker",
    ...listed.map(({ name = "" }) => labels[name]),
    "Jobs",
    "Invocations this month",
    "",
  ];
  return card("Open breakers first, then those that hold most", table(headings, rows, ""), links);
}

function breakerBadge({ breaker = {} }: Tenant): HTMLElement {
  const { open, closeTime, openMounts = [] } = breaker;
  if (open) return badge(`open until ${clock(closeTime)}`, "error");
  if (!openMounts.length) return badge("closed", "ok");
  return h("span", {}, badge("open for", "warn"), " ", name(openMounts.join(", ")));
}
