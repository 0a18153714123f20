// The modules that packages load and seldom use, and whose work a handler cannot do.
import { MessageChannel, MessagePort } from "../../web/messaging/channel";
import { refusing } from "../core/errors";
import { lazily } from "../core/shapes";

const ONE_THREAD =
  "A handler has one thread and starts no process. Use promises, or call another mount through a prefix grant.";
const NO_INSIDES = "The engine is not V8, and cannot be looked into. Each invocation's record has its time and memory.";

export const childProcess = refusing(
  "child_process",
  "ChildProcess exec execFile execFileSync execSync fork spawn spawnSync",
  ONE_THREAD,
);

export const cluster = {
  isPrimary: true,
  isMaster: true,
  isWorker: false,
  workers: {},
  ...refusing("cluster", "fork setupPrimary setupMaster", ONE_THREAD),
};

export const workerThreads = lazily(
  {
    isMainThread: true,
    threadId: 0,
    parentPort: null,
    workerData: null,
    getEnvironmentData: () => undefined,
    // Nothing can be sent to another thread, so there is nothing for these two to forbid.
    markAsUncloneable() {},
    markAsUntransferable() {},
    ...refusing("worker_threads", "Worker BroadcastChannel receiveMessageOnPort setEnvironmentData", ONE_THREAD),
  },
  { MessageChannel: () => MessageChannel, MessagePort: () => MessagePort },
);

export const dgram = refusing(
  "dgram",
  "Socket createSocket",
  "There is no UDP. A tcp grant allows sockets, and an httpOut grant HTTP.",
);

const headerNames = ["status", "method", "authority", "scheme", "path"].map((name) => [
  `HTTP2_HEADER_${name.toUpperCase()}`,
  `:${name}`,
]);

export const http2 = {
  constants: Object.fromEntries(headerNames),
  sensitiveHeaders: Symbol("sensitiveHeaders"),
  ...refusing(
    "http2",
    "connect createServer createSecureServer Http2ServerRequest Http2ServerResponse",
    "Use fetch or node:http. The server speaks HTTP/2 for them, where the other side does.",
  ),
};

export const v8 = {
  startupSnapshot: { isBuildingSnapshot: () => false },
  ...refusing("v8", "serialize deserialize Serializer Deserializer", "Use JSON, or structuredClone to copy a value."),
  ...refusing(
    "v8",
    "getHeapStatistics getHeapSpaceStatistics getHeapSnapshot writeHeapSnapshot setFlagsFromString",
    NO_INSIDES,
  ),
};

export const inspector = {
  url: () => undefined,
  ...refusing("inspector", "Session open close waitForDebugger", NO_INSIDES),
};
export const traceEvents = {
  getEnabledCategories: () => undefined,
  ...refusing("trace_events", "createTracing", NO_INSIDES),
};
export const domain = {
  active: null,
  ...refusing("domain", "Domain create createDomain", "Use AsyncLocalStorage, and try and catch."),
};
export const repl = refusing("repl", "REPLServer start", "A handler has no terminal.");
export const wasi = refusing(
  "wasi",
  "WASI",
  "Deploy the WASI program as a handler of its own, and call it through a prefix grant.",
);
