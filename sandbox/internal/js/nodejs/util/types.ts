// https://nodejs.org/api/util.html#utiltypes
import { classOf } from "../../web/base/host";
import { isProxy } from "../core/host";
import type { Loose } from "../core/shapes";

type Test = (value: unknown) => boolean;

const isObject = (value: unknown): value is object => Object(value) === value && !isProxy(value);
const ofClass =
  (name: string): Test =>
  (value) =>
    isObject(value) && classOf(value) === name;
const tagged =
  (...tags: string[]): Test =>
  (value) =>
    isObject(value) && tags.includes((value as Loose)[Symbol.toStringTag]);

/** Tests with a method that throws for any other kind of object. */
function accepts(method: (this: Loose, ...args: Loose[]) => unknown): Test {
  return (value) => {
    try {
      method.call(value, undefined);
      return isObject(value);
    } catch {
      return false;
    }
  };
}

const typedArrayName = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag)
  ?.get as () => string | undefined;

const isAnyArrayBuffer = ofClass("ArrayBuffer");
const isShared = tagged("SharedArrayBuffer");
const isTypedArray: Test = (value) => ArrayBuffer.isView(value) && typedArrayName.call(value) !== undefined;

const boxes = {
  isNumberObject: ofClass("Number"),
  isStringObject: ofClass("String"),
  isBooleanObject: ofClass("Boolean"),
  isSymbolObject: (value: unknown) => value instanceof Symbol,
  isBigIntObject: (value: unknown) => value instanceof BigInt,
};

export const types = {
  ...boxes,
  isBoxedPrimitive: (value: unknown) => Object.values(boxes).some((test) => test(value)),
  isAnyArrayBuffer,
  isArrayBuffer: (value: unknown) => isAnyArrayBuffer(value) && !isShared(value),
  isArrayBufferView: ArrayBuffer.isView,
  isArgumentsObject: ofClass("Arguments"),
  isDataView: (value: unknown) => ArrayBuffer.isView(value) && !isTypedArray(value),
  isDate: ofClass("Date"),
  isNativeError: ofClass("Error"),
  isPromise: ofClass("Promise"),
  isRegExp: ofClass("RegExp"),
  isMap: accepts(Map.prototype.has),
  isSet: accepts(Set.prototype.has),
  isWeakMap: accepts(WeakMap.prototype.has),
  isWeakSet: accepts(WeakSet.prototype.has),
  isMapIterator: tagged("Map Iterator"),
  isSetIterator: tagged("Set Iterator"),
  isAsyncFunction: tagged("AsyncFunction", "AsyncGeneratorFunction"),
  isGeneratorFunction: tagged("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: tagged("Generator", "AsyncGenerator"),
  isModuleNamespaceObject: tagged("Module"),
  isKeyObject: tagged("KeyObject"),
  isCryptoKey: tagged("CryptoKey"),
  isProxy,
  isTypedArray,
  isSharedArrayBuffer: (value: unknown) => isAnyArrayBuffer(value) && isShared(value),
  isExternal: () => false,
};

for (const name of "Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64".split(
  " ",
)) {
  Reflect.set(
    types,
    `is${name}Array`,
    (value: unknown) => isTypedArray(value) && typedArrayName.call(value) === `${name}Array`,
  );
}
