// Each view shows what the server has, and each action changes that, says so and keeps the focus.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { binary } from "../../../../tools/test-server.mjs";
import { act, buttonOf, cellsOf, markup, open, operator, sees, server, Tenant, visit } from "./harness.ts";

const quoted = JSON.stringify(markup);

test("the page has a strict policy, and links to the manual", async (t) => {
  const policy = (await fetch(`${server.url}/console/`)).headers.get("content-security-policy");
  assert.match(policy ?? "", /default-src 'none'; script-src 'self';.*require-trusted-types-for 'script'/);
  const page = await open(t, operator);
  await page.getByRole("link", { name: "Manual", exact: true }).click();
  await page.getByRole("link", { name: "The console" }).first().click();
  await page.getByRole("heading", { name: "Who may do what" }).waitFor();
});

test("failures come first, and lead to their line and to a recording that replays", async (t) => {
  const tenant = await Tenant.create("failing");
  const source = `export default () => {\n  console.log(${quoted});\n  throw new Error(${quoted});\n}`;
  await tenant.mount("app", source, { record: "failures" });
  for (let i = 0; i < 3; i++) await assert.rejects(tenant.invoke({ url: "/app" }));
  const page = await open(t, await tenant.tokenFor("admin"));
  assert.equal(await page.locator(".groups .figure").textContent(), "3times");

  await page.getByRole("link", { name: markup }).click();
  assert.match(await page.locator("mark").innerText(), /^3\s+throw new Error/);
  assert.equal(await page.locator("td .text").first().textContent(), markup);

  const download = page.waitForEvent("download");
  await act(page, "Download", "paddock replay app-");
  const replay = promisify(execFile)(binary, ["replay", await (await download).path()]);
  const { stdout, stderr } = await replay.catch((failed) => failed);
  assert.match(stdout + stderr, /app\.ts:3/);
});

test("requests are counted on Overview and on Usage", async (t) => {
  const tenant = await Tenant.create("counted");
  await tenant.mount("app", "export default (msg) => msg.body.length");
  await tenant.invoke({ url: "/app", body: "12345" });
  await assert.rejects(tenant.invoke({ url: "/app" }));
  const page = await open(t, await tenant.tokenFor("read"), "overview");
  await page.getByRole("img", { name: "Failures: at most 1" }).waitFor();
  await visit(page, "usage?period=12+months");
  const [, invocations, failures, , , , bytesIn] = await cellsOf(page, "app");
  assert.deepEqual([invocations, failures, bytesIn], ["2", "1", "5 B"]);
  await page.getByRole("img", { name: /Invocations: at most [12]/ }).waitFor();
});

test("logs are live, and filtered", async (t) => {
  const tenant = await Tenant.create("tailing");
  await tenant.mount("app", "export default (msg) => console.log(msg.body)");
  const page = await open(t, await tenant.tokenFor("read"), "logs?source=console");
  await sees(page, "live");
  for (const body of ["apples", `pears ${markup}`]) await tenant.invoke({ url: "/app", body });
  await sees(page, "pears");
  assert.equal(await page.locator("tbody tr").count(), 2);
  await page.getByLabel("Contains").fill("apples");
  await page.keyboard.press("Enter");
  await page.getByText("pears").waitFor({ state: "detached" });
  await sees(page, "apples");
  assert.equal(await page.locator(":focus").getAttribute("name"), "q");
});

test("a mount is rolled back, and the audit tells by whom", async (t) => {
  const tenant = await Tenant.create("rollback");
  for (const word of ["one", "two"]) await tenant.mount("app", `export default () => "${word}"`);
  const page = await open(t, await tenant.tokenFor("admin"), "mounts");
  await act(page, "Roll back", "app now runs app@");
  assert.equal((await tenant.invoke({ url: "/app" })).text(), "one");
  await visit(page, "audit");
  assert.match((await cellsOf(page, "RollbackMount")).join("|"), /the admin \(.+\)\|RollbackMount\|app\|.*ref/);
});

test("one canary is promoted, and another withdrawn", async (t) => {
  const tenant = await Tenant.create("canaries");
  const { ref } = await tenant.deploy("next", { source: "export default () => 'new'" });
  for (const name of ["good", "bad"]) {
    await tenant.mount(name, "export default () => 'old'", { canary: { ref, percent: 100 }, config: { kept: 1 } });
  }
  await tenant.invoke({ url: "/bad" });
  const page = await open(t, await tenant.tokenFor("deploy"), "canaries");
  assert.deepEqual((await cellsOf(page, "next@")).slice(2, 4), ["100%", "1"]);
  await act(page, "Promote: good", "good now runs next@");
  await act(page, "Withdraw: bad", "The canary of bad is withdrawn.");
  assert.equal((await tenant.invoke({ url: "/good" })).text(), "new");
  assert.equal((await tenant.invoke({ url: "/bad" })).text(), "old");
  assert.deepEqual((await tenant.mounts.getMount({ name: "bad" })).mount?.config, { kept: 1 });
});

test("a failed job shows its cause and is retried, and a waiting one is cancelled", async (t) => {
  const tenant = await Tenant.create("jobs");
  await tenant.mount("app", `export default () => { throw new Error(${quoted}) }`, { retry: { attempts: 1 } });
  const failed = await tenant.addJob("/app");
  await tenant.waitForJob(failed);
  const waiting = await tenant.addJob("/app", 3_600_000);
  const page = await open(t, await tenant.tokenFor("admin"), "jobs");
  await act(page, `Cancel: job ${waiting}`, "is cancelled");
  assert.equal((await tenant.waitForJob(waiting)).state, "cancelled");

  await page.getByTitle(failed).click();
  await page.locator(".verdict", { hasText: markup }).waitFor();
  await tenant.mount("app", "export default () => 'mended'");
  await act(page, "Retry", "will run again");
  assert.equal(await page.locator(".body").textContent(), "mended");
});

test("a schedule shows its next tick, and is run by hand", async (t) => {
  const tenant = await Tenant.create("schedules");
  const schedules = [{ cron: "@every 87600h", timeZone: "Asia/Tokyo", url: "/tick" }];
  await tenant.mount("app", "export default (msg) => msg.url", { schedules });
  const page = await open(t, await tenant.tokenFor("admin"), "schedules");
  assert.match((await cellsOf(page, "app")).join("|"), /@every 87600h\|Asia\/Tokyo\|\/app\/tick\|in /);
  await act(page, "Run now", "A tick of app was added");
  await page.locator('td[data-label="Recent tick"] a').click();
  assert.equal(await page.locator(".body").textContent(), "/app/tick");
});

test("state is listed, edited and deleted", async (t) => {
  const tenant = await Tenant.create("state");
  await tenant.mount("app", "export default (msg, ctx) => [ctx.state.get(msg.body)]");
  const page = await open(t, await tenant.tokenFor("admin"), "state");
  const stored = async (): Promise<unknown> => (await tenant.invoke({ url: "/app", body: markup })).json();
  await page.getByLabel("Key", { exact: true }).fill(markup);
  await page.getByLabel("Value").fill(markup);
  await act(page, "Save", "is saved");
  assert.deepEqual((await cellsOf(page, markup)).slice(0, 2), [markup, markup]);

  await buttonOf(page, "Edit").click();
  await page.keyboard.type("!");
  await buttonOf(page, "Save").click();
  await page.locator("td", { hasText: `${markup}!` }).waitFor();
  assert.deepEqual(await stored(), [`${markup}!`]);
  await act(page, "Delete", "is deleted");
  assert.deepEqual(await stored(), [null]);
});

test("code is run, a failure marks its line, and the draft outlasts a reload", async (t) => {
  const tenant = await Tenant.create("running");
  const page = await open(t, await tenant.tokenFor("run"));
  await buttonOf(page, "Run").click();
  assert.deepEqual(JSON.parse(await page.locator(".body").innerText()), { total: 19.75 });
  await sees(page, "adding 3 prices");

  const broken = "const order = {};\nexport default ordre;";
  await page.getByLabel("Code", { exact: true }).fill(broken);
  await page.keyboard.press("Control+Enter");
  assert.match(await page.locator("mark").innerText(), /^2\s+export default ordre/);
  assert.equal(await page.locator(".hint code").first().textContent(), "ordre");
  assert.equal(await page.locator(".hint a").getAttribute("href"), "/docs/web-api");
  assert.equal(await page.locator(":focus").getAttribute("name"), "source");
  await page.reload();
  assert.equal(await page.getByLabel("Code", { exact: true }).inputValue(), broken);
});

test("the operator sees who holds the node, and closes an open breaker", async (t) => {
  const tenant = await Tenant.create("zealous");
  await tenant.openBreaker();
  const tailing = await open(t, await tenant.tokenFor("read"), "logs");
  await sees(tailing, "live");
  const page = await open(t, operator, "tenants");
  await page.locator(".meter", { hasText: "Log tails" }).getByText("zealous holds most: 1").waitFor();
  assert.match(await page.locator("tbody tr").first().innerText(), /^zealous\s+open until/);
  await act(page, "Close it now", "The breaker of zealous is closed.");
  assert.equal((await tenant.tenants.getTenant({})).tenant?.breaker?.open, false);
});
