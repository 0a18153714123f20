import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { failures, observe, wrong } from "./observe.ts";

// Compressors may differ in their bytes, so these cases compare what comes back.
const TEXT = "sixteen sheep é ".repeat(20);
const PAIRS = [
  ["gzip", "gunzip"],
  ["deflate", "inflate"],
  ["deflateRaw", "inflateRaw"],
  ["brotliCompress", "brotliDecompress"],
  ["gzip", "unzip"],
  ["deflate", "unzip"],
];

const streamFor = (verb: string) => zlib[`create${verb[0].toUpperCase()}${verb.slice(1)}`]();
const byteByByte = (bytes: Buffer) => Readable.from(Array.from(bytes, (byte) => Buffer.of(byte)));

export default observe({
  "whole buffers": () =>
    Promise.all(PAIRS.map(async ([pack, unpack]) => `${await promisify(zlib[unpack])(zlib[`${pack}Sync`](TEXT))}`)),
  streams: () =>
    Promise.all(
      PAIRS.map(([pack, unpack]) => text(Readable.from([TEXT, TEXT]).pipe(streamFor(pack)).pipe(streamFor(unpack)))),
    ),
  "byte by byte": () =>
    Promise.all(PAIRS.map(([pack, unpack]) => text(byteByByte(zlib[`${pack}Sync`](TEXT)).pipe(streamFor(unpack))))),
  "two members": () => `${zlib.gunzipSync(Buffer.concat([zlib.gzipSync("a"), zlib.gzipSync("b")]))}`,
  async "a flush sends what is there"() {
    const gzip = zlib.createGzip();
    gzip.write("so far");
    gzip.flush();
    return `${await once(gzip.pipe(zlib.createGunzip()), "data")}`;
  },
  options() {
    const dictionary = Buffer.from("sixteen sheep");
    const cut = zlib.gzipSync(TEXT).subarray(0, -8);
    return [
      zlib.deflateSync(TEXT, { level: 0 }).length > TEXT.length,
      `${zlib.inflateSync(zlib.deflateSync(TEXT, { dictionary }), { dictionary })}`,
      `${zlib.gunzipSync(cut, { finishFlush: zlib.constants.Z_SYNC_FLUSH })}`,
    ];
  },
  misuse: () =>
    failures(
      () => zlib.gunzipSync("this is not gzip at all"),
      () => zlib.gunzipSync(zlib.gzipSync(TEXT).subarray(0, -9)),
      () => text(zlib.createInflate().end("this is not zlib")),
      () => zlib.gunzipSync(zlib.gzipSync(TEXT), { maxOutputLength: 10 }),
      () => zlib.gzipSync(wrong(1)),
      () => zlib.gzipSync("a", { level: 10 }),
    ),
});
