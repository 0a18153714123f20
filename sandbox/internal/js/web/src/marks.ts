// Marks that Paddock puts on the guest's objects. They are private fields, so the guest can neither
// see nor copy them, and they keep nothing alive.
import { Adoptable } from "./adoption";
import type { Handle } from "./host";

class Data extends Adoptable {
  #data = true;

  static has(object: object): boolean {
    return #data in object;
  }
}

class Explained extends Adoptable {
  #origin: Handle;

  constructor(error: object, origin: Handle) {
    super(error);
    this.#origin = origin;
  }

  static originOf(error: object): Handle | undefined {
    return #origin in error ? error.#origin : undefined;
  }
}

export const isData = Data.has;
export const originOf = Explained.originOf;

export function setOrigin(error: object, origin: Handle): void {
  new Explained(error, origin);
}

/** Parses a body, and marks each object in it that could pass for an envelope if it were returned. */
export function parseData(text: string): unknown {
  const root: unknown = JSON.parse(text);
  if (!['"status"', '"headers"', '"body"', '"mediaType"', "\\u00"].some((word) => text.includes(word))) return root;
  const pending = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null) continue;
    if ("status" in value || "headers" in value || "body" in value || "mediaType" in value) new Data(value);
    for (const child of Object.values(value)) {
      if (typeof child === "object") pending.push(child);
    }
  }
  return root;
}
