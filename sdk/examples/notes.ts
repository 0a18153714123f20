// A Hono app that keeps notes in its mount's state.
//
//   npm install hono
//   paddock deploy notes.ts --mount /notes
import type { Context, State } from "@paddock-sandbox/guest";
import { Hono } from "hono";

const app = new Hono<{ Variables: { state: State } }>().basePath("/notes");

app.use((c, next) => {
  c.set("state", (c.executionCtx as unknown as Context).state);
  return next();
});

app.get("/", (c) => c.json(c.var.state.list().keys));

app.get("/:name", (c) => {
  const note = c.var.state.get(c.req.param("name"));
  return note === null ? c.notFound() : c.text(note);
});

app.put("/:name", async (c) => {
  c.var.state.put(c.req.param("name"), await c.req.text());
  return c.body(null, 204);
});

export default app;
