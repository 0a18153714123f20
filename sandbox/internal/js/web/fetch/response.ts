// https://fetch.spec.whatwg.org/#response-class

import type { Pair } from "../base/host";
import { respond } from "../base/invocation";
import { URL } from "../url/url";
import { Body, messageOf } from "./body";
import { sendStreamed } from "./body-send";
import { extract, split } from "./body-source";
import { getHeader, headerList } from "./header-list";
import { type Headers, headersOver } from "./headers";
import type { Message } from "./message";

export interface ResponseMessage extends Message {
  status: number;
  statusText: string;
  list: Pair[];
  /** These are set on what fetch, redirect and error give, whose headers are immutable. */
  type?: "basic" | "default" | "error";
  url?: string;
  redirected?: boolean;
}

interface ResponseInit {
  status?: number;
  statusText?: unknown;
  headers?: unknown;
}

/** As the second argument of the constructor, this says that the first is a message. */
const ADOPT: ResponseInit = {};

export function isNullBodyStatus(status: number): boolean {
  return status === 204 || status === 205 || status === 304;
}

function newMessage(body: unknown, init: ResponseInit | undefined, textType: string): ResponseMessage {
  const message: ResponseMessage = { status: 200, statusText: "", list: [], source: null };
  if (init !== undefined && init !== null) applyInit(message, init);
  if (body === undefined || body === null) return message;
  if (isNullBodyStatus(message.status))
    throw new TypeError(`A response with status ${message.status} cannot have a body`);
  let type: string | undefined = textType;
  if (typeof body === "string") message.source = body;
  else [message.source, type] = extract(body);
  const { list } = message;
  if (type && (list.length === 0 || getHeader(list, "content-type") === null))
    list[list.length] = ["content-type", type];
  return message;
}

function applyInit(message: ResponseMessage, init: ResponseInit): void {
  if (typeof init !== "object") throw new TypeError("A response's options must be an object");
  const { status, statusText, headers } = init;
  if (status !== undefined) message.status = status & 0xffff;
  if (message.status < 200 || message.status > 599) throw new RangeError("A response's status must be from 200 to 599");
  if (statusText !== undefined) {
    message.statusText = `${statusText}`;
    if (/[^\t -~\x80-\xff]/.test(message.statusText)) throw new TypeError("Invalid statusText");
  }
  if (headers !== undefined) message.list = headerList(headers);
}

export class Response extends Body<ResponseMessage> {
  constructor(body: unknown = undefined, init: ResponseInit | undefined = undefined) {
    super(init === ADOPT ? (body as ResponseMessage) : newMessage(body, init, "text/plain;charset=UTF-8"));
  }

  static json(value: unknown, init?: ResponseInit): Response {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("The value cannot be written as JSON");
    return new Response(newMessage(text, init, "application/json"), ADOPT);
  }

  static redirect(url: unknown, status = 302): Response {
    const list: Pair[] = [["location", new URL(url).href]];
    if (![301, 302, 303, 307, 308].includes(status)) throw new RangeError(`${status} is not a status of a redirect`);
    return adoptResponse({ status, statusText: "", list, source: null, type: "default" });
  }

  static error(): Response {
    return adoptResponse({ status: 0, statusText: "", list: [], source: null, type: "error" });
  }

  get status(): number {
    return messageOf(this).status;
  }

  get statusText(): string {
    return messageOf(this).statusText;
  }

  get ok(): boolean {
    const { status } = messageOf(this);
    return status >= 200 && status <= 299;
  }

  get headers(): Headers {
    const message = messageOf(this);
    message.headers ??= headersOver(message.list, message.type !== undefined);
    return message.headers;
  }

  get type(): string {
    return messageOf(this).type ?? "default";
  }

  get url(): string {
    return messageOf(this).url ?? "";
  }

  get redirected(): boolean {
    return messageOf(this).redirected ?? false;
  }

  clone(): Response {
    const message = messageOf(this);
    const { status, statusText, type, url, redirected } = message;
    return adoptResponse({
      status,
      statusText,
      type,
      url,
      redirected,
      list: [...message.list],
      source: split(message),
    });
  }

  get [Symbol.toStringTag](): string {
    return "Response";
  }
}

export function adoptResponse(message: ResponseMessage): Response {
  return new Response(message, ADOPT);
}

export function adoptStandIn(standIn: object, status: number, list: Pair[], source: string): object {
  adoptResponse({ status, statusText: "", list, source, standIn });
  return Response.prototype;
}

/** Sends the handler's answer. It returns a promise if the body is still on its way. */
export function sendResponse(response: Response): Promise<void> | undefined {
  const message = messageOf(response);
  if (message.type === "error") throw new TypeError("Response.error() stands for a network failure, and has no status");
  // Text is not used up, so that a reused module can answer with the same Response each time.
  if (typeof message.source !== "string") return sendStreamed(message.status, message.list, message);
  respond(message.status, message.list, message.source);
}

export function sendBody(status: number, headers: Pair[], body: unknown): Promise<void> | undefined {
  return sendResponse(new Response(body, { status, headers }));
}
