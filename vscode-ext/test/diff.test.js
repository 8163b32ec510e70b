import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { call, edit, held } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const lines = (changes = {}) => Array.from({ length: 24 }, (_, index) => changes[index + 1] ?? `line ${index + 1}.`);
const textOf = (changes) => `${lines(changes).join("\n")}\n`;
const json = '{\n  "old": 1 2,\n  "value": true\n}\n';

const { model, editor, window, project, page, panel } = await suite({
  files: { "unsaved.txt": textOf(), "data.json": json, "auto.json": json },
});
const proposedLine = (text) => window.diff.locator(".editor.modified .view-line", { hasText: text });

beforeEach(async () => {
  await window.command("View: Close All Editors");
  await window.command("Notifications: Clear All Notifications");
  await window.newChat();
});

async function propose(name, bytes = textOf()) {
  project.write(name, bytes);
  model.will(edit(name, "line 5.", "five."), "That is all.");
  await window.send("Change it");
  await window.diffIsShown();
}

async function typeInProposal(text) {
  await proposedLine("five.").click();
  await page.keyboard.press("End");
  await page.keyboard.type(text);
  await page.locator(".tab.dirty").waitFor();
}

async function decided() {
  await window.answered("That is all.");
  await window.diff.waitFor({ state: "detached" });
  assert.equal(await window.approval.count(), 0);
  return model.heard();
}

test("ask, diff, Accept; then the turn's diff, and Undo", async () => {
  await propose("tide.txt");
  await window.tab("tide.txt (proposed change)").waitFor();
  await page.keyboard.type("still here");
  assert.equal(await window.box.inputValue(), "still here", "the chat keeps the focus");
  assert.equal(project.read("tide.txt"), textOf());

  await window.button("Accept").click();
  assert.match(await decided(), /Edited tide.txt/);
  assert.equal(project.read("tide.txt"), textOf({ 5: "five." }));

  const changes = panel.getByRole("group", { name: "Changed files" });
  await changes.getByRole("button", { name: /tide.txt/ }).click();
  await window.diff.locator(".editor.original .view-line", { hasText: "line 5." }).waitFor();
  await proposedLine("five.").waitFor();
  await window.button("Undo").click();
  await window.button("Undo changes").click();
  await changes.getByText("Undone").waitFor();
  assert.equal(project.read("tide.txt"), textOf());
});

test("the model reads the reason for a Reject, from the panel and from the title bar", async () => {
  await propose("rejected.txt");
  await panel.getByLabel("Reason for rejecting").fill("Use digits");
  await window.button("Reject").click();
  assert.match(await decided(), /rejected this.*Use digits/);

  await window.newChat();
  await propose("rejected.txt");
  await window.titleButton("Reject change").click();
  await window.type("Still no");
  assert.match(await decided(), /rejected this.*Still no/);
  assert.equal(project.read("rejected.txt"), textOf());
});

test("an edited proposal is written in the file's own encoding, and the model is told", async () => {
  const saved = (changes) => Buffer.from(`\ufeff${textOf(changes).replaceAll("\n", "\r\n")}`, "utf16le");
  await propose("wide.txt", saved());
  await typeInProposal(" é");
  await window.titleButton("Accept change").click();
  assert.match(await decided(), /user edited your change[^]*\n-five\.\n\+five\. é\n/);
  assert.deepEqual(project.read("wide.txt", null), saved({ 5: "five. é" }));
});

test("a single hunk can be reverted", async () => {
  project.write("hunks.txt", textOf({ 5: "ebb", 20: "ebb" }));
  model.will(
    call("edit_file", { path: "hunks.txt", old_text: "ebb", new_text: "flood", replace_all: true }),
    "That is all.",
  );
  await window.send("Change both");
  await window.diffIsShown();
  const revert = window.diff.locator('.gutterItem [aria-label^="Revert Block"]');
  // The editor draws its gutter again while the diff settles.
  await eventually(async () => {
    assert.equal(await revert.count(), 2);
    await revert.last().click({ force: true });
  });
  await page.locator(".tab.dirty").waitFor();
  await window.button("Accept").click();
  assert.match(await decided(), /-flood\n\+ebb/);
  assert.equal(project.read("hunks.txt"), textOf({ 5: "flood", 20: "ebb" }));
});

test("a file that changed on disk is not written, and edits to the proposal are kept", async () => {
  await propose("stale.txt");
  await typeInProposal(" mine");
  project.write("stale.txt", "theirs\n");
  await window.button("Accept").click();
  assert.match(await decided(), /stale.txt changed after.*nothing was written/);
  await window.lastTurn.getByText("stale.txt changed after").waitFor();
  await window.toast("stale.txt changed after").waitFor();
  assert.equal(project.read("stale.txt"), "theirs\n");
  await page.locator('.monaco-editor[data-uri^="untitled"] .view-line', { hasText: "five. mine" }).waitFor();
  await window.command("View: Revert and Close Editor");
});

test("edits to a proposal outlast its rejection", async () => {
  await propose("rejected.txt");
  await typeInProposal(" mine");
  await window.button("Reject").click();
  await page.locator('.monaco-editor[data-uri^="untitled"] .view-line', { hasText: "five. mine" }).waitFor();
  await window.command("View: Revert and Close Editor");
});

test("a file with unsaved edits is not written", async () => {
  await (await window.openFile("unsaved.txt")).click();
  await page.keyboard.type("draft");
  await propose("unsaved.txt");
  await window.approval.getByText("has unsaved edits").waitFor();
  await window.button("Accept").click();
  assert.match(await decided(), /unsaved.txt has unsaved edits/);
  await window.lastTurn.getByText("has unsaved edits").waitFor();
  assert.equal(project.read("unsaved.txt"), textOf());
  await page.locator(".tab.dirty").click();
  await window.command("View: Revert and Close Editor");
});

test("Stop, New chat and switching chats each withdraw the waiting change", async () => {
  const switchChats = async () => {
    await window.button("History").click();
    await panel.locator('.history [aria-current="false"]').first().click();
  };
  for (const leave of [() => window.button("Stop").click(), () => window.newChat(), switchChats]) {
    await propose("withdrawn.txt");
    await leave();
    await window.diff.waitFor({ state: "detached" });
    await window.approval.waitFor({ state: "detached" });
    await window.button("Stop").waitFor({ state: "detached" });
  }
  assert.equal(project.read("withdrawn.txt"), textOf());
});

test("a reload keeps the edits to a proposal and the queue, and leaves no stale tab or false refusal", async () => {
  await propose("reloaded.txt");
  await window.send("Queued words");
  await typeInProposal(" mine");
  await eventually(() => assert.match(editor.remembered(), /five. mine/));
  await window.reload();
  await page.locator('.monaco-editor[data-uri^="untitled"] .view-line', { hasText: "five. mine" }).waitFor();
  await window.tab("reloaded.txt").waitFor({ state: "detached" });
  await window.button("Go on").waitFor();
  assert.doesNotMatch(await window.lastTurn.innerText(), /nobody is there/);
  assert.equal(await window.box.inputValue(), "Queued words");
  await window.command("View: Revert and Close Editor");
});

test("a diff opens beside the file that someone is in, and takes none of their keys", async () => {
  project.write("beside.txt", textOf());
  const reply = held("", edit("beside.txt", "line 5.", "five."));
  model.will(reply, "That is all.");
  await window.send("Change it");
  const own = await window.openFile("unsaved.txt");
  await own.click();
  reply.release();
  await window.diffIsShown();
  await page.keyboard.type("mine");
  await own.getByText("mine").waitFor();
  await window.command("View: Revert and Close Editor");
  await window.button("Reject").click();
  await decided();
});

test("a command shows in full, and a queued message does not approve it", async () => {
  const command = `echo ${"long ".repeat(100)}> ran.txt\necho first; until [ -e go ]; do sleep 0.1; done`;
  model.will(call("run_command", { command }), "That is all.");
  await window.send("Run it");
  assert.equal(await window.approval.locator("pre").textContent(), command);
  await window.send("yes");
  await panel.getByRole("list", { name: "Queued messages" }).getByText("yes").waitFor();
  assert.equal(project.has("ran.txt"), false);

  await window.button("Accept").click();
  await panel.getByLabel("Output so far").getByText("first").waitFor();
  project.write("go", "");
  assert.match(await decided(), /first[^]*\n\nyes$/);
  assert.equal(project.has("ran.txt"), true);
});

test("new errors go back to the model, and old ones do not", async () => {
  await window.openFile("data.json");
  await page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  model.will(edit("data.json", '"value": true', '"value": "open'), "That is all.");
  await window.send("Break it");
  await window.button("Accept").click();
  const heard = await decided();
  assert.match(heard, /reports new errors.*\ndata.json:3: Unexpected end of string/);
  assert.doesNotMatch(heard, /data.json:2/);
});

test("with autoApproveWrites no diff opens, the row says so, and errors still go back", async () => {
  await editor.configure(window, { "helve.autoApproveWrites": true, "helve.effort": "low" });
  await eventually(async () => assert.equal(await panel.getByLabel("Effort", { exact: true }).inputValue(), "low"));
  model.will(edit("auto.json", '"value": true', '"value": "open'), "That is all.");
  await window.send("Break it");
  const heard = await decided();
  assert.match(heard, /auto.json:3: Unexpected end of string/);
  assert.doesNotMatch(heard, /auto.json:2/);
  await window.lastTurn.getByText("auto-approved").waitFor();

  const reply = held("", edit("auto.json", "old", "new"));
  model.will(reply);
  await window.send("Once more");
  await editor.configure(window, { "helve.effort": "high" });
  await eventually(async () => assert.equal(await panel.getByLabel("Effort", { exact: true }).inputValue(), "high"));
  reply.release();
  await window.approval.waitFor();
});
