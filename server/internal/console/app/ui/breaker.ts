import { may } from "../roles.ts";
import type { Tenant } from "../types.ts";
import type { Context } from "../view.ts";
import { actionButton } from "./actions.ts";
import { type Child, h } from "./dom.ts";
import { clock } from "./format.ts";
import { traceLink } from "./table.ts";

export const hasOpenBreaker = ({ breaker }: Tenant): boolean => Boolean(breaker?.open || breaker?.openMounts?.length);

/** Stands above every page while a breaker of its tenant is open. */
export async function breakerNotice(context: Context): Promise<Child[]> {
  const tenant = await context.api.get<Tenant>("");
  if (!hasOpenBreaker(tenant)) return [];
  const { open, closeTime, breaches = [], openMounts = [] } = tenant.breaker ?? {};
  const last = breaches.at(-1);
  const mayClose = may(context.role, "operate");
  const text = h(
    "span",
    {},
    h(
      "strong",
      {},
      open ? `The breaker is open until ${clock(closeTime)}` : `The breaker of ${openMounts.join(", ")} is open`,
    ),
    ", so requests are refused. ",
    last && h("span", {}, `The last breach was ${last.limit} in ${last.service} (`, traceLink(last.traceId), "). "),
    !mayClose && "It closes by itself. Only the operator can close it sooner.",
  );
  const close = mayClose && closeButton(context, context.api.tenant);
  return [h("div", { class: "notice", role: "note", "data-tone": "error" }, text, close)];
}

export function closeButton(context: Context, tenant: string): HTMLElement {
  return actionButton(context, {
    label: "Close it now",
    target: `the breaker of ${tenant}`,
    needs: "operate",
    run: async () => {
      await context.api.write("POST", `/v1/tenants/${tenant}/breaker:reset`, {});
      return `The breaker of ${tenant} is closed.`;
    },
  });
}
