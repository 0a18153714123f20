// V8's additions to Error, which packages call without checking.
import { callStack } from "../base/invocation";

/** Reads a line of a stack as what V8 gives to Error.prepareStackTrace. */
function callSiteOf(line: string): object {
  const [, name = null, file, row, column] = /^(?:(.*?) \()?(.*):(\d+):(\d+)\)?$/.exec(line) ?? [];
  const site: Record<string, () => unknown> = {
    getFileName: () => file,
    getScriptNameOrSourceURL: () => file,
    getLineNumber: () => Number(row),
    getColumnNumber: () => Number(column),
    getFunctionName: () => name,
    toString: () => line,
  };
  for (const unknown of ["getThis", "getFunction", "getTypeName", "getMethodName", "getEvalOrigin"])
    site[unknown] = () => null;
  for (const kind of ["isEval", "isNative", "isToplevel", "isConstructor", "isAsync", "isPromiseAll"])
    site[kind] = () => false;
  return site;
}

function captureStackTrace(target: { name?: unknown; message?: unknown }): void {
  const prepare = Reflect.get(Error, "prepareStackTrace");
  const frames = callStack();
  const value =
    typeof prepare === "function"
      ? prepare(target, frames.split("\n    at ").slice(1).map(callSiteOf))
      : Error.prototype.toString.call(target) + frames;
  Object.defineProperty(target, "stack", { value, writable: true, configurable: true });
}

Object.defineProperty(Error, "captureStackTrace", { value: captureStackTrace, writable: true, configurable: true });
Object.assign(Error, { stackTraceLimit: 10 });
