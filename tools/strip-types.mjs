// Lets Node 20, which knows no TypeScript, run the tests: `node --import ./tools/strip-types.mjs FILE.ts`.
import { readFile } from "node:fs/promises";
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";
import { transform } from "esbuild";

// Node loads this file once more, on a thread of its own, for the hook below.
if (isMainThread) {
  register(import.meta.url);
  process.setSourceMapsEnabled(true);
}

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const options = { loader: "ts", sourcemap: "inline", sourcefile: url };
  const { code } = await transform(await readFile(new URL(url), "utf8"), options);
  return { format: "module", source: code, shortCircuit: true };
}
