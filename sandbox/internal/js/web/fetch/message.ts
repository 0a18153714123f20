// The state behind a Request or a Response.

import type { Bytes, Handle, Pair } from "../base/host";
import type { AbortSignal } from "../dom/abort";
import type { ReadableStream } from "../streams/readable-stream";
import type { Headers } from "./headers";
import { requestHeaders } from "./host";
import type { Reply } from "./reply";

/** A body that can be had whole without a stream. The guest has no other reference to such bytes. */
export type Whole = string | Bytes | Reply;

/** What a request and a response have in common. */
export interface Message {
  /** The body as it was given, or null. It is dropped when it is used. */
  source: Whole | ReadableStream | null;
  /** What the body getter gave. From then on, the body is reached only through it. */
  stream?: ReadableStream;
  used?: boolean;
  /** The incoming request's headers stay in Go until they are asked for. */
  list?: Pair[];
  incoming?: Handle;
  headers?: Headers;
  /** The object that has stood in for this request or response, and is now to be it. */
  standIn?: object;
}

export function listOf(message: Message): Pair[] {
  message.list ??= message.incoming ? requestHeaders(message.incoming) : [];
  return message.list;
}

export interface RequestMessage extends Message {
  method: string;
  url: string;
  /** The options that only matter to a browser, and redirect. */
  options?: Record<string, unknown>;
  /** The signal that was given, and the one that follows it and that the getter shows. */
  signal?: AbortSignal;
  follower?: AbortSignal;
  /** The incoming request whose caller's going aborts the signal, unless another signal was given. */
  caller?: Handle;
}
