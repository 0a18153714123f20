// Has workerd load a tenant's handler through its Worker Loader: anew at /fresh, once at /reuse, and from the
// request's body at /run.
import handler from "handler";

interface Env {
  LOADER: { get(id: string | null, code: () => object): { getEntrypoint(): { fetch: typeof fetch } } };
}

export default {
  async fetch(request: Request, { LOADER }: Env): Promise<Response> {
    const path = new URL(request.url).pathname;
    const source = path === "/run" ? await request.text() : handler;
    const code = { compatibilityDate: "2026-01-01", mainModule: "handler.js", modules: { "handler.js": source } };
    const worker = LOADER.get(path === "/reuse" ? "tenant" : null, () => code);
    return worker.getEntrypoint().fetch(request.url);
  },
};
