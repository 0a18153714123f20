import { equal, fails, sleep, suite } from "../../testdata/harness.js";

export default suite({
  listeners() {
    const target = new EventTarget();
    const controller = new AbortController();
    const seen = [];
    const twice = (event) => seen.push(event.detail);
    target.addEventListener("a", twice);
    target.addEventListener("a", twice);
    target.addEventListener("a", { handleEvent: () => seen.push("once") }, { once: true });
    target.addEventListener("a", () => seen.push("signal"), { signal: controller.signal });
    target.dispatchEvent(new CustomEvent("a", { detail: 1 }));
    controller.abort();
    target.dispatchEvent(new CustomEvent("a", { detail: 2 }));
    target.removeEventListener("a", twice);
    target.dispatchEvent(new Event("a"));
    equal(seen, [1, "once", "signal", 2]);
  },
  "a listener that is gone can be added again"() {
    const target = new EventTarget();
    const seen = [];
    const note = (event) => seen.push(event.type);
    target.addEventListener("kept", note);
    for (let i = 0; i < 2; i++) {
      target.addEventListener("once", note, { once: true });
      target.dispatchEvent(new Event("once"));
    }
    target.addEventListener("kept", note);
    target.dispatchEvent(new Event("kept"));
    equal(seen, ["once", "once", "kept"]);
  },
  "cancelling and stopping"() {
    const target = new EventTarget();
    const event = new Event("a", { cancelable: true });
    let reached = false;
    target.addEventListener("a", (e) => [e.preventDefault(), e.stopImmediatePropagation()]);
    target.addEventListener("a", () => (reached = true));
    equal(
      [target.dispatchEvent(event), reached, event.target === target, event.currentTarget],
      [false, false, true, null],
    );
  },
  async signals() {
    const controller = new AbortController();
    const any = AbortSignal.any([new AbortController().signal, controller.signal]);
    const seen = [];
    any.onabort = (event) => seen.push(event.type);
    controller.abort("why");
    controller.abort("again");
    equal([any.reason, seen], ["why", ["abort"]]);
    const timeout = AbortSignal.timeout(1);
    await sleep(20);
    await fails("TimeoutError", () => timeout.throwIfAborted());
    await fails("TypeError", () => new AbortSignal());
  },
  DOMException() {
    const error = new DOMException("m", "AbortError");
    equal([error instanceof Error, `${error}`, error.code, DOMException.ABORT_ERR], [true, "AbortError: m", 20, 20]);
    equal(
      [DOMException.URL_MISMATCH_ERR, DOMException.INUSE_ATTRIBUTE_ERR, new DOMException().name],
      [21, 10, "Error"],
    );
  },
  async "the order of tasks"() {
    const seen = [];
    setTimeout((word) => seen.push(word), 20, "late");
    clearTimeout(setTimeout(() => seen.push("never")));
    setTimeout(() => queueMicrotask(() => seen.push("between")));
    setTimeout(() => seen.push("second"));
    Promise.resolve().then(() => seen.push("promise"));
    await sleep(40);
    equal(seen, ["promise", "between", "second", "late"]);
  },
});
