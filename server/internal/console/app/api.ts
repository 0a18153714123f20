import type { LogRecord, Problem } from "./types.ts";

export class Failure extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

export type Query = Record<string, string | number | undefined>;

/** The public API, as one token sees it for one tenant, until the signal ends the page's calls. */
export class Api {
  constructor(
    private readonly token: string,
    readonly tenant: string,
    readonly signal: AbortSignal,
  ) {}

  /** A path that does not start with a slash is below the tenant. */
  async call<T>(method: string, path: string, body?: object): Promise<T> {
    const url = path.startsWith("/") ? path : `/v1/tenants/${encodeURIComponent(this.tenant)}${path && `/${path}`}`;
    const response = await this.send(url, { method, body: body && JSON.stringify(body) }, "application/json");
    if (!response.ok) throw new Failure(await response.json());
    return response.json();
  }

  get<T>(path: string, query: Query = {}): Promise<T> {
    const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
    return this.call("GET", given.length ? `${path}?${new URLSearchParams(given)}` : path);
  }

  async list<T>(path: string, field: string): Promise<T[]> {
    const items: T[] = [];
    let pageToken: string | undefined;
    do {
      const page: Record<string, T[]> & { nextPageToken?: string } = await this.get(path, {
        pageSize: 1000,
        pageToken,
      });
      items.push(...(page[field] ?? []));
      pageToken = page.nextPageToken;
    } while (pageToken);
    return items;
  }

  async logs(query: Query): Promise<LogRecord[]> {
    return (await this.get<{ records?: LogRecord[] }>("logs", query)).records ?? [];
  }

  /** TailLogs over Connect, which puts a flag byte and a 32-bit length before each JSON message. */
  async *tail(filter: Query): AsyncGenerator<LogRecord[]> {
    const json = new TextEncoder().encode(JSON.stringify({ ...filter, tenant: this.tenant }));
    const body = new Uint8Array([0, 0, 0, 0, 0, ...json]);
    new DataView(body.buffer).setUint32(1, json.length);
    const response = await this.send(
      "/paddock.v1.SandboxService/TailLogs",
      { method: "POST", body },
      "application/connect+json",
    );
    const reader = response.body?.getReader();
    let buffer = new Uint8Array();
    for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
      buffer = new Uint8Array(await new Blob([buffer, part.value]).arrayBuffer());
      while (buffer.length >= 5) {
        const end = 5 + new DataView(buffer.buffer, buffer.byteOffset).getUint32(1);
        if (buffer.length < end) break;
        const message = JSON.parse(new TextDecoder().decode(buffer.subarray(5, end)));
        if (message.error) throw new Failure({ code: message.error.code, detail: message.error.message });
        yield message.records ?? [];
        buffer = buffer.subarray(end);
      }
    }
  }

  private send(url: string, init: RequestInit, type: string): Promise<Response> {
    return fetch(url, {
      ...init,
      signal: this.signal,
      headers: { authorization: `Bearer ${this.token}`, "content-type": type },
    });
  }
}

export function fromBase64(encoded: string): Uint8Array {
  return Uint8Array.from(atob(encoded), (char) => char.charCodeAt(0));
}
