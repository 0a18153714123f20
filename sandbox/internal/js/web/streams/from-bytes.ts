// A stream over bytes that are all in memory.
import type { Bytes } from "../base/host";
import { newByteStream, type ReadableStream } from "./readable-stream";

const CHUNK_SIZE = 64 * 1024;

/** Streams bytes that must not change, and so gives a copy of each chunk. */
export function streamBytes(read: () => Bytes): ReadableStream {
  let bytes: Bytes | undefined;
  let offset = 0;
  return newByteStream({
    pull(stream) {
      bytes ??= read();
      const chunk = bytes.slice(offset, offset + CHUNK_SIZE);
      offset += CHUNK_SIZE;
      if (chunk.length > 0) stream.enqueue(chunk);
      if (offset >= bytes.length) stream.close();
    },
  });
}
