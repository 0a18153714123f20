// Code generated from src/weak-ref.ts by go generate. DO NOT EDIT.
(function (require) {
class WeakRef {
  #target;
  constructor(target) {
    const isUnregisteredSymbol = typeof target === "symbol" && Symbol.keyFor(target) === void 0;
    if (Object(target) !== target && !isUnregisteredSymbol) throw new TypeError("A WeakRef's target must be an object");
    this.#target = target;
  }
  deref() {
    return this.#target;
  }
  get [Symbol.toStringTag]() {
    return "WeakRef";
  }
}
return ({
  WeakRef
});
})
