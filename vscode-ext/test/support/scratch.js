import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";

/** The limit only turns a hang into a failure. */
export const PATIENCE_MS = Number(process.env.HELVE_TEST_PATIENCE_MS ?? 60_000);

/** A workspace inside a folder that also serves as the user's home. */
export function scratch(files = {}, workspace = "project") {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "helve-")));
  const path = (name = "") => join(home, workspace, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  };
  mkdirSync(path());
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    home,
    path,
    write,
    read: (name, encoding = "utf8") => readFileSync(path(name), encoding),
    has: (name) => existsSync(path(name)),
    env: { PATH: process.env.PATH, HOME: home, HELVE_HOME: join(home, "helve") },
    remove: () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }),
  };
}

/** Repeats `check` until it stops throwing. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(50);
    }
  }
}
