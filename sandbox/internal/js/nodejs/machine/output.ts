// Standard output and standard error are the log.
import { log } from "../../web/base/invocation";

/** Writes one record for each line. A line that is not ended is not kept for later, since no later write may come. */
export function writeOutput(descriptor: number, text: string): void {
  for (const line of text.split("\n")) if (line !== "") log(descriptor === 1 ? "info" : "error", line);
}
