// https://fetch.spec.whatwg.org/#request-class

import type { Bytes, Handle } from "../base/host";
import { AbortSignal } from "../dom/abort";
import { Body, messageOf } from "./body";
import { split } from "./body-source";
import { hangUpSignal } from "./hang-up";
import { type Headers, headersOver } from "./headers";
import { listOf, type RequestMessage } from "./message";
import { newRequestMessage, type RequestInit } from "./request-init";

/** As the second argument of the constructor, this says that the first is a message. */
const ADOPT: RequestInit = {};

export class Request extends Body<RequestMessage> {
  constructor(input: unknown, init: RequestInit | undefined = undefined) {
    super(init === ADOPT ? (input as RequestMessage) : newRequestMessage(input, init));
  }

  get method(): string {
    return messageOf(this).method;
  }

  get url(): string {
    return messageOf(this).url;
  }

  get headers(): Headers {
    const message = messageOf(this);
    message.headers ??= headersOver(listOf(message), false);
    return message.headers;
  }

  get signal(): AbortSignal {
    const message = messageOf(this);
    const { signal, caller } = message;
    message.follower ??= caller ? hangUpSignal(caller) : AbortSignal.any(signal ? [signal] : []);
    return message.follower;
  }

  get redirect(): unknown {
    return messageOf(this).options?.redirect ?? "follow";
  }

  get cache(): unknown {
    return messageOf(this).options?.cache ?? "default";
  }

  get credentials(): unknown {
    return messageOf(this).options?.credentials ?? "same-origin";
  }

  get integrity(): unknown {
    return messageOf(this).options?.integrity ?? "";
  }

  get keepalive(): unknown {
    return messageOf(this).options?.keepalive ?? false;
  }

  get mode(): unknown {
    return messageOf(this).options?.mode ?? "cors";
  }

  get referrer(): unknown {
    return messageOf(this).options?.referrer ?? "about:client";
  }

  get referrerPolicy(): unknown {
    return messageOf(this).options?.referrerPolicy ?? "";
  }

  get destination(): string {
    return "";
  }

  get duplex(): string {
    return "half";
  }

  get isReloadNavigation(): boolean {
    return false;
  }

  get isHistoryNavigation(): boolean {
    return false;
  }

  clone(): Request {
    const message = messageOf(this);
    const { method, url, options, signal, caller } = message;
    return new Request(
      { method, url, options, signal, caller, list: [...listOf(message)], source: split(message) },
      ADOPT,
    );
  }

  get [Symbol.toStringTag](): string {
    return "Request";
  }
}

export function incomingRequest(method: string, url: string, incoming: Handle, source: Bytes | null): Request {
  return new Request({ method, url, incoming, caller: incoming, source }, ADOPT);
}

export function adoptStandIn(standIn: object, method: string, url: string, incoming: Handle, source: Bytes | null) {
  new Request({ method, url, incoming, caller: incoming, source, standIn }, ADOPT);
  return Request.prototype;
}
