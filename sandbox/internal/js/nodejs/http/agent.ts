// https://nodejs.org/api/http.html#class-httpagent. The server pools the connections, so an agent only holds options.
import { EventEmitter } from "../core/emitter";
import type { Loose } from "../core/shapes";

export class Agent extends EventEmitter {
  options: Loose;
  requests = {};
  sockets = {};
  freeSockets = {};

  constructor(options?: Loose) {
    super();
    const { keepAlive = false, keepAliveMsecs = 1000, maxSockets = Infinity, maxFreeSockets = 256 } = options ?? {};
    this.options = { ...options };
    Object.assign(this, { keepAlive, keepAliveMsecs, maxSockets, maxFreeSockets, defaultPort: 80, protocol: "http:" });
  }

  getName({ host, port }: Loose = {}): string {
    return `${host ?? "localhost"}:${port ?? ""}:`;
  }

  destroy(): void {}
}

export class SecureAgent extends Agent {
  constructor(options?: Loose) {
    super(options);
    Object.assign(this, { defaultPort: 443, protocol: "https:" });
  }
}
