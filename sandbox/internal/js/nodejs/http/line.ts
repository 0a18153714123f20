// What a message shows as its socket. The server holds the real connection, so this has its state and no bytes.
import { nextTick } from "../../web/base/invocation";
import { EventEmitter } from "../core/emitter";
import type { Listener } from "../core/shapes";
import { IdleTimer } from "../net/idle";

export class Line extends EventEmitter {
  readable = true;
  writable = true;
  destroyed = false;
  connecting = false;
  remoteAddress?: string;
  encrypted?: boolean;
  _idle?: IdleTimer;
  _onDestroy: (error?: Error) => void;

  constructor(isSecure: boolean, onDestroy: (error?: Error) => void) {
    super();
    if (isSecure) this.encrypted = true;
    this._onDestroy = onDestroy;
  }

  destroy(error?: Error): this {
    if (this.destroyed) return this;
    Object.assign(this, { destroyed: true, readable: false, writable: false });
    this._idle?.stop();
    this._onDestroy(error);
    nextTick(() => this.emit("close", Boolean(error)));
    return this;
  }

  end(): this {
    return this.destroy();
  }

  setTimeout(delay: number, listener?: Listener): this {
    this._idle ??= new IdleTimer(this);
    if (!this.destroyed) this._idle.set(delay, listener);
    return this;
  }

  address(): object {
    return {};
  }
}

// These tune a connection, which is the server's to do.
for (const name of ["setNoDelay", "setKeepAlive", "ref", "unref", "cork", "uncork", "pause", "resume"]) {
  Reflect.set(Line.prototype, name, function (this: Line) {
    return this;
  });
}
