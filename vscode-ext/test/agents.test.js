import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { call, edit, held } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const { model, window, project, panel } = await suite({
  files: {
    "tide.txt": "low\n",
    explore: "A file with an agent's name.\n",
    ".helve/agents/critic.md": "---\ndescription: Finds fault\nmode: primary\n---\nBe harsh.\n",
  },
});
const picker = panel.getByRole("combobox", { name: "Agent" });
const review = panel.getByRole("group", { name: "Plan review" });
const system = () => model.requests.at(-1).messages[0].content;

beforeEach(() => window.newChat());

test("the picker's agent takes the message, and a reopened chat has it still", async () => {
  await eventually(async () =>
    assert.deepEqual(await picker.getByRole("option").allTextContents(), ["Build", "Plan", "Critic"]),
  );
  await picker.selectOption("critic");
  model.will("Dull.");
  await window.send("Judge it");
  await window.answered("Dull.");
  assert.match(system(), /Be harsh/);
  await window.reload();
  await eventually(async () => assert.equal(await picker.inputValue(), "critic"));
  await window.newChat();
  assert.equal(await picker.inputValue(), "build");
});

test("a plan is revised, edited and approved, and Build goes on with it", async () => {
  model.will("1. Guess.", "1. Raise the tide.", "Built.");
  await window.send("/plan a higher tide");
  await review.getByRole("textbox").fill("Be concrete");
  assert.equal(await picker.inputValue(), "plan");
  await window.button("Revise").click();
  await window.lastTurn.getByText("Raise the tide.").waitFor();
  assert.match(model.heard(), /Be concrete/);
  await window.button("Edit", review).click();
  await review.getByRole("textbox", { name: "Plan" }).fill("1. Raise it twice.");
  await window.button("Approve and build").click();
  await window.answered("Built.");
  assert.match(model.heard(), /Raise it twice/);
  assert.match(system(), /edit_file/);
  assert.equal(await picker.inputValue(), "build");
});

test("a subagent's card is live, names who asks, and opens its conversation after a reload too", async () => {
  const report = held("Raised it", " well.");
  const read = call("read_file", { path: "tide.txt" });
  const task = call("delegate", { agent: "general", task: "Raise the tide" });
  model.will(task, read, edit("tide.txt", "low", "high"), report, "All done.");
  await window.send("Go");
  await window.approval.getByText("general agent").waitFor();
  const card = panel.getByRole("group", { name: "Subagent General" });
  await card.getByText("2 calls · Edit tide.txt").waitFor();
  await window.diffIsShown();
  await window.button("Accept", window.approval).click();
  await card.getByRole("button", { name: /Running: General Raise the tide/ }).click();
  await card.getByText("Raised").waitFor();
  report.release();
  await window.answered("All done.");
  assert.equal(project.read("tide.txt"), "high\n");
  await panel.getByText("1 file changed").waitFor();

  await window.reload();
  await card.getByRole("button", { name: /Done: General/ }).click();
  await card.getByRole("button", { name: /Done: Read tide.txt/ }).click();
  assert.equal((await card.getByRole("region").textContent()).trimEnd(), "low");
});

test("@explore is the subagent, unless the file is picked from the menu", async () => {
  const options = panel.getByRole("listbox").getByRole("option");
  for (const [row, expected] of [
    [0, /You are a subagent/],
    [1, /A file with an agent's name/],
  ]) {
    model.will(`Reply ${row}.`);
    await window.compose("@expl");
    await eventually(async () => assert.equal(await options.count(), 2));
    await options.nth(row).click();
    await window.box.pressSequentially("look");
    await window.box.press("Enter");
    await window.answered(`Reply ${row}.`);
    assert.match(JSON.stringify(model.requests.at(-1)), expected);
  }
});
