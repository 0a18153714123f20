// What surrounds every page: the menu, the tenant and the token's role.
import { addressOf, go } from "./address.ts";
import { type Page, pages, titleOf } from "./pages.ts";
import { may, refusal } from "./roles.ts";
import { brand } from "./signin.ts";
import { badge, button, field, h, select } from "./ui/dom.ts";

export interface Session {
  role: string;
  /** The tenants that the token may see. */
  tenants: string[];
}

/** Without a session, as when the server has not answered yet, there is no menu. */
export function sidebar(session: Session | undefined, page: string, tenant: string, signOut: () => void): HTMLElement {
  return h(
    "header",
    {},
    brand(),
    session && tenantChoice(session, tenant),
    session && menu(session.role, page),
    h(
      "div",
      { class: "session" },
      session && badge(session.role, "plain"),
      h("a", { href: "/docs/" }, "Manual"),
      button("Sign out", signOut),
    ),
  );
}

function tenantChoice({ tenants }: Session, tenant: string): HTMLElement {
  const choice = select("tenant", tenants, tenant);
  // One tenant's filters mean nothing in another, so they are dropped.
  choice.addEventListener("change", () => go({ tenant: choice.value }));
  return field("Tenant", choice);
}

function menu(role: string, current: string): HTMLElement {
  const link = ({ name, needs, deed }: Page): HTMLElement => {
    const locked = !may(role, needs) && { class: "locked", title: refusal(role, needs, deed) };
    return h("a", { href: addressOf(name), "aria-current": name === current && "page", ...locked }, titleOf(name));
  };
  const offered = pages.filter(({ needs }) => needs !== "operate" || may(role, needs));
  const groups = [...Map.groupBy(offered, ({ group }) => group)];
  return h("nav", {}, ...groups.map(([group, members]) => h("div", {}, h("span", {}, group), ...members.map(link))));
}
