// https://tc39.es/ecma262/#sec-weak-ref-objects, which leaves an engine free never to clear one.
// biome-ignore lint/suspicious/noShadowRestrictedNames: this is that global
export class WeakRef<T> {
  #target: T;

  constructor(target: T) {
    const isUnregisteredSymbol = typeof target === "symbol" && Symbol.keyFor(target) === undefined;
    if (Object(target) !== target && !isUnregisteredSymbol) throw new TypeError("A WeakRef's target must be an object");
    this.#target = target;
  }

  deref(): T {
    return this.#target;
  }

  get [Symbol.toStringTag](): string {
    return "WeakRef";
  }
}
