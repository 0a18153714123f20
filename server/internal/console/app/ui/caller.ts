import { uncertain } from "./actions.ts";
import { type Child, h, show } from "./dom.ts";
import { alertOf, empty } from "./notices.ts";

/** Shows the result of the latest call of a form. A request that is on its way already is not sent again. */
export class Caller {
  readonly element = h("div", { class: "stacked result", "aria-live": "polite" });
  private readonly pending = new Set<string>();
  private latest = "";

  async call(request: object, send: () => Promise<Child[]>): Promise<void> {
    const key = JSON.stringify(request);
    this.latest = key;
    show(this.element, empty("Running…"));
    if (this.pending.has(key)) return;
    this.pending.add(key);
    const result = await send().catch((error) => [alertOf(uncertain(error))]);
    this.pending.delete(key);
    if (this.latest === key) show(this.element, ...result);
  }
}
