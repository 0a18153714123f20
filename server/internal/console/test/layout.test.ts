// Every page is measured at three widths, with long names.
import assert from "node:assert/strict";
import { test } from "node:test";
import { open, operator, sees, visit } from "./harness.ts";
import { routesOf, sceneFor } from "./scene.ts";

const longName = "a-name-of-thirty-nine-characters-for-us";

/** Runs in the page, and describes whatever a reader could not read. */
function flaws(): string[] {
  const found: string[] = [];
  const flag = (flaw: string, element: Element): number => found.push(`${flaw}: ${element.textContent?.slice(0, 60)}`);
  const all = (selector: string): Element[] => [...document.querySelectorAll(selector)];
  for (const element of all("html, .table, .card, td")) {
    if (element.scrollWidth > element.clientWidth + 1) flag("wider than its room", element);
  }
  for (const control of all("a, button, input, select, textarea")) {
    const { left, right } = control.getBoundingClientRect();
    if (left < 0 || right > innerWidth) flag("out of view", control);
  }
  for (const cell of all("td:has(.text)")) {
    if (cell.checkVisibility() && cell.clientWidth < 200) flag("squeezed", cell);
  }
  return found;
}

test("no cell spills, no message is squeezed, and no control is out of view", async (t) => {
  const scene = await sceneFor(longName, longName);
  await scene.tenant.openBreaker();
  const page = await open(t, operator, "trace?id=");
  const found: string[] = [];
  for (const route of routesOf(scene)) {
    await visit(page, `${route}&tenant=${longName}`);
    if (route.startsWith("logs")) await sees(page, "pricing order");
    assert.deepEqual(await page.getByRole("alert").allTextContents(), [], route);
    for (const width of [1280, 600, 390]) {
      await page.setViewportSize({ width, height: 800 });
      found.push(...(await page.evaluate(flaws)).map((flaw) => `${route} at ${width} px, ${flaw}`));
    }
  }
  assert.deepEqual(found, []);
});
