import { type Api, Failure } from "./api.ts";
import { badge, type Child, h } from "./dom.ts";
import { visible } from "./format.ts";
import type { Tenant } from "./types.ts";

export interface Context {
  api: Api;
  role: string;
  /** Undefined for a token that may only invoke. */
  tenant: Tenant | undefined;
  query: Record<string, string>;
  /** Draws the page again, with another query if one is given. */
  reload: (query?: Record<string, string>) => void;
}

export type Page = (context: Context) => Promise<Child[]>;

export function heading(title: string, ...tools: Child[]): HTMLElement {
  return h("div", { class: "heading" }, h("h1", { tabindex: -1 }, title), ...tools);
}

export function alertOf(error: unknown): HTMLElement {
  const { code, detail, hint } =
    error instanceof Failure ? error.problem : { code: "error", detail: String(error), hint: "" };
  return h(
    "div",
    { class: "alert", role: "alert" },
    badge(code, "error"),
    h("span", {}, visible(detail), " ", visible(hint)),
  );
}
