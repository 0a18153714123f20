// The time-out of a socket or a request, which starts again with each sign of life.
import { clearTimeout, refTimer, setTimeout } from "../../web/base/invocation";
import type { EventEmitter } from "../core/emitter";
import { outOfRange } from "../core/errors";
import type { Listener } from "../core/shapes";

export class IdleTimer {
  #emitter: EventEmitter;
  #delay = 0;
  #id = 0;

  constructor(emitter: EventEmitter) {
    this.#emitter = emitter;
  }

  /** Is the emitter's setTimeout. A delay of 0 turns it off. */
  set(delay: number, listener?: Listener): void {
    if (!(delay >= 0)) throw outOfRange("timeout", "a number that is not negative", delay);
    this.stop();
    this.#delay = Math.min(delay, 2 ** 31 - 1);
    this.restart();
    if (listener && delay > 0) this.#emitter.once("timeout", listener);
    else if (listener) this.#emitter.removeListener("timeout", listener);
  }

  restart(): void {
    if (this.#delay === 0) return;
    clearTimeout(this.#id);
    this.#id = setTimeout(() => this.#emitter.emit("timeout"), this.#delay);
    refTimer(this.#id, false);
  }

  stop(): void {
    clearTimeout(this.#id);
    this.#delay = 0;
  }
}
