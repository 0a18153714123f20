import { bcrypt } from "hash-wasm";

export default {
  fetch: async (): Promise<Response> =>
    new Response(await bcrypt({ password: "correct horse", salt: "battery staple..", costFactor: 11 })),
};
