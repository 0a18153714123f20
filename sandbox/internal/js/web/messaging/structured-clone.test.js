import { bytes, equal, fails, suite } from "../../testdata/harness.js";

export default suite({
  "types, cycles and shared buffers survive"() {
    const data = bytes(1, 2);
    const value = {
      set: new Set([1n]),
      views: [data, new DataView(data.buffer, 1)],
      error: new RangeError("m", { cause: 1 }),
      pattern: /a/gi,
    };
    value.map = new Map([[value, Object("s")]]);
    const copy = structuredClone(value);
    data.fill(0);
    equal([[...copy.set], `${copy.map.get(copy)}`, `${copy.pattern}`], [[1n], "s", "/a/gi"]);
    equal([copy.views[0], copy.views[0].buffer === copy.views[1].buffer], [[1, 2], true]);
    equal([copy.error instanceof RangeError, copy.error.message, copy.error.cause], [true, "m", 1]);
  },
  "a prototype does not"() {
    const copy = structuredClone(Object.assign(new (class A {})(), { a: new Array(2) }));
    equal([Object.getPrototypeOf(copy) === Object.prototype, copy.a.length, 0 in copy.a], [true, 2, false]);
    equal(Object.keys(structuredClone(JSON.parse('{"__proto__":1}'))), ["__proto__"]);
  },
  transfer() {
    const { buffer } = bytes(7);
    equal([structuredClone(buffer, { transfer: [buffer] }), buffer.byteLength], [[7], 0]);
  },
  async "what cannot be cloned"() {
    for (const value of [() => {}, Symbol(), new WeakMap(), Promise.resolve()]) {
      await fails("DataCloneError", () => structuredClone({ value }));
    }
  },
});
