// https://nodejs.org/api/tls.html
import { callable, type Loose, lazily } from "../core/shapes";
import { Server } from "./server";
import { connectArguments } from "./socket";
import { checkServerIdentity, TLSSocket } from "./tls-socket";

function connect(...args: Loose[]): TLSSocket {
  const [options, listener] = connectArguments(args);
  const socket: TLSSocket = new exported.TLSSocket(options.socket, options);
  if (listener) socket.once("secureConnect", listener);
  if (!options.socket) return socket.connect(options);
  // The first read is what fails on a stream that TLS cannot start on.
  socket.read(0);
  return socket;
}

class SecureContext {
  constructor(readonly context: object) {}
}

export const exported: Loose = lazily(
  {
    connect,
    SecureContext,
    createSecureContext: (options?: object) => new SecureContext({ ...options }),
    createServer: () => new Server(),
    // The authorities are those of the server's system, which a handler is not shown.
    rootCertificates: [],
    DEFAULT_MIN_VERSION: "TLSv1.2",
    DEFAULT_MAX_VERSION: "TLSv1.3",
  },
  {
    TLSSocket: () => callable(TLSSocket),
    Server: () => callable(Server),
    checkServerIdentity: () => checkServerIdentity,
  },
);
