import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import Koa from "koa";
import { parts } from "./parts.ts";

const app = new Koa();

app.use(async (context) => {
  if (context.path === "/parts") {
    context.body = Readable.from(parts());
  } else if (context.path.startsWith("/orders/")) {
    context.cookies.set("a", "1").set("b", "2");
    context.status = 201;
    context.body = { id: context.path.split("/")[2], got: await json(context.req) };
  }
});

app.listen(3000);
