// https://fetch.spec.whatwg.org/#fetch-method. The host follows redirects, decompresses and checks grants.

import { type Handle, toBytes } from "../base/host";
import { startCall } from "../base/invocation";
import { gather } from "./body-read";
import { isHeld } from "./body-source";
import { getHeader } from "./header-list";
import { listOf } from "./message";
import { Reply } from "./reply";
import { newRequestMessage, type RequestInit } from "./request-init";
import { adoptResponse, isNullBodyStatus, type Response } from "./response";

type Fetch = (input: unknown, init?: RequestInit) => Promise<Response>;

export function fetch(input: unknown, init: RequestInit | undefined = undefined): Promise<Response> {
  return send("fetch", undefined, input, init);
}

/** ctx.fetcher. It also takes a path, for a grant that has a base. */
export function newFetcher(grant: string, owner: Handle): Fetch {
  return (input, init) => send(grant, owner, input, init);
}

async function send(grant: string, owner: Handle | undefined, input: unknown, init?: RequestInit): Promise<Response> {
  const path = owner && typeof input === "string" && input.startsWith("/") ? input : undefined;
  const request = newRequestMessage(path ? "http://path.invalid/" : input, init);
  const { method, source, signal } = request;
  const url = (path ?? request.url).split("#", 1)[0];
  signal?.throwIfAborted();
  if (url.startsWith("data:")) return fromDataURL(url);

  const body = source === null || isHeld(source) ? source : await gather(source);
  const redirect = request.options?.redirect ?? "follow";
  const reply = new Reply(signal);
  const [status, statusText, list, finalURL, redirected] = await reply.start((resolve, reject) =>
    startCall(owner, grant, method, url, listOf(request), body, redirect === "follow", resolve, reject),
  );
  const refused =
    redirect === "error" && [301, 302, 303, 307, 308].includes(status) && getHeader(list, "location") !== null;
  const empty = method === "HEAD" || isNullBodyStatus(status);
  if (refused || empty) reply.cancel();
  if (refused) throw new TypeError('fetch failed: the reply is a redirect, and redirect is "error"');
  const head = { status, statusText, list, redirected, url: finalURL || url };
  return adoptResponse({ ...head, type: "basic", source: empty ? null : reply });
}

function fromDataURL(url: string): Response {
  const [, type, base64, data] = /^data:([^,]*?)(; *base64)?,(.*)$/is.exec(url) ?? [];
  if (data === undefined) throw new TypeError("fetch failed: the data URL has no comma");
  const octets = data.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return adoptResponse({
    status: 200,
    statusText: "OK",
    type: "basic",
    url,
    list: [["content-type", type || "text/plain;charset=US-ASCII"]],
    source: toBytes(octets, base64 ? "base64" : "latin1"),
  });
}
