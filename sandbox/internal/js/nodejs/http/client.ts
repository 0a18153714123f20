// https://nodejs.org/api/http.html#class-httpclientrequest. Its body is gathered, and sent when it ends.
import type { Bytes, Handle } from "../../web/base/host";
import { cancelCall, checkBodySize, nextTick, type ReplyHead, readCall, startCall } from "../../web/base/invocation";
import type { Handshake } from "../../web/sockets/connection";
import { AsyncResource } from "../core/async-hooks";
import { Buffer } from "../core/buffer";
import { aborted, coded, unavailable } from "../core/errors";
import type { Callback, Listener, Loose } from "../core/shapes";
import { withCode } from "../net/failures";
import { Socket } from "../net/socket";
import type { Options } from "../stream/lifecycle";
import { exported as url } from "../text/url";
import { addHeaders, IncomingMessage } from "./incoming";
import { Line } from "./line";
import { headOf, linesOf, OutgoingMessage, setAll, validateHeaderName } from "./outgoing";
import { STATUS_CODES } from "./response";

/** Sorts the arguments (url?, options?, listener?). */
export function requestArguments(args: Loose[]): [Options, Listener | undefined] {
  const [first, second] = args;
  const listener = args.find((it) => typeof it === "function");
  const isURL = typeof first === "string" || first?.[Symbol.toStringTag] === "URL";
  if (!isURL) return [{ ...first }, listener];
  const { URL, urlToHttpOptions } = url as Loose;
  return [{ ...urlToHttpOptions(new URL(first)), ...(typeof second === "object" ? second : {}) }, listener];
}

function requireReachable(options: Options): void {
  if (options.socketPath)
    throw unavailable("A Unix socket", "Send the request to a host that the grant `fetch` lists.");
  if (options.cert || options.pfx || options.agent?.options?.cert || options.agent?.options?.pfx) {
    throw unavailable(
      "A client certificate for HTTPS",
      "Use a token, or node:tls with a tcp grant, which takes cert and key.",
    );
  }
}

export class ClientRequest extends OutgoingMessage {
  method: string;
  protocol: string;
  host: string;
  path: string;
  agent: unknown;
  aborted = false;
  reusedSocket = false;
  res: IncomingMessage | null = null;
  _origin: string;
  _chunks: Buffer[] = [];
  /** Gives up the call that is in flight. */
  _cancel?: () => void;

  constructor(...args: Loose[]) {
    super();
    const [options, listener] = requestArguments(args);
    requireReachable(options);
    this.agent = options.agent;
    this.protocol = options.protocol || options._defaultProtocol || "http:";
    if (options._defaultProtocol && this.protocol !== options._defaultProtocol) {
      throw coded(
        new TypeError(`Protocol "${this.protocol}" not supported. Expected "${options._defaultProtocol}"`),
        "ERR_INVALID_PROTOCOL",
      );
    }
    this.method = `${options.method || "GET"}`.toUpperCase();
    this.host = options.hostname || options.host || "localhost";
    this.path = options.path || "/";
    validateHeaderName(this.method);
    if (/[^\x21-\xff]/.test(this.path) || /[/?#@\\]/.test(this.host)) {
      throw coded(new TypeError("Request path contains unescaped characters"), "ERR_UNESCAPED_CHARACTERS");
    }
    const authority =
      (/^[^[].*:.*:|^::/.test(this.host) ? `[${this.host}]` : this.host) + (options.port ? `:${options.port}` : "");
    this._origin = `${this.protocol}//${authority}`;
    setAll(this, options.headers);
    if (!this.hasHeader("host")) this.setHeader("Host", authority);
    if (options.auth && !this.hasHeader("authorization"))
      this.setHeader("Authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`);

    const line = new Line(this.protocol === "https:", (error) => this._hangUp(error));
    this.socket = line.on("timeout", () => this.emit("timeout"));
    if (listener) this.once("response", listener);
    if (options.timeout) line.setTimeout(options.timeout);
    if (options.signal) this._obey(options.signal);
    nextTick(() => {
      if (!this.destroyed) this.emit("socket", line);
      if (!this.destroyed && this.getHeader("expect") === "100-continue") this.emit("continue");
    });
  }

  _obey(signal: Loose): void {
    const abort = () => this.destroy(aborted(signal));
    signal.addEventListener("abort", abort);
    this.once("close", () => signal.removeEventListener("abort", abort));
    if (signal.aborted) abort();
  }

  setTimeout(delay: number, listener?: Listener): this {
    if (listener) this.once("timeout", listener);
    this.socket.setTimeout(delay);
    return this;
  }

  setNoDelay(): void {}

  setSocketKeepAlive(): void {}

  abort(): void {
    if (!this.aborted) nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  _implicitHeader(): void {
    this._header = headOf(`${this.method} ${this.path} HTTP/1.1`, linesOf(this));
  }

  _send(chunk: Buffer | undefined, sent?: Callback): boolean {
    if (sent) nextTick(sent);
    try {
      this.writableLength += chunk?.length ?? 0;
      checkBodySize(this.writableLength);
      if (chunk) this._chunks.push(chunk);
      if (this.finished) this._start();
    } catch (error) {
      this.destroy(error as Error);
    }
    return true;
  }

  _start(): void {
    const target = this._origin + (this.path.startsWith("/") ? "" : "/") + this.path;
    const lines = linesOf(this).filter(([name]) => name.toLowerCase() !== "expect");
    const body = Buffer.concat(this._chunks.splice(0));
    this.writableLength = 0;
    if (`${this.getHeader("upgrade")}`.toLowerCase() === "websocket") {
      const socket = new Socket();
      this._cancel = () => socket.destroy();
      socket._connection?.upgrade(target, lines, (error, reply) =>
        error ? this._fail(error) : this._upgrade(socket, reply),
      );
      return;
    }
    const take = ([status, text, headers]: ReplyHead) =>
      this._respond(this._newResponse({ status, headers }, text), call);
    const call: Handle = startCall(
      undefined,
      "fetch",
      this.method,
      target,
      lines,
      body,
      false,
      this._task(take),
      this._task(this._fail),
    );
    this._cancel = () => cancelCall(call);
  }

  /** Makes a callback for the host, which keeps the caller's async context. */
  _task(action: Listener): Listener {
    return AsyncResource.bind(action, undefined, this);
  }

  _fail(error: Error): void {
    // A network failure is a TypeError only for fetch.
    if (error instanceof TypeError) Object.setPrototypeOf(error, Error.prototype);
    this.destroy(withCode(error));
  }

  _newResponse({ status, headers }: Handshake, text = STATUS_CODES[status]): IncomingMessage {
    this.res = Object.assign(new IncomingMessage(this.socket), { statusCode: status, statusMessage: text, req: this });
    addHeaders(this.res, headers);
    return this.res;
  }

  _respond(response: IncomingMessage, call?: Handle): void {
    const take = ([bytes, isOver]: [Bytes, boolean]) => {
      this.socket._idle?.restart();
      response.complete = isOver;
      if (bytes.length > 0 || !isOver) response.push(bytes);
      if (isOver) response.push(null);
    };
    const [onRead, onError] = [this._task(take), this._task(this._fail)];
    response._read = () => (call ? readCall(call, false, onRead, onError) : take([new Uint8Array(0), true]));
    response.once("end", () => this.socket.destroy());
    this.socket._idle?.restart();
    this.socket.on("timeout", () => response.emit("timeout"));
    if (!this.emit("response", response)) response.resume();
  }

  _upgrade(socket: Socket, reply: Handshake): void {
    const response = this._newResponse(reply);
    if (reply.status !== 101) {
      this._respond(response);
      return;
    }
    Object.assign(response, { complete: true, upgrade: true, socket });
    this._cancel = undefined;
    this.socket.destroy();
    socket._open();
    if (!this.emit("upgrade", response, socket, Buffer.alloc(0))) socket.destroy();
  }

  /** Follows the end of the line, whoever has ended it. */
  _hangUp(error?: Error): void {
    const response = this.res;
    this.destroyed = true;
    this._cancel?.();
    nextTick(() => {
      const isForResponse = response && (!error || this.listenerCount("error") === 0);
      if (!isForResponse) this.emit("error", error ?? coded(new Error("socket hang up"), "ECONNRESET"));
      if (response && !response.complete) response.destroy(error ?? coded(new Error("aborted"), "ECONNRESET"));
      this._close();
    });
  }
}
