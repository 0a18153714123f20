// Starts bin/paddock for the tests that run in Node. `make build` builds it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const token = "operator-token-for-tests";
export const binary = fileURLToPath(new URL("../bin/paddock", import.meta.url));

export function scratch() {
  const folder = mkdtempSync(`${tmpdir()}/paddock-test-`);
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function serve(...flags) {
  const ports = ["--listen=127.0.0.1:0", "--gateway=127.0.0.1:0"];
  const server = spawn(binary, ["serve", `--data=${scratch()}`, "--log-format=json", ...ports, ...flags], {
    env: { PADDOCK_OPERATOR_TOKEN: token },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  const kill = () => server.kill("SIGKILL") && exited;
  after(kill);
  for await (const line of createInterface({ input: server.stderr })) {
    if (!line.includes('"msg":"serving"')) continue;
    server.stderr.resume();
    const { api, gateway } = JSON.parse(line);
    return { url: api, gateway, kill };
  }
  throw new Error("the server did not start");
}

export async function openBrowser() {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  after(() => browser.close());
  return browser;
}
