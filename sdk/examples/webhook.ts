// A webhook that checks its sender's signature, and takes each event once.
//
//   paddock secret put signing-key
//   paddock deploy webhook.ts --mount /webhook --access public --secret SIGNING_KEY=signing-key
import type { Handler } from "@paddock-sandbox/guest";

async function isSigned(secret: string, bytes: BufferSource, signature = ""): Promise<boolean> {
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", new TextEncoder().encode(secret), hmac, false, ["verify"]);
  const claimed = Uint8Array.from(signature.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
  return crypto.subtle.verify(hmac, key, claimed, bytes);
}

export default (async (msg, ctx) => {
  // The signature is over the bytes as they were sent, not over the parsed body.
  if (!(await isSigned(ctx.secrets.SIGNING_KEY, msg.bytes, msg.headers["x-signature"]))) {
    return { status: 401, body: { error: "bad signature" } };
  }
  const first = ctx.state.swap(`event:${msg.body.id}`, null, new Date().toISOString());
  if (first) console.log("new event", msg.body.id);
  return { duplicate: !first };
}) satisfies Handler<{ id: string }>;
