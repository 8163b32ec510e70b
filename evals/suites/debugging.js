// A copy of the buggy programs, served to the official client, whose user approves everything.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { scratch } from "../../vscode-ext/test/support/scratch.js";
import { binary } from "./helve.js";

export function bugs(files = {}) {
  // A space and an accent, since every debugger spells paths in its own way.
  const { home, path, write, remove } = scratch(files, "my bugs é");
  const root = path();
  cpSync(join(import.meta.dirname, "../projects/bugs"), root, { recursive: true, force: false });
  return {
    root,
    write,
    env: { ...process.env, HELVE_HOME: join(home, "home") },
    /** Gives it the suites' own packages, with a folder that can take a runner's cache. */
    install() {
      const packages = join(import.meta.dirname, "node_modules");
      mkdirSync(join(root, "node_modules"), { recursive: true });
      for (const name of readdirSync(packages)) symlinkSync(join(packages, name), join(root, "node_modules", name));
    },
    run: (command) => execFileSync("sh", ["-c", command], { cwd: root, encoding: "utf8" }),
    remove,
  };
}

export async function debugging(t, { files, flags = ["--elicit"], env } = {}) {
  const project = bugs(files);
  const transport = new StdioClientTransport({
    command: binary,
    args: ["mcp", "--stdio", ...flags],
    cwd: project.root,
    env: { ...project.env, ...env },
  });
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  const asked = [];
  client.setRequestHandler(
    "elicitation/create",
    ({ params }) => asked.push(params.message) && { action: "accept", content: {} },
  );
  await client.connect(transport);
  t.after(async () => {
    await client.close();
    project.remove();
  });
  const call = async (isError, name, input, ...patterns) => {
    let result = await client.callTool({ name, arguments: input });
    for (let handle; (handle = /^Still pending.*"(job-\w+)"/s.exec(result.content[0].text)?.[1]);) {
      result = await client.callTool({ name: "wait", arguments: { handle } });
    }
    const { text } = result.content[0];
    if (process.env.HELVE_TEST_SHOW) console.log(`--- ${name} ${JSON.stringify(input)}\n${text}`);
    assert.equal(result.isError, isError, text);
    for (const pattern of patterns) assert.match(text, pattern);
    return text;
  };
  return { ...project, asked, pid: transport.pid, says: call.bind(null, false), refuses: call.bind(null, true) };
}

/** The arguments of `propose_code_fix` for one line. */
export const fix = (path, start_line, old_text, new_text) => ({
  path,
  changes: [{ start_line, old_text, new_text }],
  rationale: "The values show it.",
});

/** The limit only turns a hang into a failure. */
export async function until(isDone) {
  for (const deadline = Date.now() + 30_000; !(await isDone()); await setTimeout(50))
    assert.ok(Date.now() < deadline, `never: ${isDone}`);
}
