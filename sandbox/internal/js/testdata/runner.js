// Runs a program of programs.js, and gives what it logged. Both engines run this file.

function describe(value, depth = 2) {
  if (typeof value === "function") return "function";
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Error) return value.name;
  if (depth === 0) return "object";
  const members = Object.entries(Object.getOwnPropertyDescriptors(value));
  return `{${members.map(([key, { value: item }]) => `${key}:${describe(item, depth - 1)}`)}}`;
}

export async function run(program) {
  const lines = [];
  const spies = new WeakSet();
  function log(value) {
    lines.push(spies.has(value) ? "spy" : describe(value));
    return value;
  }
  function f(...args) {
    log(`f of ${this === o ? "o" : typeof this} with ${args.length}`);
    return args[0];
  }
  const o = { p: 1, q: null, f, o: { p: "inner", f } };
  const spy = new Proxy({ p: 2, f, o }, new Proxy({}, { get: (_, trap) => spyOn(trap) }));
  spies.add(spy);
  function spyOn(trap) {
    if (!["get", "set", "deleteProperty"].includes(trap)) return undefined;
    return (target, key, ...rest) => {
      if (typeof key === "string" && key in { p: 1, q: 1, f: 1, o: 1, none: 1 } && key.length < 5)
        log(`${trap} ${key}`);
      return Reflect[trap](target, key, ...rest);
    };
  }
  class Base {
    constructor(...args) {
      log(`${typeof new.target} with ${args.length}`);
    }
    f(value) {
      return value;
    }
  }
  /** An iterator that logs how it is used. */
  function watched() {
    let count = 0;
    return {
      [Symbol.iterator]() {
        return this;
      },
      next: () => ({ value: log(`item ${count}`), done: count++ >= 2 }),
      return: () => ({ value: log("closed"), done: true }),
    };
  }
  function drive(generator, steps) {
    for (const step of steps) {
      try {
        log(generator[step](step));
      } catch (error) {
        log(error);
      }
    }
  }
  async function driveAsync(generator, steps) {
    for (const step of steps) await generator[step](step).then(log, log);
  }
  const tag = (_, value) => value;
  const later = async (value) => [value];
  const failure = () => Promise.reject(new EvalError());
  await program({ log, o, spy, tag, later, failure, watched, drive, driveAsync, Base }).then(log, log);
  return lines;
}
