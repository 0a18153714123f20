// Relays a model's answer token by token, as plain text. With `inject` on the grant "fetch", the
// key is added outside the sandbox, and this code never sees it. It mostly waits, so many calls share an
// instance, and a caller who hangs up ends the call to the model.
//
//   paddock deploy model-proxy.ts --mount /chat --instance-concurrency 500 \
//     --allow api.example.com --config MODEL_URL=https://api.example.com/v1/chat/completions
import type { FetchModule } from "@paddock-sandbox/guest";

/** Turns server-sent events into their text. An event may be split between chunks. */
function tokens(): TransformStream<string, string> {
  let rest = "";
  return new TransformStream({
    transform(chunk, out): void {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines.filter((line) => line.startsWith("data: {"))) {
        out.enqueue(JSON.parse(line.slice("data: ".length)).choices[0]?.delta.content ?? "");
      }
    },
  });
}

export default {
  async fetch(request, env) {
    const reply = await fetch(env.MODEL_URL, {
      method: "POST",
      signal: request.signal,
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ stream: true, messages: [{ role: "user", content: await request.text() }] }),
    });
    if (!reply.ok || !reply.body) return new Response(`The model answered ${reply.status}.`, { status: 502 });
    const text = reply.body.pipeThrough(new TextDecoderStream()).pipeThrough(tokens());
    return new Response(text.pipeThrough(new TextEncoderStream()), { headers: { "content-type": "text/plain" } });
  },
} satisfies FetchModule<{ MODEL_URL: string }>;
