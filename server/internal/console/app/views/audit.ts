import { may } from "../roles.ts";
import type { AuditEvent } from "../types.ts";
import { badge, type Child, card, field, h, heading, select } from "../ui/dom.ts";
import { filters } from "../ui/filters.ts";
import { dateTime, shortRef } from "../ui/format.ts";
import { name, pager, prose, table } from "../ui/table.ts";
import type { Context } from "../view.ts";

const [thisTenant, allTenants] = ["this tenant", "all tenants"];

export async function audit({ api, role, query, regions }: Context): Promise<Child[]> {
  const isOperator = may(role, "operate");
  const ofAll = isOperator && query.of === allTenants;
  const list = await regions.live(async () => {
    const { events = [], nextPageToken } = await api.get<{ events?: AuditEvent[]; nextPageToken?: string }>(
      ofAll ? "/v1/audit" : "audit",
      { pageToken: query.pageToken, pageSize: 50 },
    );
    const headings = ["When", ...(ofAll ? ["Tenant"] : []), "Who", "Action", "Target", "Changed"];
    const rows = events.map(({ time, tenant, actor, label, action, target, changed = [], denied }) => [
      h("time", { datetime: time, title: time }, dateTime(time)),
      ...(ofAll ? [name(tenant)] : []),
      name(label ? `${label} (${actor})` : actor),
      h("span", {}, action, denied && " ", denied && badge("denied", "error")),
      name(shortRef(target)),
      prose(changed.join(", ")),
    ]);
    return [card(undefined, table(headings, rows, "Nothing has been changed."), pager(nextPageToken, "Older events"))];
  });
  const scope = field("Events of", select("of", [thisTenant, allTenants], ofAll ? allTenants : thisTenant));
  return [heading("Audit", isOperator && filters(scope)), list];
}
