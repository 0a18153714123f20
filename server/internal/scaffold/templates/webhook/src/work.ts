import type { Context } from "@paddock-sandbox/guest";
import type { Delivery } from "./webhook";

const week = 7 * 24 * 3600 * 1000;

// This runs as a job. If it throws, or the server stops, it is run again: so it must be safe to run twice.
export async function work(delivery: Delivery, ctx: Context): Promise<void> {
  console.log("handling", delivery.id);
  await ctx.state.put(`handled/${delivery.id}`, new Date().toISOString(), { ttlMs: week });
}
