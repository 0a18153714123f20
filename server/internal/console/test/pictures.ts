// Takes the manual's pictures of the console. `make pictures` runs it.
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { open, visit } from "./harness.ts";
import { sceneFor } from "./scene.ts";

test("pictures", async (t) => {
  const { tenant, traceId } = await sceneFor("acme", "orders");
  const page = await open(t, await tenant.tokenFor("admin"), "mounts");
  await page.setViewportSize({ width: 1280, height: 720 });
  for (const [name, route] of [
    ["console", "failures"],
    ["console-trace", `trace?id=${traceId}`],
    ["console-jobs", "jobs"],
  ]) {
    await visit(page, route);
    await page.screenshot({ path: fileURLToPath(new URL(`../../../../docs/${name}.png`, import.meta.url)) });
  }
});
