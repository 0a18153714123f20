// Reading a body whole: https://fetch.spec.whatwg.org/#concept-body-consume-body

import { adoptText, type Bytes, toBytes } from "../base/host";
import { concat, handled } from "../base/idl";
import { checkBodySize } from "../base/invocation";
import { adoptBlob, type Blob } from "../file/blob";
import type { ReadableStream } from "../streams/readable-stream";
import { exclusive, isHeld, isStream, take } from "./body-source";
import { decodeForm, type FormData } from "./form-data";
import { getHeader } from "./header-list";
import { parseData } from "./host";
import { extractMediaType, serialize } from "./media-type";
import { listOf, type Message, type Whole } from "./message";

export function gather(source: Whole | ReadableStream | null): string | Bytes | Promise<Bytes> {
  if (source === null) return "";
  if (isHeld(source)) return source;
  return isStream(source) ? drain(source) : source.readAll();
}

async function drain(stream: ReadableStream): Promise<Bytes> {
  const reader = stream.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      if (!(read.value instanceof Uint8Array)) throw new TypeError("A body's stream must give Uint8Array chunks");
      size += read.value.length;
      checkBodySize(size);
      chunks.push(read.value);
    }
  } catch (error) {
    handled(reader.cancel(error));
    throw error;
  }
  return concat(chunks);
}

export async function readBytes(message: Message): Promise<Bytes> {
  const whole = await gather(take(message));
  return typeof whole === "string" ? toBytes(whole, "utf8") : exclusive(whole);
}

export async function readText(message: Message): Promise<string> {
  const whole = await gather(take(message));
  if (typeof whole !== "string") return adoptText(exclusive(whole));
  return (whole.charCodeAt(0) === 0xfeff ? whole.slice(1) : whole).toWellFormed();
}

export async function readJSON(message: Message): Promise<unknown> {
  return parseData(await readText(message));
}

const typeOf = (message: Message): string => getHeader(listOf(message), "content-type") ?? "";

export async function readBlob(message: Message): Promise<Blob> {
  const bytes = await readBytes(message);
  const type = extractMediaType(typeOf(message));
  return adoptBlob(bytes, type ? serialize(type) : "");
}

export async function readForm(message: Message): Promise<FormData> {
  return decodeForm(await readBytes(message), typeOf(message));
}
