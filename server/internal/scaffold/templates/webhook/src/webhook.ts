import type { Handler } from "@paddock-sandbox/guest";
import { work } from "./work";

export interface Delivery {
  id: string;
}

async function isSigned(secret: string, bytes: BufferSource, signature = ""): Promise<boolean> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", new TextEncoder().encode(secret), algorithm, false, ["verify"]);
  const claimed = Uint8Array.from(signature.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
  return crypto.subtle.verify(algorithm, key, claimed, bytes);
}

export default (async (msg, ctx) => {
  // No caller can pose as a job.
  if (msg.job) return work(msg.body, ctx);
  if (msg.method !== "POST") return { ready: true };

  const secret = ctx.secrets.SIGNING_KEY;
  if (secret && !(await isSigned(secret, msg.bytes, msg.headers["x-signature"]))) {
    return { status: 401, body: { error: "the signature is wrong" } };
  }
  if (typeof msg.body?.id !== "string") return { status: 400, body: { error: 'send JSON with an "id"' } };

  // The job is on disk before the sender is answered. Its key makes one job of a delivery that is sent twice.
  const job = await ctx.enqueue({ body: msg.body, key: msg.body.id });
  return { status: 202, body: { job: job.id } };
}) satisfies Handler<Delivery>;
