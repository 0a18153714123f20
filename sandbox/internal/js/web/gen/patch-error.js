// Code generated from src/patch-error.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
function captureStackTrace(target) {
  const head = Error.prototype.toString.call(target);
  Object.defineProperty(target, "stack", { value: head + (0, import_host.callStack)(), writable: true, configurable: true });
}
Object.defineProperty(Error, "captureStackTrace", { value: captureStackTrace, writable: true, configurable: true });
Object.assign(Error, { stackTraceLimit: 10 });
return ({});
})
