// Code generated from src/fetch.ts by go generate. DO NOT EDIT.
(function (require) {
var import_body = require("body");
var import_body_read = require("body-read");
var import_body_source = require("body-source");
var import_header_list = require("header-list");
var import_host = require("host");
var import_reply = require("reply");
var import_request_init = require("request-init");
var import_response = require("response");
function fetch(input, init = void 0) {
  return send("fetch", void 0, input, init);
}
function newFetcher(grant, owner) {
  return (input, init) => send(grant, owner, input, init);
}
async function send(grant, owner, input, init) {
  const path = owner && typeof input === "string" && input.startsWith("/") ? input : void 0;
  const request = (0, import_request_init.newRequestMessage)(path ? "http://path.invalid/" : input, init);
  const { method, source, signal } = request;
  const url = (path ?? request.url).split("#", 1)[0];
  signal?.throwIfAborted();
  if (url.startsWith("data:")) return fromDataURL(url);
  const body = source === null || (0, import_body_source.isHeld)(source) ? source : await (0, import_body_read.gather)(source);
  const redirect = request.options?.redirect ?? "follow";
  const reply = new import_reply.Reply(signal);
  const [status, statusText, list, finalURL, redirected] = await reply.start(
    (resolve, reject) => (0, import_host.startCall)(owner, grant, method, url, (0, import_body.listOf)(request), body, redirect === "follow", resolve, reject)
  );
  const refused = redirect === "error" && [301, 302, 303, 307, 308].includes(status) && (0, import_header_list.getHeader)(list, "location") !== null;
  const empty = method === "HEAD" || (0, import_response.isNullBodyStatus)(status);
  if (refused || empty) reply.cancel();
  if (refused) throw new TypeError('fetch failed: the reply is a redirect, and redirect is "error"');
  const head = { status, statusText, list, redirected, url: finalURL || url };
  return (0, import_response.adoptResponse)({ ...head, type: "basic", source: empty ? null : reply });
}
function fromDataURL(url) {
  const [, type, base64, data] = /^data:([^,]*?)(; *base64)?,(.*)$/is.exec(url) ?? [];
  if (data === void 0) throw new TypeError("fetch failed: the data URL has no comma");
  const octets = data.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return (0, import_response.adoptResponse)({
    status: 200,
    statusText: "OK",
    type: "basic",
    url,
    list: [["content-type", type || "text/plain;charset=US-ASCII"]],
    source: (0, import_host.toBytes)(octets, base64 ? "base64" : "latin1")
  });
}
return ({
  fetch,
  newFetcher
});
})
