// https://webassembly.github.io/spec/js-api/ and https://webassembly.github.io/spec/web-api/
import type { Handle } from "../base/host";
import { INTERNAL, viewOf } from "../base/idl";
import { requireWebAssembly } from "../base/invocation";
import { CompileError, LinkError, RuntimeError } from "./errors";
import { functionOver, Global, handleOf, Memory, Table } from "./externs";
import { compileModule, customSections, type Export, type Import, instantiateModule } from "./host";

type Imports = Record<string, Record<string, unknown>>;

const CLASSES = { table: Table, memory: Memory, global: Global };

let partsOf: (module: Module) => [Handle, Import[], Export[]];

class Module {
  #parts: [Handle, Import[], Export[]];

  static {
    partsOf = (module) => {
      if (!(module instanceof Module)) throw new TypeError("The module must be a WebAssembly.Module");
      return module.#parts;
    };
  }

  constructor(bytes: unknown) {
    requireWebAssembly();
    this.#parts = compileModule(viewOf(bytes, "A module's bytes"));
  }

  static imports(of: Module): object[] {
    return partsOf(of)[1].map(([module, name, kind]) => ({ module, name, kind }));
  }

  static exports(of: Module): object[] {
    return partsOf(of)[2].map(([name, kind]) => ({ name, kind }));
  }

  static customSections(of: Module, name: unknown): ArrayBuffer[] {
    return customSections(partsOf(of)[0], `${name}`).map((content) => content.buffer);
  }

  get [Symbol.toStringTag](): string {
    return "WebAssembly.Module";
  }
}

/** Finds an import's value, which is a function or an instance of one of CLASSES. */
function resolve([module, name, kind, type]: Import, imports?: Imports): unknown {
  const from = imports?.[module];
  if (Object(from) !== from) throw new TypeError(`The imports must have an object for the module "${module}"`);
  const value = from?.[name];
  if (kind === "global" && typeof value === (type === "i64" ? "bigint" : "number")) {
    return new Global({ value: type }, value);
  }
  if (kind === "function" ? typeof value === "function" : value instanceof CLASSES[kind]) return value;
  throw new LinkError(`The import "${name}" from "${module}" must be a ${kind}`);
}

class Instance {
  #exports: Record<string, unknown> = Object.create(null);

  constructor(module: Module, imports: Imports | undefined = undefined) {
    const [compiled, wanted, offered] = partsOf(module);
    const objects = new Map<Handle, unknown>();
    const given = wanted.map((entry) => {
      const value = resolve(entry, imports);
      if (typeof value === "function") return value;
      objects.set(handleOf(value as Memory), value);
      return handleOf(value as Memory);
    });
    for (const [index, handle] of instantiateModule(compiled, given).entries()) {
      const [name, kind] = offered[index];
      this.#exports[name] =
        kind === "function"
          ? functionOver(handle)
          : (objects.get(handle) ?? new CLASSES[kind](INTERNAL as never, handle));
    }
    Object.freeze(this.#exports);
  }

  get exports(): Record<string, unknown> {
    return this.#exports;
  }

  get [Symbol.toStringTag](): string {
    return "WebAssembly.Instance";
  }
}

function validate(bytes: unknown): boolean {
  try {
    return Boolean(new Module(bytes));
  } catch (error) {
    if (error instanceof CompileError) return false;
    throw error;
  }
}

async function compile(bytes: unknown): Promise<Module> {
  return new Module(bytes);
}

async function instantiate(source: unknown, imports?: Imports): Promise<object> {
  if (source instanceof Module) return new Instance(source, imports);
  const module = new Module(source);
  return { module, instance: new Instance(module, imports) };
}

interface Reply {
  ok: boolean;
  headers: { get(name: string): string | null };
  arrayBuffer(): Promise<ArrayBuffer>;
}

async function bytesOf(source: Reply | Promise<Reply>): Promise<ArrayBuffer> {
  const reply = await source;
  if (!reply?.ok || reply.headers.get("content-type")?.toLowerCase() !== "application/wasm") {
    throw new TypeError("The source must be a successful Response whose content type is application/wasm");
  }
  return reply.arrayBuffer();
}

export const WebAssembly = {
  Module,
  Instance,
  Memory,
  Global,
  Table,
  CompileError,
  LinkError,
  RuntimeError,
  validate,
  compile,
  instantiate,
  compileStreaming: async (source: Reply) => compile(await bytesOf(source)),
  instantiateStreaming: async (source: Reply, imports?: Imports) => instantiate(await bytesOf(source), imports),
  [Symbol.toStringTag]: "WebAssembly",
};
