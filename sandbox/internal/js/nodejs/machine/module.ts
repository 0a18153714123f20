// https://nodejs.org/api/module.html and https://nodejs.org/api/vm.html. A bundle has no modules left to load but Node's own.
import { builtinModules, requireBuiltin } from "../../web/base/invocation";
import { refusing } from "../core/errors";

const isBuiltin = (name: string): boolean => builtinModules().includes(`${name}`.replace(/^node:/, ""));

export const getBuiltinModule = (name: string): unknown => (isBuiltin(name) ? requireBuiltin(name) : undefined);

export function newRequire(): (name: string) => unknown {
  const resolve = (name: string) => {
    requireBuiltin(name);
    return name;
  };
  return Object.assign((name: string) => requireBuiltin(name), { resolve, cache: {}, extensions: {} });
}

function Module(): void {}

export const exported = Object.defineProperty(
  Object.assign(Module, {
    Module,
    isBuiltin,
    createRequire: newRequire,
    syncBuiltinESMExports() {},
    ...refusing("module", "register registerHooks", "Modules are resolved when they are bundled."),
  }),
  "builtinModules",
  { get: () => builtinModules(), enumerable: true },
);

const REALMS_HINT = "A handler has one set of globals. Use `new Function`, or run the code on a mount of its own.";

// biome-ignore lint/security/noGlobalEval: running the guest's code in the guest is what it is for
const runInThisContext = (code: string): unknown => globalThis.eval(code);

class Script {
  #code: string;

  constructor(code: string) {
    this.#code = code;
  }

  runInThisContext(): unknown {
    return runInThisContext(this.#code);
  }
}

Object.assign(Script.prototype, refusing("vm.Script", "runInContext runInNewContext", REALMS_HINT));

export const vm = {
  Script,
  runInThisContext,
  compileFunction: (code: string, parameters: string[] = []) => new Function(...parameters, code),
  isContext: () => false,
  ...refusing("vm", "createContext runInContext runInNewContext", REALMS_HINT),
};
