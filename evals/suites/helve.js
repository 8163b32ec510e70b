// Starts the real binary on a scratch workspace, for the length of one test.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { scratch } from "../../vscode-ext/test/support/scratch.js";

export const binary = process.env.HELVE_BIN ?? join(import.meta.dirname, "../../target/debug/helve");
export const token = "test-token";

export const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

export function workspace(t) {
  const { home, path, env, read, remove } = scratch({ "tide.txt": "low\r\nslack\r\n" });
  t.after(remove);
  return {
    folder: home,
    root: path(),
    env: { ...env, HELVE_HOME: join(home, "home"), HELVE_MCP_TOKEN: token },
    tide: () => read("tide.txt"),
  };
}

export async function serve(t, ...flags) {
  const site = workspace(t);
  const options = { cwd: site.root, env: site.env, stdio: ["ignore", "pipe", "ignore"] };
  const server = spawn(binary, ["mcp", "--port", "0", ...flags], options);
  t.after(() => server.kill());
  const [url] = await once(createInterface(server.stdout), "line");
  return { ...site, url };
}
