import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { beforeEach, test } from "node:test";

import { call, edit, held } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const { model, editor, window, project, page, panel } = await suite({
  files: { "a.txt": "one\n", "b.txt": "one\n", "c.txt": "one\n" },
});
const rule = window.approval.getByRole("textbox", { name: "Rule" });
const mode = panel.getByRole("combobox", { name: "Approvals" });
const kept = panel.getByRole("list", { name: "Kept approvals" }).getByRole("listitem");
const background = panel.getByRole("region", { name: "Background commands" });
const run = (command, more) => call("run_command", { command, ...more });
const modeIs = (value) => eventually(async () => assert.equal(await mode.inputValue(), value));
const choose = (text) => page.locator(".quick-input-list .monaco-list-row", { hasText: text }).click();

/** A length of sleep that no other process on the machine has. */
const uniqueSleep = (index) => `sleep 600.${process.pid}${index}`;
const countRunning = (command) =>
  execFileSync("ps", ["-eo", "args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line === command).length;

beforeEach(() => window.newChat());

async function ask(...calls) {
  model.will(...calls, `Finished ${model.requests.length}.`);
  const last = model.replies.at(-1);
  await window.send("Go");
  return () => window.answered(last);
}

test("a command's rule is corrected, kept for one chat or the workspace, listed and revoked", async () => {
  let finished = await ask(run("mkdir first"), run("mkdir second"));
  await rule.fill("touch *");
  await window.button("Allow for this chat").click();
  await window.approval.getByText("does not cover this request").waitFor();
  assert.equal(await rule.inputValue(), "touch *");
  await rule.fill("mkdir *");
  await window.button("Allow for this chat").click();
  await finished();
  assert.equal(project.has("second"), true);
  await window.button("Permissions").click();
  await kept.filter({ hasText: /Run mkdir \*.*this chat/ }).waitFor();

  await window.newChat();
  finished = await ask(run("mkdir -p third"));
  await window.button("Narrow").click();
  await window.button("Always allow in this workspace").click();
  await finished();
  await window.newChat();
  finished = await ask(run("mkdir -p third"));
  await finished();

  await window.send("/permissions");
  await window.button("Revoke Run mkdir -p third").click();
  await panel.getByText("No approval is kept").waitFor();
  await page.keyboard.press("Escape");
  await ask(run("mkdir -p third"));
  await window.approval.waitFor();
});

test("the diff's title bar keeps a rule, and edits to the proposal outlast a wrong one", async () => {
  const finished = await ask(edit("a.txt", "one", "two"), edit("a.txt", "two", "three"), edit("b.txt", "one", "two"));
  await window.diffIsShown();
  await window.diff.locator(".editor.modified .view-line", { hasText: "two" }).click();
  await page.keyboard.press("End");
  await page.keyboard.type(" mine");
  await page.locator(".tab.dirty").waitFor();
  await rule.fill("docs/");
  await window.button("Allow for this chat").click();
  await window.approval.getByText("does not cover this request").waitFor();
  await window.button("Accept").waitFor();
  await window.diff.locator(".editor.modified .view-line", { hasText: "two mine" }).waitFor();

  await window.titleButton("Allow changes like this").click();
  await choose("Narrow the rule");
  await choose(/Allow for this chat.*a\.txt/);
  await window.tab("b.txt (proposed change)").waitFor();
  assert.equal(project.read("a.txt"), "three mine\n");
  await window.button("Reject").click();
  await finished();
});

test("the switch counts in the middle of a turn and after a crash or a reload, and ends with its chat", async () => {
  await modeIs("ask");
  const reply = held("Soon.\n", edit("c.txt", "one", "two"));
  let finished = await ask(reply, run("touch asked"));
  await window.lastTurn.getByText("Soon.").waitFor();
  await mode.selectOption("acceptEdits");
  await modeIs("acceptEdits");
  reply.release();
  await window.approval.getByText("touch asked").first().waitFor();
  assert.equal(project.read("c.txt"), "two\n");
  await window.button("Reject").click();
  await finished();

  await mode.selectOption("sandbox");
  await modeIs("sandbox");
  process.kill(editor.agents()[0], "SIGKILL");
  await panel.getByText("has been restarted").waitFor();
  await modeIs("sandbox");
  finished = await ask(run("touch unasked"));
  await finished();
  assert.equal(project.has("unasked"), true);

  await window.reload();
  await modeIs("sandbox");
  finished = await ask(run("touch reloaded"));
  await finished();
  assert.equal(project.has("reloaded"), true);

  await window.newChat();
  await modeIs("ask");
  await window.reload();
  await modeIs("ask");
  await ask(run("touch asked"));
  await window.approval.waitFor();
});

test("the switch shows what is in force while the settings change", async () => {
  await modeIs("ask");
  project.write("../helve/config.jsonc", { autoApproveWrites: true });
  const finished = await ask(edit("b.txt", "one", "two"));
  await finished();
  await modeIs("acceptEdits");
  project.write("../helve/config.jsonc", {});
  await ask(edit("b.txt", "two", "three"));
  await window.approval.waitFor();
  await modeIs("ask");

  await editor.configure(window, { "helve.autoApproveWrites": false });
  await modeIs("ask");
  await editor.configure(window, { "helve.autoApproveWrites": true });
  await modeIs("acceptEdits");
  await editor.configure(window, {});
  await modeIs("ask");
});

test("background commands are listed in every chat, each stops alone, and they end with Helve", async () => {
  const [first, second] = [uniqueSleep(1), uniqueSleep(2)];
  await mode.selectOption("sandbox");
  await modeIs("sandbox");
  const finished = await ask(...[first, second].map((sleep) => run(`echo up; ${sleep}`, { background: true })));
  await finished();
  await window.newChat();
  await window.button(`Stop echo up; ${first}`, background).click();
  await background.getByText(first).waitFor({ state: "detached" });
  await eventually(() => assert.deepEqual([first, second].map(countRunning), [0, 1]));
  await background.getByText(second).waitFor();

  await window.command("Helve: Restart");
  await background.waitFor({ state: "detached" });
  await eventually(() => assert.equal(countRunning(second), 0));
});

test("Stop leaves no process of a command, and New chat and History then work", async () => {
  const sleep = uniqueSleep(3);
  for (const command of [`timeout 600 ${sleep}`, `setsid ${sleep} & sleep 600`]) {
    model.will(run(command));
    await window.send(`Run ${command}`);
    await window.button("Accept").click();
    await eventually(() => assert.equal(countRunning(sleep), 1));
    await window.button("Stop").click();
    await window.answered("Stopped.");
    await eventually(() => assert.equal(countRunning(sleep), 0));

    await window.newChat();
    await window.button("History").click();
    await panel.locator(".history li").getByText(`Run ${command}`).click();
    await window.lastTurn.getByText(`Run ${command}`, { exact: true }).first().waitFor();
    await modeIs("ask");
    await window.newChat();
  }
});
