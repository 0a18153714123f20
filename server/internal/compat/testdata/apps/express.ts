import { Readable } from "node:stream";
import express from "express";
import { parts } from "./parts.ts";

const app = express().use(express.json());

app.post("/orders/:id", (request, response) => {
  response.status(201).cookie("a", "1").cookie("b", "2").json({ id: request.params.id, got: request.body });
});
app.get("/parts", (_, response) => Readable.from(parts()).pipe(response));

app.listen(3000);
