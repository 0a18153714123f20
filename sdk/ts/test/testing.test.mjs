import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { startPaddock } from "@paddock-sandbox/client/testing";
import { binary, scratch } from "../../../tools/test-server.mjs";

function projectOf(settings) {
  const project = scratch();
  writeFileSync(`${project}/paddock.json`, JSON.stringify({ mounts: { app: { entry: "app.js", ...settings } } }));
  writeFileSync(
    `${project}/app.js`,
    "export default (msg, ctx) => { while (msg.body); return ctx.secrets.KEY.length }",
  );
  return project;
}

test("a throw-away Paddock has the project, its secrets and its limits, and then is gone", async () => {
  const project = projectOf({ secrets: { KEY: "api-key" }, limits: { cpuMs: 200 } });
  const paddock = await startPaddock({ project, binary, secrets: { API_KEY: "swordfish" } });
  try {
    assert.equal(await (await paddock.fetch("/app")).json(), 9);
    await assert.rejects(paddock.client.invoke({ url: "/app", body: "spin" }), /cpu_ms/);
  } finally {
    await paddock.stop();
  }
  await assert.rejects(paddock.fetch("/app"));
});

test("a start that fails says why", async () => {
  await assert.rejects(startPaddock({ project: projectOf({ acess: "public" }), binary }), /paddock.json:1.*"access"/);
  await assert.rejects(startPaddock({ binary: `${scratch()}/none` }), /PADDOCK_BINARY/);
});
