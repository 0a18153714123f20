// The host operations. An operation that fails throws a TypeError.

/** A Go value. */
export type Handle = { readonly handle: unique symbol };
export type Pair = [name: string, value: string];
export type Bytes = Uint8Array<ArrayBuffer>;
/** A string stands for its UTF-8. */
export type Data = string | ArrayBufferView | ArrayBuffer;
export type Severity = "debug" | "info" | "warn" | "error";
type Reject = (reason: unknown) => void;

// Of the invocation: js/operations.go.
export function setTimeout(callback: () => void, delay: number): number;
export function queueMicrotask(callback: () => void): void;
export function nextTick(callback: () => void): void;
export function timeOrigin(): number;
export function elapsed(): number;
export function log(severity: Severity, line: string): void;
export function logsFull(): boolean;
export function environment(): Record<string, unknown>;
/** These two give the tenant's frames, each after a newline. */
export function callStack(): string;
export function stackOf(error: Error): string;
export type ReplyHead = [status: number, statusText: string, headers: Pair[], url: string, redirected: boolean];
export function startCall(
  owner: Handle | undefined,
  grant: string,
  method: string,
  url: string,
  headers: Pair[],
  body: Data | null,
  followRedirects: boolean,
  resolve: (head: ReplyHead) => void,
  reject: Reject,
): Handle;
export function readCall(call: Handle, whole: boolean, resolve: (read: [Bytes, boolean]) => void, reject: Reject): void;
export function cancelCall(call: Handle): void;
export function checkBodySize(size: number): void;
export function respond(status: number, headers: Pair[], body: Data | null): void;
export function beginStream(status: number, headers: Pair[]): void;
export function writeChunk(chunk: Data): void;
export function relay(call: Handle, resolve: () => void, reject: Reject): void;

// light.go
export function requestHeaders(request: Handle): Pair[];

// data.go
/** Parses JSON, or throws a SyntaxError. No object in the result can pass for an envelope. */
export function parseData(text: string): unknown;

// objects.go
export function classOf(object: object): string;
export function promiseState(promise: object): [state: "pending" | "fulfilled" | "rejected", result?: unknown];

// url.go
export type URLParts = [
  href: string,
  protocol: string,
  username: string,
  password: string,
  hostname: string,
  port: string,
  pathname: string,
  search: string,
  hash: string,
];
export function parseURL(input: string, base?: string): URLParts | undefined;
export function updateURL(href: string, part: string, value: string): URLParts;
export function parseQuery(query: string): Pair[];
export function encodeQuery(pairs: Pair[]): string;

// text.go
export type Codec = "utf8" | "utf16le" | "latin1" | "ascii" | "hex" | "base64" | "base64url";
export function toBytes(text: string, codec: Codec): Bytes;
export function toText(bytes: Data, codec: Codec): string;
export function utf8Length(text: string): number;
export function encodeInto(text: string, target: Uint8Array): [read: number, written: number];
/** Decodes UTF-8 without a copy, and drops a BOM. The bytes must never change again. */
export function adoptText(bytes: Bytes): string;
export function newDecoder(label: string, fatal: boolean): [decoder: Handle, encoding: string] | undefined;
export function decode(decoder: Handle, bytes: Data | undefined, stream: boolean): string;
export function strictBase64(text: string): string | undefined;
export function compareBytes(a: Data, b: Data): number;
export function indexOfBytes(haystack: Data, needle: Data, last: boolean): number;
export function parseMultipart(
  body: Data,
  contentType: string,
): [name: string, content: Bytes, filename?: string, type?: string][];

// compression.go
export function newCompressor(format: string): Handle;
/** An absent chunk ends the input. */
export function compress(compressor: Handle, chunk?: Data): Bytes;
export function newDecompressor(format: string): Handle;
export function feed(decompressor: Handle, chunk?: Data): void;
/** Gives a bounded piece of the output, or nothing if all that was fed is used up. */
export function decompress(decompressor: Handle): Bytes | undefined;
export function discard(decompressor: Handle): void;

// secret.go
export function fillRandom(target: Data): void;
export function newHash(hash: string, hmacKey?: Data): Handle;
export function updateHash(state: Handle, data: Data): void;
export function sumHash(state: Handle): Bytes;
export function sameBytes(a: Data, b: Data): boolean;
export function pbkdf2(hash: string, password: Data, salt: Data, iterations: number, size: number): Bytes;
export function hkdf(hash: string, secret: Data, salt: Data, info: Data, size: number): Bytes;
export function aesGCM(encrypt: boolean, key: Data, iv: Data, data: Data, extra: Data, tagSize: number): Bytes;
export function aesCBC(encrypt: boolean, key: Data, iv: Data, data: Data): Bytes;

// keys.go and signatures.go. A kind is "RSA", "Ed25519" or the name of a curve.
export function generateKey(kind: string, bits: number): Handle;
export function publicKeyOf(key: Handle): Handle;
export function describeKey(key: Handle): [kind: string, isPrivate: boolean, bits?: number, exponent?: Bytes];
/** The data of the format "jwk" is JSON. */
export function importKey(format: string, kind: string, data: Data): Handle;
export function exportKey(format: string, key: Handle): Bytes;
/** A salt length asks for PSS. */
export function sign(key: Handle, hash: string, data: Data, saltLength?: number): Bytes;
export function verify(key: Handle, hash: string, data: Data, saltLength: number | undefined, signature: Data): boolean;
/** Encrypts with a public key, and decrypts with a private one. */
export function rsaOAEP(key: Handle, hash: string, data: Data, label: Data): Bytes;
export function ecdh(privateKey: Handle, publicKey: Handle): Bytes;

// locale.go
export function canonicalLocale(tag: string): string | undefined;
/** Gives -1234567890.5 and 1% as a locale writes them. */
export function numberSamples(locale: string): [number: string, percent: string];
export function currencyOf(locale: string, code: string, narrow: boolean): [symbol: string, digits: number];
export function newCollator(locale: string, numeric: boolean, ignoreCase: boolean, ignoreAccents: boolean): Handle;
export function collate(collator: Handle, a: string, b: string): number;
export function pluralForm(locale: string, ordinal: boolean, whole: string, fraction: string): string;
export function loadZone(name: string): Handle | undefined;
export function zoneAt(zone: Handle, time: number): [offsetSeconds: number, abbreviation: string];

// regexp.go
export function newMatcher(source: string, flags: string): Handle;
export function matchIndices(matcher: Handle, input: string, at: number): [name: string, span?: [number, number]][];
