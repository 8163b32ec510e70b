// Starts the real binary on a scratch workspace, for the length of one test.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const binary = process.env.HELVE_BIN ?? join(import.meta.dirname, "../../target/debug/helve");
export const token = "test-token";

export const succeeds = (program, ...args) => spawnSync(program, args).status === 0;

export function workspace(t) {
  const folder = mkdtempSync(join(tmpdir(), "helve-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const root = join(folder, "project");
  mkdirSync(root);
  writeFileSync(join(root, "tide.txt"), "low\r\nslack\r\n");
  return {
    folder,
    root,
    env: { PATH: process.env.PATH, HOME: folder, HELVE_HOME: join(folder, "home"), HELVE_MCP_TOKEN: token },
    tide: () => readFileSync(join(root, "tide.txt"), "utf8"),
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
