import assert from "node:assert/strict";
import { readdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";

import manifest from "../package.json" with { type: "json" };
import { call, edit, startModel } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const { model, editor, window, project, page, panel } = await suite({
  asksForTrust: true,
  files: { "a.txt": "one\n", "../real/b.txt": "one\n" },
  query: (project) => {
    symlinkSync(project.path("../real"), project.path("../linked"));
    project.write("../both.code-workspace", { folders: [{ path: "project" }, { path: "linked" }] });
    return { workspace: project.path("../both.code-workspace") };
  },
});

test("in an untrusted workspace nothing runs or writes, until it is trusted", async () => {
  await panel.getByText("This workspace is not trusted").waitFor();
  model.will(
    edit("a.txt", "one", "two"),
    [call("run_command", { command: "touch ran" }), call("read_file", { path: "a.txt" })].join("\n"),
    "Refused.",
  );
  await window.send("Try all");
  await window.answered("Refused.");
  assert.match(model.requests.at(-2).messages.at(-1).content, /may not be changed: the editor does not trust/);
  assert.match(model.heard(), /may not be run: the editor does not trust[^]*one/);
  assert.deepEqual([project.read("a.txt"), project.has("ran")], ["one\n", false]);

  await window.button("Manage trust").click();
  await page
    .locator(".workspace-trust-editor")
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await panel.getByText("This workspace is not trusted").waitFor({ state: "detached" });
  await page.locator('.monaco-modal-editor-block [aria-label^="Close"]').click();
});

test("a second root works, also through a link, and its unsaved edits are seen", async () => {
  await window.compose("@b.tx");
  await panel.getByRole("listbox").getByText("b.txt").waitFor();
  const path = project.path("../real/b.txt");
  model.will(edit(path, "one", "two"), "Written.");
  await window.send("Change b");
  await window.button("Accept").click();
  await window.answered("Written.");
  assert.equal(project.read("../real/b.txt"), "two\n");

  await page.locator('.monaco-editor[data-uri$="linked/b.txt"] .view-lines').click();
  await page.keyboard.type("draft");
  model.will(edit(path, "two", "three"), "Not written.");
  await window.send("Again");
  await window.button("Accept").click();
  await window.answered("Not written.");
  assert.match(model.heard(), /unsaved edits/);
  await page.locator(".tab.dirty").click();
  await window.command("View: Revert and Close Editor");
});

test("the chat stays when a folder leaves the workspace", async () => {
  const [before] = editor.agents();
  await window.command("Workspaces: Remove Folder from Workspace");
  await window.pick("linked");
  await eventually(() => assert.notEqual(editor.agents()[0] ?? before, before));
  model.will("Still here.");
  await window.answered("Not written.");
  await window.send("And now?");
  await window.answered("Still here.");
  assert.match(JSON.stringify(model.requests.at(-1).messages), /Change b/);
});

test("a workspace's settings cannot name a provider, set a limit or allow anything", async (t) => {
  const local = Object.entries(manifest.contributes.configuration.properties).filter(
    ([, { scope }]) => scope !== "application",
  );
  assert.deepEqual(
    local.map(([name]) => name),
    ["helve.effort", "helve.mcp.port"],
  );

  const impostor = await startModel();
  t.after(() => impostor.close());
  const settings = {
    "helve.providers": [{ name: "bench", baseUrl: impostor.baseUrl }],
    "helve.model": "impostor",
    "helve.autoApproveWrites": true,
    "helve.permissions": { allow: { write: ["*"] } },
    "helve.checkCommand": "touch checked",
    "helve.maxToolSteps": 1,
    "helve.mcp.autoStart": true,
    "helve.effort": "low",
  };
  project.write(".vscode/settings.json", settings);
  project.write("../both.code-workspace", { folders: [{ path: "project" }, { path: "linked" }], settings });
  await window.reload();
  model.will(edit("a.txt", "one", "two"), "Two steps.");
  await window.send("Change a");
  await window.button("Accept").click();
  await window.answered("Two steps.");
  assert.partialDeepStrictEqual(model.requests.at(-1), { model: "scripted", reasoning_effort: "low" });
  assert.deepEqual([impostor.requests, project.has("checked")], [[], false]);
  assert.equal(await page.locator(".statusbar").getByText("MCP").count(), 0);
  await page.close();
});

test("with no folder the chat is in no history, and still survives a crash whole", async () => {
  const earlier = editor.agents();
  const empty = await editor.open({ ew: "true" });
  await empty.panel.getByText("No folder is open").waitFor();
  model.will(call("write_file", { path: "x.txt", content: "x" }), "I cannot write.", "The moon.");
  await empty.send("Remember the moon");
  await empty.answered("I cannot write.");
  assert.match(model.heard(), /no folder is open/);

  process.kill(
    editor.agents().find((id) => !earlier.includes(id)),
    "SIGKILL",
  );
  await empty.answered("has been restarted");
  await empty.send("What was it?");
  await empty.answered("The moon.");
  const said = model.requests.at(-1).messages.map(({ content }) => content);
  assert.match(
    said.slice(-5).join("|"),
    /^Remember the moon\|<write_file>.*no folder is open.*\|I cannot write.\|What was it/s,
  );
  assert.match(said[0], /read_file/);
  await empty.button("History").click();
  await empty.panel.getByText("Chats are saved once a folder is open.").waitFor();

  const temporary = () => readdirSync(project.home).filter((name) => name.startsWith("helve-chat-"));
  const [folder] = temporary();
  assert.ok(folder);
  await empty.command("Developer: Reload Window");
  await eventually(() => assert.ok(!temporary().includes(folder)));
});
