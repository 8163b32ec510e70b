// What was typed is never lost, "Undone" is true, and the panel shows the same after a reload or a crash.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { beforeEach, test } from "node:test";

import { call, edit, held } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const { model, editor, window, project, page, panel } = await suite({
  service: { names: ["scripted", "careful"], contextSize: 8000 },
  files: {
    "café.txt": "Ebb\n",
    ".helve/agents/critic.md": "---\ndescription: Finds fault\nmode: primary\nmodel: careful\n---\nBe harsh.\n",
  },
});
const agent = panel.getByRole("combobox", { name: "Agent" });
const review = panel.getByRole("group", { name: "Plan review" });
const changes = panel.getByRole("group", { name: "Changed files" });
const boxHolds = (text) => eventually(async () => assert.equal(await window.box.inputValue(), text));
const mode = panel.getByRole("combobox", { name: "Approvals" });
const acceptEdits = () => mode.selectOption("acceptEdits");
const upsets = {
  reload: () => window.reload(),
  crash: () => editor.agents().forEach((id) => process.kill(id, "SIGKILL")),
};

beforeEach(() => window.newChat());

async function exchange(message, ...replies) {
  model.will(...replies, `Answer to ${message}`);
  await window.send(message);
  await window.answered(`Answer to ${message}`);
}

async function undo(card) {
  await window.button("Undo", card).click();
  await window.button("Undo changes").click();
}

test("a message that reached no model outlasts a reload, and the picker notices the service's return", async () => {
  model.isUp = false;
  await window.reload();
  await window.send("Are you there?");
  await window.button("Retry", window.lastTurn).waitFor();
  await window.reload();
  await window.lastTurn.getByText("Are you there?").waitFor();
  model.isUp = true;
  await panel.getByRole("option", { name: "careful" }).waitFor({ state: "attached" });
  model.will("I am now.");
  await window.button("Retry", window.lastTurn).click();
  await window.answered("I am now.");
  assert.equal(model.heard(), "Are you there?");
});

test("a message that is too long returns to the box", async () => {
  const long = "tide ".repeat(8000).trim();
  for (const message of [long, `/plan ${long}`]) {
    await window.send(message);
    await window.lastTurn.getByText("does not fit").waitFor();
    await boxHolds(message);
    await window.box.clear();
  }
});

test("each chat has its own draft, and a sent one stays sent", async () => {
  await exchange("The first chat");
  await window.box.fill("Meant for the first");
  await window.newChat();
  await boxHolds("");
  model.will(held("Half of it"));
  await window.send("The second chat");
  await window.lastTurn.getByText("Half of it").waitFor();
  await window.reload();
  await panel.getByRole("article").getByText("The second chat").waitFor();
  await boxHolds("");
  await window.button("History").click();
  await panel.getByRole("button", { name: /^The first chat/ }).click();
  await boxHolds("Meant for the first");
});

test("a plan's edit and review outlast Stop and a reload, and the chat shows what was approved", async () => {
  model.will("1. Raise the tide.", "Built.");
  await window.send("/plan a higher tide");
  await window.button("Edit", review).click();
  const text = review.getByRole("textbox", { name: "Plan" });
  await text.fill("1. Raise it twice.");
  for (const leave of [() => window.button("Stop").click(), () => window.reload()]) {
    await leave();
    await window.lastTurn.getByText("still awaits your review").waitFor();
    await window.button("Go on").click();
    assert.equal(await text.inputValue(), "1. Raise it twice.");
  }
  await window.button("Approve and build").click();
  await window.answered("Built.");
  await panel.getByRole("group", { name: "Your message" }).getByText("Raise it twice.").waitFor();
});

test("a correction goes with the approval of a plan", async () => {
  model.will("1. Raise the tide.", "Built.");
  await window.send("/plan a higher tide");
  await review.getByRole("textbox").fill("In metres");
  await window.button("Approve and build").click();
  await window.answered("Approved, with this: In metres");
  assert.match(model.heard(), /I approve[^]*In metres/);
});

test("an undo says which files it kept, and an older change stays undone", async () => {
  for (const name of ["a.txt", "b.txt"]) project.write(name, "one\n");
  await acceptEdits();
  await exchange("First", edit("a.txt", "one", "two") + edit("b.txt", "one", "two"));
  await exchange("Second", edit("a.txt", "two", "three"));
  project.write("b.txt", "mine\n");
  await undo(changes.first());
  await window.approval.getByText("Restore b.txt").waitFor();
  await window.button("Reject").click();
  await window.approval.getByText("A later turn has changed this file too").waitFor();
  await window.button("Accept").click();
  await changes.first().getByText("Undone, 1 kept").waitFor();
  await undo(changes.last());
  await changes.last().getByText("Undone").waitFor();
  assert.deepEqual([project.read("a.txt"), project.read("b.txt")], ["one\n", "mine\n"]);
  await window.reload();
  await changes
    .first()
    .getByRole("button", { name: /b.txt.*kept/ })
    .waitFor();
});

test("Reject keeps its meaning and the focus when its card's diff opens", async () => {
  for (const name of ["d.txt", "e.txt"]) project.write(name, "one\n");
  await mode.selectOption({ label: "Ask first" });
  model.will(edit("d.txt", "one", "two"), edit("e.txt", "one", "two"), "Left alone.");
  await window.send("Change both");
  await window.button("Accept").waitFor();
  // The next diff opens only after a short pause, so the page itself takes hold of the button.
  await window.box.evaluate(({ ownerDocument: document }) => {
    const watcher = new MutationObserver(() => {
      const card = document.querySelector(".approval");
      if (!card?.textContent.includes("e.txt")) return;
      watcher.disconnect();
      [...card.querySelectorAll("button")].find((button) => button.textContent === "Reject").focus();
    });
    watcher.observe(document.body, { childList: true, characterData: true, subtree: true });
  });
  await window.button("Accept").click();
  await window.button("Accept", window.approval.filter({ hasText: "e.txt" })).waitFor();
  const focused = window.approval.locator(":focus");
  assert.equal(await focused.textContent(), "Reject");
  await focused.press("Enter");
  await window.answered("Left alone.");
  assert.equal(project.read("e.txt"), "one\n");
});

test("a turn that goes on after its undo has a new Undo, which waits for the agent", async () => {
  project.write("c.txt", "one\n");
  await acceptEdits();
  model.will(edit("c.txt", "one", "two"), held("Half of it"));
  await window.send("Change it");
  await window.lastTurn.getByText("Half of it").waitFor();
  await window.button("Stop").click();
  await undo(changes);
  await changes.getByText("Undone").waitFor();
  model.will(edit("c.txt", "one", "three"), "Changed after all.", held("Still at it"));
  await window.send("/retry");
  await window.answered("Changed after all.");
  await window.button("Undo").waitFor();
  assert.equal(await panel.getByText("Undone", { exact: true }).count(), 0);
  await window.send("More");
  await window.lastTurn.getByText("Still at it").waitFor();
  assert.equal(await window.button("Undo").isDisabled(), true);
});

test("the chat, the agent, its model, the mode and the draft are the same after a reload and a crash", async () => {
  await exchange("Look");
  await acceptEdits();
  await agent.selectOption("plan");
  await eventually(async () => assert.equal(await window.button("Debug it").isDisabled(), true));
  await agent.selectOption("critic");
  await panel.getByRole("note").getByText("careful").waitFor();
  await window.box.fill("Half a thought");
  const shown = async () => ({
    text: (await panel.locator(".app").innerText()).replace(/Helve stopped unexpectedly.*\n+/, "").replace(/\s+/g, " "),
    values: [await agent.inputValue(), await mode.inputValue(), await window.box.inputValue()],
  });
  const before = await shown();
  for (const upset of Object.values(upsets)) {
    await upset();
    await eventually(async () => assert.deepEqual(await shown(), before));
  }
  await panel.getByText("has been restarted").waitFor();
  await eventually(async () => assert.deepEqual(await shown(), before));
});

for (const [name, upset] of Object.entries(upsets)) {
  test(`a ${name} in the middle of a turn keeps its rows, todos, changes and mode, and the queued message`, async () => {
    project.write("d.txt", "one\n");
    await acceptEdits();
    model.will(call("set_todos", { list: "[>] Count on" }), edit("d.txt", "one", "two"), held("Half of it"));
    await window.send("Count");
    await window.lastTurn.getByText("Half of it").waitFor();
    await window.send("And then three");
    await panel.getByText("And then three").waitFor();
    await upset();
    await window.button("Go on").waitFor();
    await window.lastTurn.getByText("auto-approved").waitFor();
    await panel.getByRole("region", { name: "Todo list" }).getByText("Count on").first().waitFor();
    await eventually(async () => assert.equal(await mode.inputValue(), "acceptEdits"));
    await boxHolds("And then three");
    await window.box.clear();
    await undo(changes);
    await changes.getByText("Undone").waitFor();
    assert.equal(project.read("d.txt"), "one\n");
  });

  test(`a ${name} ends a background command and withdraws a waiting card, and the panel shows neither`, async () => {
    const background = panel.getByRole("region", { name: "Background commands" });
    const sleep = `sleep 600.${process.pid}`;
    const touch = call("run_command", { command: `touch ${name}` });
    model.will(call("run_command", { command: `echo up; ${sleep}`, background: true }), touch);
    await window.send("Serve");
    await window.button("Accept").click();
    await background.getByText(sleep).waitFor();
    await window.approval.getByText(`touch ${name}`).first().waitFor();
    await upset();
    await window.button("Go on").waitFor();
    assert.deepEqual([await background.count(), await window.approval.count(), project.has(name)], [0, 0, false]);
    await eventually(() => assert.ok(!execFileSync("ps", ["-eo", "args="], { encoding: "utf8" }).includes(sleep)));
    model.will(touch, "Touched.");
    await window.button("Go on").click();
    await window.button("Accept").click();
    await window.answered("Touched.");
    assert.equal(project.has(name), true);
  });

  test(`a ${name} in the middle of a goal keeps its board, and the goal goes on`, async () => {
    const goal = panel.getByRole("region", { name: "Tester goal" });
    const row = goal.getByRole("listitem").filter({ hasText: `Low after a ${name}` });
    const bug = { title: `Low after a ${name}`, area: name, severity: "high", reproduction: `grep ${name} café.txt` };
    await mode.selectOption("sandbox");
    model.will(call("record_bug", { ...bug, expected: "High", actual: "Low", fix: "Raise it" }), held("Half of it"));
    await window.send("/tester the sea");
    await window.lastTurn.getByText("Half of it").waitFor();
    const before = await row.textContent();
    await upset();
    await window.button("Go on").waitFor();
    assert.equal(await row.textContent(), before);
    assert.doesNotMatch(await goal.textContent(), /Verified|Running/);
    model.will("Recorded.");
    await window.button("Go on").click();
    await window.answered(/Verified: \d bugs? reproduced/);
  });
}

test("a busy service has one callout, which goes", async () => {
  model.will(429, 429, 429, "Through at last.");
  await window.send("Try");
  await window.lastTurn.getByText(/Trying again in 2 s/).waitFor();
  assert.equal(await window.lastTurn.getByText("429").count(), 1);
  await window.answered("Through at last.");
  assert.equal(await window.lastTurn.getByText("429").count(), 0);
});

test("a break in a table, a link that is defined later and an encoded name all work", async () => {
  const reply = held("See [the notes][n].\n\n| A |\n|---|\n| x<br>y |\n\n", "[n]: caf%C3%A9.txt\n");
  model.will(reply);
  await window.send("Show me");
  await window.lastTurn.locator("td br").waitFor({ state: "attached" });
  reply.release();
  await window.button("the notes").click();
  await page.locator(".tab", { hasText: "café.txt" }).waitFor();
});
