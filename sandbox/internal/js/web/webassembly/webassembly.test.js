import {
  assemble,
  EXTERNREF,
  F64,
  FUNCREF,
  FUNCTION,
  GLOBAL,
  I32,
  I64,
  MEMORY,
  TABLE,
} from "../../testdata/assemble.js";
import { bytes, equal, fails, suite } from "../../testdata/harness.js";

const [UNREACHABLE, CALL, GET, GLOBAL_GET, GLOBAL_SET, LOAD8, GROW, CONST, END] = [0, 16, 32, 35, 36, 45, 64, 65, 11];
const { Module, Instance, Memory, Global, Table } = WebAssembly;
const exportsOf = (parts, env) => new Instance(new Module(assemble(parts)), { env }).exports;

/** A module whose export `f` passes its arguments to the import `f`. */
const relay = (params, results) => ({
  types: [[params, results]],
  imports: [["f", FUNCTION, 0]],
  functions: [[0, ...params.flatMap((_, index) => [GET, index]), CALL, 0]],
  exports: [["f", FUNCTION, 1]],
});

export default suite({
  async "values are converted both ways"() {
    const types = [I32, I64, F64, EXTERNREF];
    const { f } = exportsOf(relay(types, types), { f: (...all) => all });
    const object = {};
    equal(f(2 ** 32 - 1.5, 2n ** 63n, "0.5", null), [-2, -(2n ** 63n), 0.5, null]);
    equal([f(0, 0n, 0, object)[3] === object, f(Number.NaN, 0n)], [true, [0, 0n, Number.NaN, undefined]]);
    await fails("TypeError", () => f(0, 1), exportsOf(relay([], [I32, I32]), { f: () => [1] }).f);
  },

  async "an import may call back, and what it throws passes through"() {
    const { f } = exportsOf(relay([I32], [I32]), { f: (n) => (n === 0 ? 0 : n > 0 ? n + f(n - 1) : decodeURI("%")) });
    await fails("URIError", () => f(-1));
    equal(f(10), 55);
  },

  async "a buffer shares the memory, and is detached when that grows"() {
    const memory = new Memory({ initial: 1, maximum: 3 });
    const parts = {
      types: [[[I32], [I32]]],
      imports: [["memory", MEMORY, 0, 1]],
      functions: [
        [0, GET, 0, LOAD8, 0, 0],
        [0, GET, 0, GROW, 0],
      ],
      exports: [
        ["load", FUNCTION, 0],
        ["grow", FUNCTION, 1],
        ["again", MEMORY, 0],
      ],
    };
    const { load, grow, again } = exportsOf(parts, { memory });
    const first = memory.buffer;
    new Uint8Array(first)[5] = 42;
    equal([load(5), again === memory, memory.buffer === first], [42, true, true]);
    equal([grow(1), first.byteLength, memory.buffer.byteLength], [1, 0, 2 * 65536]);
    equal([memory.grow(1), grow(1), new Uint8Array(memory.buffer)[5]], [2, -1, 42]);
    new Uint8Array(memory.buffer)[2 * 65536] = 7;
    equal(load(2 * 65536), 7);
    await fails(
      "RangeError",
      () => memory.grow(1),
      () => new Memory({ initial: 2, maximum: 1 }),
    );
    await fails("RuntimeError", () => load(3 * 65536));

    const { own } = exportsOf({ memories: [[0, 0]], exports: [["own", MEMORY, 0]] });
    equal([own.buffer.byteLength, own.grow(1), exportsOf(parts, { memory: own }).load(0)], [0, 0, 0]);
  },

  async "globals are shared"() {
    const counter = new Global({ value: "i32", mutable: true }, 1);
    const parts = {
      types: [[[], []]],
      imports: [
        ["counter", GLOBAL, I32, 1],
        ["fixed", GLOBAL, I32, 0],
      ],
      functions: [[0, GLOBAL_GET, 1, GLOBAL_SET, 0]],
      globals: [[I32, 0, CONST, 9, END]],
      exports: [
        ["copy", FUNCTION, 0],
        ["nine", GLOBAL, 2],
      ],
    };
    const { copy, nine } = exportsOf(parts, { counter, fixed: -300 });
    copy();
    equal([counter.value, +nine, new Global({ value: "i64" }, -(2n ** 40n)).value], [-300, 9, -(2n ** 40n)]);
    await fails("TypeError", () => Object.assign(nine, { value: 1 }));
    await fails("LinkError", () => exportsOf(parts, { counter: nine, fixed: 0 }));
  },

  async "tables hold values, and give functions"() {
    const values = new Table({ element: "externref", initial: 1, maximum: 2 }, "a");
    equal([values.grow(1, 5), values.get(0), values.get(1), values.length], [1, "a", 5, 2]);
    await fails(
      "RangeError",
      () => values.get(2),
      () => values.grow(1),
    );

    const table = new Table({ element: "anyfunc", initial: 2 });
    const types = [
      [[], []],
      [[I32], [I32]],
    ];
    const elements = [[0, CONST, 1, END, 1, 0]];
    exportsOf({ types, imports: [["table", TABLE, FUNCREF, 0, 2]], functions: [[1, GET, 0]], elements }, { table });
    equal([table.get(0), table.get(1)(8)], [null, 8]);
    table.set(1, null);
    equal(table.get(1), null);
  },

  async "each failure has its class"() {
    const trap = { types: [[[], []]], functions: [[0, UNREACHABLE]], exports: [["f", FUNCTION, 0]] };
    await fails("RuntimeError", exportsOf(trap).f);
    await fails(
      "CompileError",
      () => WebAssembly.compile(bytes(1, 2)),
      () => new Module(assemble(trap).slice(0, -1)),
    );
    await fails("LinkError", () => exportsOf(relay([], []), { f: 1 }));
    await fails(
      "TypeError",
      () => exportsOf(relay([], [])),
      () => WebAssembly.validate("text"),
    );
    equal([WebAssembly.validate(assemble(trap)), WebAssembly.validate(bytes())], [true, false]);
  },

  async "a module says what it needs and has"() {
    const reply = new Response(assemble(relay([], [])), { headers: { "content-type": "application/wasm" } });
    const { module, instance } = await WebAssembly.instantiateStreaming(reply, { env: { f() {} } });
    equal(Module.imports(module), [{ module: "env", name: "f", kind: "function" }]);
    equal([Module.exports(module), instance.exports.f()], [[{ name: "f", kind: "function" }], undefined]);
  },
});
