// https://nodejs.org/api/net.html#class-netserver. Nothing can connect to a handler, so only an HTTP server can listen.
import { EventEmitter } from "../core/emitter";
import { unavailable } from "../core/errors";

export class Server extends EventEmitter {
  listening = false;

  listen(..._args: unknown[]): this {
    throw unavailable("Listening for sockets", "A handler gets only HTTP requests. Use a server of node:http.");
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }
}
