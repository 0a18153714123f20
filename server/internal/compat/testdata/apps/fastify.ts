import { Readable } from "node:stream";
import Fastify from "fastify";
import { parts } from "./parts.ts";

const app = Fastify({ logger: true });

app.post<{ Params: { id: string } }>("/orders/:id", { schema: { body: { type: "object" } } }, (request, reply) => {
  reply.code(201).header("set-cookie", ["a=1", "b=2"]).send({ id: request.params.id, got: request.body });
});
app.get("/parts", (_, reply) => reply.send(Readable.from(parts())));

await app.listen({ port: 3000 });
