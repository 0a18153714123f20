import type { Address } from "./address.ts";
import type { Api } from "./api.ts";
import type { Regions } from "./regions.ts";
import type { Child } from "./ui/dom.ts";

export interface Context {
  api: Api;
  role: string;
  query: Address["query"];
  regions: Regions;
}

/** Draws a page for one address. What can change while it is on show goes into regions. */
export type View = (context: Context) => Promise<Child[]>;
