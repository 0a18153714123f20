// Code generated from src/node-process.ts by go generate. DO NOT EDIT.
(function (require) {
var import_host = require("host");
let env;
function hrtime([seconds, nanoseconds] = [0, 0]) {
  const since = Math.round((0, import_host.elapsed)() * 1e6) - (seconds * 1e9 + nanoseconds);
  return [Math.floor(since / 1e9), since % 1e9];
}
const process = {
  /** The strings of the mount's config, and its secrets. */
  get env() {
    env ??= Object.fromEntries(Object.entries((0, import_host.environment)()).filter(([, value]) => typeof value === "string"));
    return env;
  },
  set env(replacement) {
    env = replacement;
  },
  argv: [],
  /** It has no `node`, which is how packages tell that this is not Node. */
  versions: {},
  nextTick: import_host.nextTick,
  hrtime: Object.assign(hrtime, { bigint: () => BigInt(Math.round((0, import_host.elapsed)() * 1e6)) }),
  emitWarning: (warning) => (0, import_host.log)("warn", `${warning}`)
};
const exported = process;
return ({
  exported,
  process
});
})
