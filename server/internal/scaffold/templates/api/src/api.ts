import type { FetchModule, State } from "@paddock-sandbox/guest";

// For more routes than these, install a router such as Hono, and export its app.
export default {
  fetch(request, _env, ctx) {
    const { pathname } = new URL(request.url);
    if (pathname === "/") return Response.json({ routes: ["GET /notes", "GET, PUT or DELETE /notes/NAME"] });
    if (pathname === "/notes") return Response.json({ notes: ctx.state.list().keys });
    const name = /^\/notes\/([\w-]{1,100})$/.exec(pathname)?.[1];
    return name ? serveNote(request, name, ctx.state) : refuse(404, "there is no such route");
  },
} satisfies FetchModule;

async function serveNote(request: Request, name: string, state: State): Promise<Response> {
  switch (request.method) {
    case "GET": {
      const text = await state.get(name);
      return text === null ? refuse(404, "there is no such note") : Response.json({ name, text });
    }
    case "PUT":
      await state.put(name, await request.text());
      return new Response(null, { status: 204 });
    case "DELETE":
      await state.delete(name);
      return new Response(null, { status: 204 });
    default:
      return refuse(405, "use GET, PUT or DELETE");
  }
}

function refuse(status: number, error: string): Response {
  return Response.json({ error }, { status });
}
