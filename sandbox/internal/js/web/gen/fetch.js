// Code generated from src/fetch.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
var fetch = (url) => new Promise((a, b) => (0, import_host.startCall)(void 0, "fetch", "GET", url, [], null, true, a, b));
return ({
  fetch
});
})
