// https://nodejs.org/api/tls.html#class-tlstlssocket. The server speaks TLS, and here the peer is accepted or refused.
import { checkName, type Secured, type TLSOptions } from "../../web/sockets/connection";
import { describeCertificate } from "../../web/sockets/host";
import { binaryOf, bufferOf } from "../core/buffer";
import { type CodedError, unavailable } from "../core/errors";
import type { Loose } from "../core/shapes";
import { createHash } from "../crypto/hash";
import { createPrivateKey } from "../crypto/keys";
import type { Options } from "../stream/lifecycle";
import { withCode } from "./failures";
import { Socket } from "./socket";

const FOREIGN_HINT = "TLS can start only as a client, on a socket of node:net that is open or connecting.";

export const checkServerIdentity = (host: string, certificate: { raw: Uint8Array }) => checkName(certificate.raw, host);

const pemOf = (name: string, given: unknown): string =>
  [given ?? []]
    .flat()
    .map((part) => binaryOf(name, part).toString())
    .join("\n");

function optionsForServer(options: Options, host: string): TLSOptions {
  const { ca, cert, key, pfx, passphrase } = { ...options, ...options.secureContext?.context };
  if (pfx) throw unavailable("The option pfx", "Give the certificate and its key in PEM, as cert and key.");
  const [first] = [key ?? []].flat();
  const secret = first && createPrivateKey({ key: first.pem ?? first, passphrase: first.passphrase ?? passphrase });
  const protocols = Array.isArray(options.ALPNProtocols) ? options.ALPNProtocols.map(String) : undefined;
  return {
    host,
    protocols,
    ca: pemOf("ca", ca),
    cert: pemOf("cert", cert),
    key: secret?.export({ type: "pkcs8", format: "pem" }),
  };
}

export class TLSSocket extends Socket {
  encrypted = true;
  authorized = false;
  authorizationError: string | null = null;
  alpnProtocol: string | false = false;
  servername?: string;
  _options: Options;
  _secured?: Secured;

  constructor(plain?: Loose, options: Options = {}) {
    super(options);
    this._options = options;
    if (plain instanceof Socket && plain._connection && !options.isServer) this._takeOver(plain);
    else if (plain) this._refuse(plain);
  }

  /** Fails at the first use. Packages also make such a socket only to look at its handle, as they load. */
  _refuse(stream: object): void {
    const error = unavailable("TLS on this stream", FOREIGN_HINT);
    const fail = () => void this.destroy(error);
    Object.assign(this, { _handle: { _parentWrap: stream }, _read: fail, _send: fail });
  }

  _takeOver(plain: Socket): void {
    const start = () => {
      this._connection = plain._connection;
      plain._connection = undefined;
      Object.assign(this, {
        remoteAddress: plain.remoteAddress,
        remotePort: plain.remotePort,
        remoteFamily: plain.remoteFamily,
      });
      this._host = this._options.host ?? plain._host;
      this._handshake();
    };
    this._host = "";
    plain.on("error", (error) => this.destroy(error));
    plain.on("close", () => this.destroy());
    this.on("close", () => plain.destroy());
    if (plain._isOpen) start();
    else plain.once("connect", start);
  }

  _connected(): void {
    this._handshake();
    this.emit("connect");
    this.emit("ready");
  }

  _handshake(): void {
    const host = this._options.servername || this._host || "localhost";
    let options: TLSOptions;
    try {
      options = optionsForServer(this._options, host);
    } catch (error) {
      this.destroy(error as Error);
      return;
    }
    this.servername = this._options.servername;
    this._connection?.secure(options, (error, secured) =>
      error ? this.destroy(withCode(error)) : this._judge(host, secured),
    );
  }

  _judge(host: string, secured: Secured): void {
    this._secured = secured;
    this.alpnProtocol = secured.protocol || false;
    const { checkServerIdentity: check, rejectUnauthorized } = this._options;
    const refusal: CodedError | undefined =
      secured.distrust ?? (check ? check(host, this.getPeerCertificate()) : checkName(secured.certificate, host));
    this.authorized = !refusal;
    this.authorizationError = refusal ? (refusal.code ?? refusal.message) : null;
    if (refusal && rejectUnauthorized !== false) {
      this.destroy(refusal);
      return;
    }
    // The listeners may still refuse the peer, so nothing is written before they have run.
    this.emit("secure");
    this.emit("secureConnect");
    if (!this.destroyed) this._open();
  }

  getPeerCertificate(): object {
    if (!this._secured) return {};
    const raw = bufferOf(this._secured.certificate);
    const [subject, issuer, names, from, to, serialNumber] = describeCertificate(raw);
    const print = (hash: string) =>
      `${createHash(hash).update(raw).digest("hex")}`.toUpperCase().replace(/..(?!$)/g, "$&:");
    return {
      subject: { CN: subject },
      issuer: { CN: issuer },
      subjectaltname: names.join(", "),
      valid_from: from,
      valid_to: to,
      serialNumber,
      fingerprint: print("sha1"),
      fingerprint256: print("sha256"),
      raw,
    };
  }

  getProtocol(): string | null {
    return this._secured?.version.replace("TLS ", "TLSv") ?? null;
  }

  getCipher(): object | undefined {
    return (
      this._secured && { name: this._secured.cipher, standardName: this._secured.cipher, version: this.getProtocol() }
    );
  }

  isSessionReused(): boolean {
    return false;
  }

  /** The server never renegotiates. */
  disableRenegotiation(): void {}
}
