// https://webassembly.github.io/spec/js-api/#error-objects

export class CompileError extends Error {}
export class LinkError extends Error {}
export class RuntimeError extends Error {}

const CLASSES = { CompileError, LinkError, RuntimeError };
for (const [name, { prototype }] of Object.entries(CLASSES)) {
  Object.defineProperty(prototype, "name", { value: name, writable: true, configurable: true });
}

export function newError(name: keyof typeof CLASSES, message: string): Error {
  return new CLASSES[name](message);
}
