import type { Handler } from "@paddock-sandbox/guest";

export default ((msg) => {
  const name = new URL(msg.url, "http://localhost").searchParams.get("name") ?? "world";
  console.log("greeting", name);
  return { hello: name };
}) satisfies Handler;
