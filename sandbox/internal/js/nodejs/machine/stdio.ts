// The standard streams, and https://nodejs.org/api/tty.html. None of them is a terminal.
import { refusing } from "../core/errors";
import type { Callback } from "../core/shapes";
import { Readable } from "../stream/readable";
import { Writable } from "../stream/writable";
import { writeOutput } from "./output";

export function newInput(): Readable {
  return Object.assign(Readable.from([], { objectMode: false }), { fd: 0 });
}

export function newOutput(fd: number): Writable {
  const write = (chunk: Uint8Array, _encoding: string, callback: Callback) => {
    writeOutput(fd, chunk.toString());
    callback();
  };
  return Object.assign(new Writable({ write }), { fd, _isStdio: true });
}

export const tty = { isatty: () => false, ...refusing("tty", "ReadStream WriteStream", "A handler has no terminal.") };
