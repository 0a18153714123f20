// Has workerd load a tenant's handler through its Worker Loader: anew at /fresh, once at /reuse.
import handler from "handler";

interface Env {
  LOADER: { get(id: string | null, code: () => object): { getEntrypoint(): { fetch: typeof fetch } } };
}

const code = (): object => ({
  compatibilityDate: "2026-01-01",
  mainModule: "handler.js",
  modules: { "handler.js": handler },
  globalOutbound: null,
});

export default {
  fetch: (request: Request, { LOADER }: Env): Promise<Response> =>
    LOADER.get(request.url.endsWith("/reuse") ? "tenant" : null, code)
      .getEntrypoint()
      .fetch(request),
};
