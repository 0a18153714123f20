import assert from "node:assert/strict";
import { test } from "node:test";
import { Paddock } from "@paddock-sandbox/client";
import { openBrowser, serve, token } from "../../../../tools/test-server.mjs";

const { url } = await serve("--breaker-threshold=1", "--breaker-cooldown=60s");
const browser = await openBrowser();
const markup = '<img src=x onerror="document.title=1"><b id=injected>';

async function tenantWith(tenant, sources, settings = {}) {
  const paddock = new Paddock({ url, token, tenant, attempts: 1 });
  await paddock.tenants.putTenant({ settings: {} });
  for (const source of sources) {
    const { ref } = await paddock.deploy("app", { source });
    await paddock.mounts.putMount({ name: "app", mount: { path: "/app", ref, ...settings } });
  }
  return paddock;
}

/** Signs in by keyboard. The test fails on a script error, or on anything that the policy blocks. */
async function open(t, key, route = "") {
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()));
  page.on("dialog", (dialog) => dialog.accept());
  t.after(async () => {
    assert.deepEqual([errors, await page.locator("#injected").count()], [[], 0]);
    await page.close();
  });
  await page.goto(`${url}/console/#/${route}`);
  await page.locator("input:focus").pressSequentially(key);
  await page.keyboard.press("Enter");
  return page;
}

const tokenFor = async (paddock, role) => (await paddock.tokens.createToken({ role })).token;

async function tabTo(page, name) {
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press("Tab");
    if ((await page.evaluate(() => document.activeElement.textContent)) === name) return;
  }
  assert.fail(`the keyboard does not reach "${name}"`);
}

test("the page has a strict policy, and a wrong token is told so", async (t) => {
  const policy = (await fetch(`${url}/console/`)).headers.get("content-security-policy");
  assert.match(policy, /default-src 'none'; script-src 'self';.*require-trusted-types-for 'script'/);
  assert.match(await (await open(t, "wrong")).getByRole("alert").textContent(), /unauthorized/);
});

test("a mount is rolled back by keyboard", async (t) => {
  const paddock = await tenantWith("rollback", ["export default () => 'one'", "export default () => 'two'"]);
  const page = await open(t, await tokenFor(paddock, "admin"), "mounts");
  await page.getByText("Roll back").waitFor();
  await tabTo(page, "Roll back");
  const rolledBack = page.waitForResponse(/:rollback/);
  await page.keyboard.press("Enter");
  await rolledBack;
  assert.equal((await paddock.invoke({ url: "/app" })).text(), "one");
});

test("a failure leads from the overview to its line, all as text", async (t) => {
  const source = `export default () => {\n  console.log(${JSON.stringify(markup)});\n  throw new Error(${JSON.stringify(markup)});\n}`;
  const paddock = await tenantWith("failing", [source]);
  await assert.rejects(paddock.invoke({ url: "/app" }));
  const page = await open(t, await tokenFor(paddock, "read"));
  await page.getByRole("img", { name: "Failures: at most 1" }).waitFor();
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["overview", "mounts", "logs", "trace"]);
  await page.locator("td a").click();
  assert.match(await page.locator("mark").textContent(), /^3 +throw new Error/);
  assert((await page.locator(".verdict").textContent()).includes(markup));
  assert.equal(await page.locator("td .text").first().textContent(), markup);
});

test("logs are live, and filtered", async (t) => {
  const paddock = await tenantWith("tailing", ["export default (msg) => console.log(msg.body)"]);
  const page = await open(t, await tokenFor(paddock, "read"), "logs?source=console");
  await page.getByText("live").waitFor();
  for (const body of ["apples", `pears ${markup}`]) await paddock.invoke({ url: "/app", body });
  await page.getByText("pears").waitFor();
  assert.equal(await page.locator("tbody tr").count(), 2);
  await page.getByLabel("Contains").fill("apples");
  await page.keyboard.press("Enter");
  await page.getByText("pears").waitFor({ state: "detached" });
  await page.getByText("apples").waitFor();
});

test("a token that may only invoke gets that pane alone", async (t) => {
  const paddock = await tenantWith("invoking", [
    "export default (msg) => ({ mediaType: 'text/html', body: msg.body.html })",
  ]);
  const page = await open(t, await tokenFor(paddock, "invoke"));
  await page.getByLabel("Method").selectOption("POST");
  await page.getByLabel("Body").fill(JSON.stringify({ html: markup }));
  await page.getByLabel("Path and query").fill("/app");
  await page.keyboard.press("Enter");
  assert.equal(await page.locator(".body").textContent(), markup);
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["invoke"]);
});

test("the operator sees an open breaker, and closes it", async (t) => {
  const paddock = await tenantWith("looping", ["export default () => { for (;;); }"], { limits: { wallClockMs: 50 } });
  await assert.rejects(paddock.invoke({ url: "/app" }));
  const page = await open(t, token);
  await page.getByLabel("Tenant").selectOption("looping");
  await page.getByText("wall_clock_ms in app").waitFor();
  await page.getByText("Close it now").click();
  await page.getByText("Closed").waitFor();
  assert.equal((await paddock.tenants.getTenant({})).tenant.breaker.open, false);
});
