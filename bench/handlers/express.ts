import express from "express";

declare const process: { env: Record<string, string | undefined> };

// A module that reads the clock at top level is never evaluated ahead.
if (process.env.READS_CLOCK) Date.now();

const app = express();
app.post("/h", (request: { query: object }, response: { json(body: object): void }) => response.json(request.query));
app.listen(3000);
