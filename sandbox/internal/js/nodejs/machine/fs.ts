// https://nodejs.org/api/fs.html, on a disk that is read-only and has nothing but its empty root.
import { explain, nextTick } from "../../web/base/invocation";
import { binaryOf } from "../core/buffer";
import { coded, refusing } from "../core/errors";
import { type Callback, callable, type Listener, type Loose, lazily, withCallback } from "../core/shapes";
import { Readable } from "../stream/readable";
import { Writable } from "../stream/writable";
import { posix } from "../text/path";
import { writeOutput } from "./output";

const HINT =
  "A handler has no files. Import what it reads, so that `paddock deploy` bundles it, and keep what it writes in ctx.state.";

const FAILURES = {
  ENOENT: [-2, "no such file or directory"],
  EBADF: [-9, "bad file descriptor"],
  EISDIR: [-21, "illegal operation on a directory"],
  EROFS: [-30, "read-only file system"],
} as const;

function fail(code: keyof typeof FAILURES, syscall: string, target: unknown): never {
  const [errno, meaning] = FAILURES[code];
  const path = pathOf(target);
  throw explain(coded(new Error(`${code}: ${meaning}, ${syscall} '${path}'`), code, { errno, syscall, path }), HINT);
}

const pathOf = (target: Loose): string => `${target?.pathname ?? target}`;
const isRoot = (target: unknown): boolean => target !== "" && posix.resolve(pathOf(target)) === "/";

export const constants = {
  F_OK: 0,
  X_OK: 1,
  W_OK: 2,
  R_OK: 4,
  O_RDONLY: 0,
  O_WRONLY: 1,
  O_RDWR: 2,
  O_CREAT: 0o100,
  O_EXCL: 0o200,
  O_TRUNC: 0o1000,
  O_APPEND: 0o2000,
  S_IFMT: 0o170000,
  S_IFREG: 0o100000,
  S_IFDIR: 0o040000,
  S_IFLNK: 0o120000,
};

/** Describes the root, since there is nothing else. */
class Stats {
  mode = constants.S_IFDIR | 0o555;
  size = 0;
  mtimeMs = 0;
  mtime = new Date(0);
  isDirectory = () => true;
  isFile = () => false;
  isSymbolicLink = () => false;
}

const ofRoot = (syscall: string, answer: Listener) => (target: unknown, options?: Loose) => {
  if (isRoot(target)) return answer(options);
  return options?.throwIfNoEntry === false ? undefined : fail("ENOENT", syscall, target);
};

function write(descriptor: number, data: unknown, offset?: unknown, length?: number): number {
  if (descriptor !== 1 && descriptor !== 2) fail("EBADF", "write", descriptor);
  const whole = binaryOf("buffer", data);
  const start = typeof data !== "string" && typeof offset === "number" ? offset : 0;
  const end = typeof data !== "string" && typeof length === "number" ? start + length : whole.length;
  writeOutput(descriptor, whole.toString("utf8", start, end));
  return end - start;
}

function writeFile(target: unknown, data: unknown): void {
  if (typeof target !== "number") fail("EROFS", "open", target);
  write(target, data);
}

function open(target: unknown, flags: unknown = "r"): never {
  const writes = typeof flags === "number" ? flags !== constants.O_RDONLY : /[wa]/.test(`${flags}`);
  return fail(writes ? "EROFS" : isRoot(target) ? "EISDIR" : "ENOENT", "open", target);
}

/** Each is offered three times: as it is, with a callback, and with a promise. */
const operations: Record<string, Listener> = {
  access: ofRoot("access", (mode) => (mode & constants.W_OK ? fail("EROFS", "access", "/") : undefined)),
  stat: ofRoot("stat", () => new Stats()),
  lstat: ofRoot("lstat", () => new Stats()),
  readdir: ofRoot("scandir", () => []),
  realpath: ofRoot("realpath", () => "/"),
  readFile: (target) => open(target),
  open,
  write,
  writeFile,
  appendFile: writeFile,
};

for (const [code, names] of [
  ["ENOENT", "opendir readlink statfs"],
  ["EROFS", "chmod chown copyFile cp lchown link lutimes mkdir mkdtemp rename rm rmdir symlink truncate unlink utimes"],
  ["EBADF", "close fchmod fchown fdatasync fstat fsync ftruncate futimes read readv writev"],
] as const) {
  for (const name of names.split(" ")) operations[name] = (target) => fail(code, name, target);
}

/** Makes a class of stream that fails as it opens its file. */
function newStreamClass(Base: Loose, flags: string): Loose {
  class FileStream extends Base {
    constructor(readonly path: unknown) {
      super();
    }

    _construct(callback: Callback): void {
      withCallback(open)(this.path, flags, callback);
    }
  }
  return callable(FileStream);
}

const WATCHING = refusing("fs", "watch watchFile unwatchFile", HINT);

export const promises: Record<string, unknown> = { constants, watch: WATCHING.watch };

export const exported: Loose = {
  ...WATCHING,
  constants,
  promises,
  Stats,
  Dirent: class Dirent {},
  existsSync: isRoot,
  exists: (target: unknown, callback: Listener) => nextTick(() => callback(isRoot(target))),
  createReadStream: (path: unknown) => new exported.ReadStream(path),
  createWriteStream: (path: unknown) => new exported.WriteStream(path),
};

for (const name in operations) {
  exported[`${name}Sync`] = operations[name];
  exported[name] = withCallback(operations[name]);
  promises[name] = async (...args: unknown[]) => operations[name](...args);
}
for (const name of ["realpath", "realpathSync"]) exported[name].native = exported[name];

lazily(exported, { ReadStream: () => newStreamClass(Readable, "r"), WriteStream: () => newStreamClass(Writable, "w") });
