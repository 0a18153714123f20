// Code generated from src/response.ts by go generate. DO NOT EDIT.
(function (require) {
var import_body = require("body");
var import_body_send = require("body-send");
var import_body_source = require("body-source");
var import_header_list = require("header-list");
var import_headers = require("headers");
var import_host = require("host");
var import_url = require("url");
const ADOPT = {};
function isNullBodyStatus(status) {
  return status === 204 || status === 205 || status === 304;
}
function newMessage(body, init, textType) {
  const message = { status: 200, statusText: "", list: [], source: null };
  if (init !== void 0 && init !== null) applyInit(message, init);
  if (body === void 0 || body === null) return message;
  if (isNullBodyStatus(message.status))
    throw new TypeError(`A response with status ${message.status} cannot have a body`);
  let type = textType;
  if (typeof body === "string") message.source = body;
  else [message.source, type] = (0, import_body_source.extract)(body);
  const { list } = message;
  if (type && (list.length === 0 || (0, import_header_list.getHeader)(list, "content-type") === null))
    list[list.length] = ["content-type", type];
  return message;
}
function applyInit(message, init) {
  if (typeof init !== "object") throw new TypeError("A response's options must be an object");
  const { status, statusText, headers } = init;
  if (status !== void 0) message.status = status & 65535;
  if (message.status < 200 || message.status > 599) throw new RangeError("A response's status must be from 200 to 599");
  if (statusText !== void 0) {
    message.statusText = `${statusText}`;
    if (/[^\t -~\x80-\xff]/.test(message.statusText)) throw new TypeError("Invalid statusText");
  }
  if (headers !== void 0) message.list = (0, import_header_list.headerList)(headers);
}
class Response extends import_body.Body {
  constructor(body = void 0, init = void 0) {
    super(init === ADOPT ? body : newMessage(body, init, "text/plain;charset=UTF-8"));
  }
  static json(value, init) {
    const text = JSON.stringify(value);
    if (text === void 0) throw new TypeError("The value cannot be written as JSON");
    return new Response(newMessage(text, init, "application/json"), ADOPT);
  }
  static redirect(url, status = 302) {
    const list = [["location", new import_url.URL(url).href]];
    if (![301, 302, 303, 307, 308].includes(status)) throw new RangeError(`${status} is not a status of a redirect`);
    return adoptResponse({ status, statusText: "", list, source: null, type: "default" });
  }
  static error() {
    return adoptResponse({ status: 0, statusText: "", list: [], source: null, type: "error" });
  }
  get status() {
    return (0, import_body.messageOf)(this).status;
  }
  get statusText() {
    return (0, import_body.messageOf)(this).statusText;
  }
  get ok() {
    const { status } = (0, import_body.messageOf)(this);
    return status >= 200 && status <= 299;
  }
  get headers() {
    const message = (0, import_body.messageOf)(this);
    message.headers ??= (0, import_headers.headersOver)(message.list, message.type !== void 0);
    return message.headers;
  }
  get type() {
    return (0, import_body.messageOf)(this).type ?? "default";
  }
  get url() {
    return (0, import_body.messageOf)(this).url ?? "";
  }
  get redirected() {
    return (0, import_body.messageOf)(this).redirected ?? false;
  }
  clone() {
    const message = (0, import_body.messageOf)(this);
    const { status, statusText, type, url, redirected } = message;
    return adoptResponse({
      status,
      statusText,
      type,
      url,
      redirected,
      list: [...message.list],
      source: (0, import_body_source.split)(message)
    });
  }
  get [Symbol.toStringTag]() {
    return "Response";
  }
}
function adoptResponse(message) {
  return new Response(message, ADOPT);
}
function adoptStandIn(standIn, status, list, source) {
  adoptResponse({ status, statusText: "", list, source, standIn });
  return Response.prototype;
}
function sendResponse(response) {
  const message = (0, import_body.messageOf)(response);
  if (message.type === "error") throw new TypeError("Response.error() stands for a network failure, and has no status");
  if (typeof message.source !== "string") return (0, import_body_send.sendStreamed)(message.status, message.list, message);
  (0, import_host.respond)(message.status, message.list, message.source);
}
function sendBody(status, headers, body) {
  return sendResponse(new Response(body, { status, headers }));
}
return ({
  Response,
  adoptResponse,
  adoptStandIn,
  isNullBodyStatus,
  sendBody,
  sendResponse
});
})
