import { Api, Failure } from "./api.ts";
import { badge, button, type Child, field, form, h, select, show } from "./dom.ts";
import { invoke } from "./invoke.ts";
import { logs } from "./logs.ts";
import { mounts } from "./mounts.ts";
import { overview } from "./overview.ts";
import { alertOf, type Page } from "./page.ts";
import { trace } from "./trace.ts";
import type { Tenant } from "./types.ts";

const pages: Record<string, Page> = { overview, mounts, logs, trace, invoke };

/** Ends the calls of the page that is being left. */
let leaving = new AbortController();
let shownPage = "";

const brand = (): HTMLElement => h("span", { class: "brand" }, h("img", { src: "logo.svg", alt: "" }), "Paddock");

function signIn(error?: unknown): void {
  // The token lasts as long as the tab, and goes into no cookie and no URL.
  sessionStorage.clear();
  shownPage = "";
  const token = h("input", { name: "token", type: "password", required: true, autocomplete: "off" });
  const submit = (values: Record<string, string>): void => {
    sessionStorage.setItem("token", values.token.trim());
    render();
  };
  const help = h("p", { class: "empty" }, "The operator's token, or one from: paddock token create");
  const fields = [
    error !== undefined && alertOf(error),
    field("Token", token),
    h("button", { class: "primary" }, "Sign in"),
    help,
  ];
  show(
    document.body,
    h("main", { class: "sign-in" }, form({ class: "card stacked" }, submit, h("h1", {}, brand()), ...fields)),
  );
  token.focus();
}

async function render(): Promise<void> {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const token = sessionStorage.getItem("token");
  if (!token) return signIn();
  try {
    await renderFor(token, signal);
  } catch (error) {
    if (!signal.aborted) signIn(error);
  }
}

async function renderFor(token: string, signal: AbortSignal): Promise<void> {
  const anyTenant = new Api(token, "", signal);
  const { role = "", tenant: own } = await anyTenant.get<{ role?: string; tenant?: string }>("/v1/whoami");
  const names = own
    ? [own]
    : (await anyTenant.list<Tenant>("/v1/tenants", "tenants")).map((tenant) => tenant.name ?? "");
  const api = new Api(
    token,
    [sessionStorage.getItem("tenant"), "default"].find((name) => names.includes(name ?? "")) ?? names[0],
    signal,
  );

  const offered = Object.keys(pages).filter((name) =>
    role === "invoke" ? name === "invoke" : role !== "read" || name !== "invoke",
  );
  const [path, search] = location.hash.slice(2).split("?");
  const page = offered.includes(path) ? path : offered[0];
  const reload = (query?: Record<string, string>): void => {
    if (query)
      history.pushState(
        null,
        "",
        `#/${page}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`,
      );
    render();
  };
  let content: Child[];
  let tenant: Tenant | undefined;
  try {
    tenant = role === "invoke" ? undefined : await api.get<Tenant>("");
    content = await pages[page]({ api, role, tenant, reload, query: Object.fromEntries(new URLSearchParams(search)) });
  } catch (error) {
    if (error instanceof Failure && error.problem.code === "unauthorized") throw error;
    content = [alertOf(error)];
  }
  if (signal.aborted) return;

  const tenants = select("tenant", names, api.tenant);
  tenants.setAttribute("aria-label", "Tenant");
  tenants.addEventListener("change", () => {
    sessionStorage.setItem("tenant", tenants.value);
    reload({});
  });
  const links = offered.map((name) => h("a", { href: `#/${name}`, "aria-current": name === page && "page" }, name));
  const signOut = (): void => {
    leaving.abort();
    signIn();
  };
  const session = [
    tenant?.breaker?.open && badge("breaker open", "error"),
    tenants,
    badge(role, "plain"),
    button("Sign out", signOut),
  ];

  // Drawing again must not lose a keyboard user's place.
  const focused = page === shownPage && document.activeElement?.getAttribute("name");
  show(
    document.body,
    h("header", {}, brand(), h("nav", {}, ...links), h("div", { class: "session" }, ...session)),
    h("main", {}, ...content),
  );
  document.querySelector<HTMLElement>(focused ? `[name="${CSS.escape(focused)}"]` : "h1")?.focus();
  document.title = `${api.tenant}: ${page} · Paddock`;
  shownPage = page;
}

addEventListener("hashchange", render);
render();
