// https://nodejs.org/api/webstreams.html: stream/consumers, and stream/web, which is the globals.
import { toText } from "../../web/base/host";
import { Blob } from "../../web/file/blob";
import { Buffer, binaryOf } from "../core/buffer";
import { lazily } from "../core/shapes";

type Source = AsyncIterable<unknown>;

async function buffer(source: Source): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of source) chunks.push(binaryOf("chunk", chunk));
  return Buffer.concat(chunks);
}

const text = async (source: Source): Promise<string> => toText(await buffer(source), "utf8").replace(/^\ufeff/, "");

export const exported = {
  buffer,
  text,
  json: async (source: Source): Promise<unknown> => JSON.parse(await text(source)),
  arrayBuffer: async (source: Source) => (await buffer(source)).buffer,
  blob: async (source: Source) => new Blob([await buffer(source)]),
};

const WEB_CLASSES =
  "ReadableStream ReadableStreamDefaultReader ReadableStreamDefaultController ReadableStreamBYOBReader " +
  "ReadableStreamBYOBRequest ReadableByteStreamController WritableStream WritableStreamDefaultWriter " +
  "WritableStreamDefaultController TransformStream TransformStreamDefaultController ByteLengthQueuingStrategy " +
  "CountQueuingStrategy TextEncoderStream TextDecoderStream CompressionStream DecompressionStream";

export const web = lazily(
  {},
  Object.fromEntries(WEB_CLASSES.split(" ").map((name) => [name, () => Reflect.get(globalThis, name)])),
);
