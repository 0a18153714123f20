// https://developers.cloudflare.com/workers/runtime-apis/tcp-sockets/
import { type Bytes, toBytes } from "../base/host";
import { handled, viewOf } from "../base/idl";
import { newByteStream, type ReadableStream, readableOf } from "../streams/readable-stream";
import { WritableStream } from "../streams/writable-stream";
import { Connection, checkName, type Secured } from "./connection";

interface Address {
  hostname: string;
  port: number;
}

interface Options {
  secureTransport?: string;
  allowHalfOpen?: boolean;
}

type Step<T> = (done: (error: Error | undefined, value: T) => void) => void;

class Socket {
  readonly readable: ReadableStream;
  readonly writable: WritableStream;
  readonly opened: Promise<{ remoteAddress: string; localAddress: null }>;
  readonly closed: Promise<void>;
  readonly secureTransport: string;
  upgraded = false;

  #connection: Connection;
  #address: Address;
  #options: Options;
  #ending = Promise.withResolvers<void>();
  #isOver = false;
  /** Has the way to fail each step that is pending. */
  #pending = new Set<(reason: unknown) => void>();
  #openSides = 2;

  constructor(connection: Connection, address: Address, options: Options, isNew: boolean) {
    this.#connection = connection;
    this.#address = address;
    this.#options = options;
    this.secureTransport = options.secureTransport ?? "off";
    this.closed = handled(this.#ending.promise);
    this.opened = handled(this.#open(isNew));
    this.readable = newByteStream({ pull: () => this.#pull(), cancel: () => this.close() });
    this.writable = new WritableStream({
      start: () => this.opened,
      write: (chunk: unknown) => {
        const bytes = typeof chunk === "string" ? toBytes(chunk, "utf8") : viewOf(chunk, "A socket's chunk");
        return this.#take<void>((done) => connection.write(bytes, done));
      },
      close: () => this.#endWriting(),
      abort: () => this.close(),
    });
  }

  #take<T>(step: Step<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#isOver) throw new TypeError("The socket is closed");
      this.#pending.add(reject);
      step((error, value) => {
        if (error) return this.#end(error);
        this.#pending.delete(reject);
        resolve(value);
      });
    });
  }

  async #open(isNew: boolean) {
    const { hostname, port } = this.#address;
    if (isNew) await this.#take<void>((done) => this.#connection.connect(hostname, port, done));
    if (this.secureTransport === "on") {
      const secured = await this.#take<Secured>((done) => this.#connection.secure({ host: hostname }, done));
      const refusal = secured.distrust ?? checkName(secured.certificate, hostname);
      if (refusal) {
        this.#end(refusal);
        throw refusal;
      }
    }
    return { remoteAddress: `${hostname}:${port}`, localAddress: null };
  }

  async #pull(): Promise<void> {
    await this.opened;
    const bytes = await this.#take<Bytes>((done) => this.#connection.read(done));
    const readable = readableOf(this.readable);
    if (!readable.isOpen()) return;
    if (bytes.length > 0) return readable.enqueue(bytes);
    readable.close();
    this.#openSides--;
    if (this.#openSides === 0 || !this.#options.allowHalfOpen) this.#end();
  }

  async #endWriting(): Promise<void> {
    if (this.#isOver) return;
    await this.#take<void>((done) => this.#connection.shutdown(done));
    this.#openSides--;
    if (this.#openSides === 0) this.#end();
  }

  #end(error?: Error): void {
    if (this.#isOver) return;
    this.#isOver = true;
    if (!this.upgraded) this.#connection.close();
    const readable = readableOf(this.readable);
    if (readable.isOpen() && error) readable.error(error);
    else if (readable.isOpen()) readable.close();
    for (const reject of this.#pending) reject(error ?? new TypeError("The socket is closed"));
    if (error) this.#ending.reject(error);
    else this.#ending.resolve();
  }

  async close(): Promise<void> {
    this.#end();
  }

  startTls(options?: { expectedServerHostname?: string }): Socket {
    if (this.secureTransport !== "starttls" || this.#isOver) {
      throw new TypeError('startTls needs an open socket that was made with secureTransport: "starttls"');
    }
    this.upgraded = true;
    this.#end();
    const address = { ...this.#address, hostname: options?.expectedServerHostname ?? this.#address.hostname };
    return new Socket(this.#connection, address, { ...this.#options, secureTransport: "on" }, false);
  }
}

function addressOf(given: string | Address): Address {
  const parts =
    typeof given === "string" ? /^\[?(.*?)\]?:(\d+)$/.exec(given)?.slice(1) : [given?.hostname, given?.port];
  const [hostname, port] = [parts?.[0], Number(parts?.[1])];
  if (typeof hostname !== "string" || !Number.isInteger(port) || port < 1 || port > 65535) {
    throw new TypeError('connect takes "host:port", or { hostname, port }');
  }
  return { hostname, port };
}

function connect(address: string | Address, options: Options = {}): Socket {
  if (![undefined, "off", "on", "starttls"].includes(options.secureTransport)) {
    throw new TypeError('secureTransport is one of "off", "on" and "starttls"');
  }
  return new Socket(new Connection(), addressOf(address), options, true);
}

export const exported = { connect };
