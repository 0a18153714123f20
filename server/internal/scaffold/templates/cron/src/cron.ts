import type { FetchModule, ScheduledModule } from "@paddock-sandbox/guest";

export default {
  // Each tick is a job: if this throws, it is tried again.
  async scheduled(event, _env, ctx) {
    const time = new Date(event.scheduledTime).toISOString();
    console.log("running the tick of", time);
    await ctx.state.put("last-run", time);
  },

  async fetch(_request, _env, ctx) {
    return Response.json({ lastRun: await ctx.state.get("last-run") });
  },
} satisfies FetchModule & ScheduledModule;
