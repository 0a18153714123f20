// process.emitWarning, which writes to the log.
import { log } from "../../web/base/invocation";

export function emitWarning(warning: unknown, kind?: string | { type?: string }): void {
  const type = typeof kind === "object" ? kind?.type : kind;
  log("warn", typeof warning === "string" && typeof type === "string" ? `${type}: ${warning}` : `${warning}`);
}
