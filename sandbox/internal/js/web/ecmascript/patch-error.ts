// V8's additions to Error, which packages call without checking.
import { callStack } from "../base/invocation";

function captureStackTrace(target: { name?: unknown; message?: unknown }): void {
  const head = Error.prototype.toString.call(target);
  Object.defineProperty(target, "stack", { value: head + callStack(), writable: true, configurable: true });
}

Object.defineProperty(Error, "captureStackTrace", { value: captureStackTrace, writable: true, configurable: true });
Object.assign(Error, { stackTraceLimit: 10 });
