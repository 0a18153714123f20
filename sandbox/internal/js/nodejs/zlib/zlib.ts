// https://nodejs.org/api/zlib.html
import { type Loose, lazily, withCallback } from "../core/shapes";
import { type Codec, convertWhole, Deflater, Inflater, type Options } from "./codec";
import { constants } from "./constants";
import { crc32 } from "./host";
import { newStreamClass } from "./zlib-stream";

/** Each of these is a class, a function that makes one, and two functions for whole buffers. */
const CODECS: Record<string, (options: Options) => Codec> = {
  Deflate: (options) => new Deflater("deflate", options),
  DeflateRaw: (options) => new Deflater("raw", options),
  Gzip: (options) => new Deflater("gzip", options),
  BrotliCompress: (options) => new Deflater("brotli", options),
  Inflate: (options) => new Inflater("deflate", options),
  InflateRaw: (options) => new Inflater("raw", options),
  Gunzip: (options) => new Inflater("gzip", options),
  Unzip: (options) => new Inflater("either", options),
  BrotliDecompress: (options) => new Inflater("brotli", options),
};

export const exported: Loose = { constants, crc32: (data: string | Uint8Array, start = 0) => crc32(data, start) };

// Older packages read zlib's own constants from the module itself.
for (const name in constants) if (name.startsWith("Z_")) exported[name] = constants[name];

for (const [name, open] of Object.entries(CODECS)) {
  const verb = name[0].toLowerCase() + name.slice(1);
  const convert = (data: unknown, options?: Options) => convertWhole(open(options ?? {}), data, options ?? {});
  exported[`${verb}Sync`] = convert;
  exported[verb] = withCallback(convert);
  exported[`create${name}`] = (options?: Options) => new exported[name](options);
  lazily(exported, { [name]: () => newStreamClass(name, open) });
}
