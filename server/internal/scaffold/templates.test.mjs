import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { binary, scratch, serve, token } from "../../../tools/test-server.mjs";

const { url, gateway } = await serve();
const headers = { authorization: `Bearer ${token}` };
const tsc = fileURLToPath(new URL("../../../node_modules/.bin/tsc", import.meta.url));

function run(cwd, command, ...args) {
  const env = { PATH: process.env.PATH, PADDOCK_BINARY: binary, PADDOCK_URL: url, PADDOCK_TOKEN: token };
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

for (const template of ["hello", "webhook", "api", "mcp", "cron"]) {
  test(`the template ${template} has right types, passes its own test, deploys and answers`, async () => {
    const folder = scratch();
    run(folder, binary, "init", `--template=${template}`);
    run(folder, tsc);
    assert.match(run(folder, process.execPath, "--test", "--test-reporter=tap"), /^# pass [1-9]/m);
    const [{ after }] = JSON.parse(run(folder, binary, "deploy", "--json")).changes;
    assert.deepEqual([after.realTime, after.record], [true, "failures"]);
    assert.equal((await fetch(gateway + after.path, { headers })).status, 200);
  });
}

test("the stock MCP client can use the template's server", async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${gateway}/mcp`), { requestInit: { headers } }));
  assert.equal((await client.listTools()).tools[0].name, "add");
  assert.equal((await client.callTool({ name: "add", arguments: { a: 1, b: 2 } })).content[0].text, "3");
  await client.close();
});
