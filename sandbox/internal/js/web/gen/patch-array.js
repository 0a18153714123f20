// Code generated from src/patch-array.ts by go generate. DO NOT EDIT.
(function (require) {
async function fromAsync(source, map, thisArg) {
  if (map !== void 0 && typeof map !== "function") throw new TypeError("Array.fromAsync: the mapper is no function");
  const isIterable = (source[Symbol.asyncIterator] ?? source[Symbol.iterator]) !== void 0;
  const items = typeof this === "function" ? Reflect.construct(this, []) : [];
  let index = 0;
  for await (const item of isIterable ? source : Array.from(source)) {
    items[index] = map ? await map.call(thisArg, item, index) : item;
    index++;
  }
  items.length = index;
  return items;
}
Object.defineProperty(Array, "fromAsync", { value: fromAsync, writable: true, configurable: true });
return ({});
})
