// Code generated from src/request.ts by go generate. DO NOT EDIT.
(function (require) {
var import_abort = require("abort");
var import_body = require("body");
var import_body_source = require("body-source");
var import_headers = require("headers");
var import_request_init = require("request-init");
const ADOPT = {};
class Request extends import_body.Body {
  constructor(input, init = void 0) {
    super(init === ADOPT ? input : (0, import_request_init.newRequestMessage)(input, init));
  }
  get method() {
    return (0, import_body.messageOf)(this).method;
  }
  get url() {
    return (0, import_body.messageOf)(this).url;
  }
  get headers() {
    const message = (0, import_body.messageOf)(this);
    message.headers ??= (0, import_headers.headersOver)((0, import_body.listOf)(message), false);
    return message.headers;
  }
  get signal() {
    const message = (0, import_body.messageOf)(this);
    message.follower ??= import_abort.AbortSignal.any(message.signal ? [message.signal] : []);
    return message.follower;
  }
  get redirect() {
    return (0, import_body.messageOf)(this).options?.redirect ?? "follow";
  }
  get cache() {
    return (0, import_body.messageOf)(this).options?.cache ?? "default";
  }
  get credentials() {
    return (0, import_body.messageOf)(this).options?.credentials ?? "same-origin";
  }
  get integrity() {
    return (0, import_body.messageOf)(this).options?.integrity ?? "";
  }
  get keepalive() {
    return (0, import_body.messageOf)(this).options?.keepalive ?? false;
  }
  get mode() {
    return (0, import_body.messageOf)(this).options?.mode ?? "cors";
  }
  get referrer() {
    return (0, import_body.messageOf)(this).options?.referrer ?? "about:client";
  }
  get referrerPolicy() {
    return (0, import_body.messageOf)(this).options?.referrerPolicy ?? "";
  }
  clone() {
    const message = (0, import_body.messageOf)(this);
    const { method, url, options, signal } = message;
    return new Request({ method, url, options, signal, list: [...(0, import_body.listOf)(message)], source: (0, import_body_source.split)(message) }, ADOPT);
  }
  get [Symbol.toStringTag]() {
    return "Request";
  }
}
function incomingRequest(method, url, incoming, source) {
  return new Request({ method, url, incoming, source }, ADOPT);
}
function adoptStandIn(standIn, method, url, incoming, source) {
  new Request({ method, url, incoming, source, standIn }, ADOPT);
  return Request.prototype;
}
return ({
  Request,
  adoptStandIn,
  incomingRequest
});
})
