// Code generated from src/scope.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
const self = globalThis;
const global = globalThis;
const navigator = { userAgent: "Paddock", hardwareConcurrency: 1, language: "en-US", languages: ["en-US"] };
const performance = {
  now: () => (0, import_host.elapsed)(),
  get timeOrigin() {
    return (0, import_host.timeOrigin)();
  }
};
return ({
  global,
  navigator,
  performance,
  self
});
})
