// The real Codex and opencode each edit a file through `helve proxy`, set up by what `--print-config` prints.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { CODEX_QUIET, OPENCODE_QUIET, peer } from "../speed/peers.js";
import { binary } from "./helve.js";
import { call, startProxy } from "./proxying.js";

async function run(program, words, options) {
  const running = promisify(execFile)(program, words, { timeout: 120_000, ...options });
  running.child.stdin.end();
  return (await running).stdout;
}

/** `replies` gets the workspace's folder. */
async function start(t, client, file, replies, ...flags) {
  const proxy = await startProxy(t, [], ...flags);
  const { folder: cwd, env, words, service } = proxy;
  service.replies.push(...replies(cwd));
  const config = await run(binary, [...words, "--print-config", client], { env });
  const save = (text) => {
    mkdirSync(dirname(join(env.HOME, file)), { recursive: true });
    writeFileSync(join(env.HOME, file), text);
  };
  return { ...proxy, config, save, options: { cwd, env: { ...env, PWD: cwd } } };
}

for (const [model, edit] of [
  ["unknown-to-it", call("exec_command", { cmd: "sed -i s/low/high/ tide.txt" })],
  [
    "gpt-5.5",
    call("apply_patch", { input: "\n*** Begin Patch\n*** Update File: tide.txt\n@@\n-low\n+high\n*** End Patch\n" }),
  ],
]) {
  test(`Codex edits a file, with the model ${model}`, async (t) => {
    const replies = () => [`I will look.\n${call("exec_command", { cmd: "cat tide.txt" })}`, edit, "The tide is high."];
    const { config, save, options, tide, service } = await start(
      t,
      "codex",
      ".codex/config.toml",
      replies,
      "--model",
      model,
    );
    save(`check_for_update_on_startup = false\n${config}\n${CODEX_QUIET}`);
    // Its own sandbox cannot start inside another namespace.
    const words = ["exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "Raise the tide"];
    assert.match(await run(peer("@openai/codex-*/vendor/*/bin/codex"), words, options), /The tide is high/);
    assert.match(tide(), /^high\r?\nslack\r\n$/);
    const [, second, third] = service.requests.map(({ messages }) => messages);
    assert.match(second.at(-1).content, /<tool_result>[^]*slack/);
    assert.deepEqual(third.slice(0, second.length), second);
  });
}

test("opencode edits a file", async (t) => {
  const replies = (folder) => {
    const filePath = join(folder, "tide.txt");
    return [
      call("read", { filePath }),
      call("edit", { filePath, oldString: "low", newString: "high" }),
      "The tide is high.",
    ];
  };
  const { config, save, options, tide, service } = await start(
    t,
    "opencode",
    ".config/opencode/opencode.json",
    replies,
  );
  save(config);
  const words = ["run", "--pure", "--title", "Tide", "Raise the tide"];
  const printed = await run(peer(`opencode-${process.platform}-${process.arch}/bin/opencode`), words, {
    ...options,
    env: { ...options.env, ...OPENCODE_QUIET },
  });
  assert.match(printed, /The tide is high/);
  assert.equal(tide(), "high\r\nslack\r\n");
  assert.match(service.requests[1].messages.at(-1).content, /<tool_result>[^]*slack/);
});
