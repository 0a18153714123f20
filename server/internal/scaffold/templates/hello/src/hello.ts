import type { Handler } from "@paddock-sandbox/guest";

interface Config {
  greeting: string;
}

export default ((msg, ctx) => {
  const name = new URL(msg.url, "http://localhost").searchParams.get("name") ?? "world";
  console.log("greeting", name);
  return { message: `${ctx.config.greeting}, ${name}!` };
}) satisfies Handler<unknown, Config>;
