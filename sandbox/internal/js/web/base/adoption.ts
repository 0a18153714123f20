// Running a class's constructor on an object that already exists: for origin.ts, and for the stand-ins of realm/standin.go.

function adopt(object?: object): object | undefined {
  return object;
}
adopt.prototype = Object.prototype;

/** A base constructor that returns an object makes the subclass put its fields there. It adds no prototype. */
export const Adoptable = adopt as unknown as new (object?: object) => object;

/** As a constructor's argument, this says which object to adopt. */
export class Adoption<State> {
  constructor(
    readonly standIn: object,
    readonly state: State,
  ) {}
}

/** Makes the target of a constructor's stand-in look like the class, and the stand-in take its place. */
export function adoptClass(standIn: object, target: object, type: { prototype: object }): void {
  Object.defineProperties(target, Object.getOwnPropertyDescriptors(type));
  Object.defineProperty(type.prototype, "constructor", { value: standIn });
  Object.defineProperty(target, Symbol.hasInstance, { value: hasInstance });
}

/** goja's own instanceof refuses a proxy on its right. */
function hasInstance(this: { prototype: object }, value: object): boolean {
  return Object.prototype.isPrototypeOf.call(this.prototype, value);
}

export const { get, construct } = Reflect;
