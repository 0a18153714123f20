import { Paddock } from "./client.js";
import { startPaddock as start, type Throwaway, type ThrowawayOptions } from "./throwaway.js";

export type { FiredJob, ThrowawayOptions } from "./throwaway.js";

export interface TestPaddock extends Throwaway {
  /** A client with the operator's token, for logs, jobs and state. */
  client: Paddock;
}

/** Starts a throw-away Paddock, with the project released on it and the real limits on. It needs Node and the command. */
export async function startPaddock(options?: ThrowawayOptions): Promise<TestPaddock> {
  const started = await start(options);
  return { ...started, client: new Paddock({ url: started.url, token: started.token }) };
}
