// The parts of JSON.parse that json.go leaves to the guest's language.

type Reviver = (this: object, key: string, value: unknown) => unknown;

export function define(object: object, key: string, value: unknown): void {
  Reflect.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

/** https://tc39.es/ecma262/#sec-internalizejsonproperty */
export function revive(root: unknown, reviver: Reviver): unknown {
  function visit(holder: object, key: string): unknown {
    const value = Reflect.get(holder, key);
    if (typeof value === "object" && value !== null) {
      for (const member of Array.isArray(value) ? Array.from(value.keys(), String) : Object.keys(value)) {
        const revived = visit(value, member);
        if (revived === undefined) Reflect.deleteProperty(value, member);
        else define(value, member, revived);
      }
    }
    return reviver.call(holder, key, value);
  }
  return visit({ "": root }, "");
}
