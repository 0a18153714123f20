// Code generated from src/request-init.ts by go generate. DO NOT EDIT.
(function (require) {
var import_abort = require("abort");
var import_body = require("body");
var import_body_source = require("body-source");
var import_header_list = require("header-list");
var import_host = require("host");
var import_request = require("request");
const OPTIONS = ["redirect", "cache", "credentials", "integrity", "keepalive", "mode", "referrer", "referrerPolicy"];
function newRequestMessage(input, given) {
  const init = given ?? {};
  if (typeof init !== "object") throw new TypeError("A request's options must be an object");
  const from = typeof input === "object" && input instanceof import_request.Request ? (0, import_body.messageOf)(input) : void 0;
  const { method, headers, body, signal } = init;
  const message = {
    url: from ? from.url : checkURL(`${input}`),
    method: method === void 0 ? from?.method ?? "GET" : checkMethod(`${method}`),
    list: headers === void 0 ? from ? [...(0, import_body.listOf)(from)] : [] : (0, import_header_list.headerList)(headers),
    options: readOptions(init, from),
    signal: signal === void 0 ? from?.signal : checkSignal(signal),
    source: null
  };
  const hasBody = body !== void 0 && body !== null;
  if ((hasBody || from?.source) && (message.method === "GET" || message.method === "HEAD")) {
    throw new TypeError("A request with the method GET or HEAD cannot have a body");
  }
  if (hasBody) {
    const [source, type] = (0, import_body_source.extract)(body);
    message.source = source;
    if (type && (0, import_header_list.getHeader)((0, import_body.listOf)(message), "content-type") === null) (0, import_body.listOf)(message).push(["content-type", type]);
  } else if (from) {
    message.source = (0, import_body_source.take)(from);
  }
  return message;
}
function checkURL(text) {
  const parts = (0, import_host.parseURL)(text);
  if (!parts) throw new TypeError(`Failed to parse URL from ${text.slice(0, 200)}`);
  if (parts[2] || parts[3]) throw new TypeError("A request's URL cannot include credentials");
  return parts[0];
}
function checkMethod(method) {
  const upper = method.toUpperCase();
  if (["GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS"].includes(upper)) return upper;
  if (["CONNECT", "TRACE", "TRACK"].includes(upper) || !/^[\w!#$%&'*+.^`|~-]+$/.test(method)) {
    throw new TypeError(`"${method}" is not a method that a request can have`);
  }
  return method;
}
function checkSignal(signal) {
  if (signal === null) return void 0;
  if (signal instanceof import_abort.AbortSignal) return signal;
  throw new TypeError("A request's signal must be an AbortSignal");
}
function readOptions(init, from) {
  const options = { ...from?.options };
  for (const name of OPTIONS) {
    if (init[name] !== void 0) options[name] = init[name];
  }
  if (!["follow", "manual", "error"].includes(`${options.redirect ?? "follow"}`)) {
    throw new TypeError(`A request's redirect must be "follow", "manual" or "error"`);
  }
  return options;
}
return ({
  newRequestMessage
});
})
