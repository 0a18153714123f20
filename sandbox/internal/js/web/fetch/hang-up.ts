// What a handler sees of a caller who has gone.

import { DOMException } from "../base/dom-exception";
import type { Handle } from "../base/host";
import { whenHungUp } from "../base/invocation";
import { AbortController, type AbortSignal } from "../dom/abort";

export function hangUpReason(): DOMException {
  return new DOMException("The caller has hung up", "AbortError");
}

export function hangUpSignal(request: Handle): AbortSignal {
  const controller = new AbortController();
  whenHungUp(() => controller.abort(hangUpReason()), request);
  return controller.signal;
}
