// What Paddock knows of an error that it made. It is a private field, so the guest can neither see
// nor copy it, and it lasts only as long as the error.
import { Adoptable } from "./adoption";
import type { Handle } from "./host";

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

export const originOf = Explained.originOf;

export function setOrigin(error: object, origin: Handle): void {
  new Explained(error, origin);
}
