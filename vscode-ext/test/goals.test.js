import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { using } from "./support/editor.js";
import { call, held } from "./support/model.js";
import { suite } from "./support/suite.js";

const { model, window, panel } = await suite({
  files: { "tide.txt": "low\n" },
  settings: (model) => ({ ...using(model), "helve.permissions": { allow: { commands: ["grep *"] } } }),
});
const rowsOf = (goal) => goal.getByRole("list", { name: "Progress" }).getByRole("listitem");

beforeEach(() => window.newChat());

test("a goal's panel shows its bugs and its report, as text, after a reload too", async () => {
  const bug = { title: "<img src=x> Low tide", area: "sea", severity: "high", reproduction: "grep high tide.txt" };
  model.will(call("record_bug", { ...bug, expected: "High", actual: "Low", fix: "Raise it" }), "Recorded.");
  await window.send("/tester the sea");
  await window.answered(/Verified: 1 bug reproduced/);
  await window.reload();
  const goal = panel.getByRole("region", { name: "Tester goal" });
  assert.match(await rowsOf(goal).nth(1).textContent(), /Failed:BUG-1open, high: <img src=x> Low tide/);
  await window.button("Show report", goal).click();
  await goal.getByRole("heading", { name: "BUG-1: <img src=x> Low tide" }).waitFor();
  assert.equal(await goal.locator("img").count(), 0);
});

test("after Undo a goal is stale and not green, after a reload too", async () => {
  const raise = call("edit_file", { path: "tide.txt", old_text: "low", new_text: "high" });
  model.will(raise, call("record_fix", { id: "BUG-1", fix: "Raised" }), "Fixed.");
  await window.send("/developer");
  await window.button("Accept").click();
  await window.answered(/Verified: 1 bug failed before/);
  await window.button("Undo").click();
  await window.button("Undo changes").click();
  const goal = panel.getByRole("region", { name: "Developer goal" });
  await goal.getByText(/^Stale/).waitFor();
  await window.reload();
  await goal.getByText(/^Stale/).waitFor();
  assert.doesNotMatch(await goal.textContent(), /Verified/);
});

test("Ultra names its cost, and shows a live tree, team messages and a card for each worker", async () => {
  const effort = panel.getByRole("combobox", { name: "Effort" });
  assert.match((await effort.getByRole("option").allTextContents()).slice(-2).join(), /X High,Ultra .*more tokens/);
  await effort.selectOption("ultra");
  await panel.getByTitle(/^Ultra is/).waitFor();
  const part = (id, depends_on) => ({ id, task: "Write it.", depends_on, scope: [id], checks: [`grep x ${id}`] });
  const components = JSON.stringify([part("hull", []), part("mast", ["hull"])]);
  const message = call("send_message", { to: "mast", text: "Leave room for the sail" });
  model.will(call("set_plan", { brief: "A boat.", components }), "Planned.", message, held("Laying the keel "));
  await window.send("Build a boat");

  const goal = panel.getByRole("region", { name: "Ultra goal" });
  await goal.getByRole("list", { name: "Team messages" }).getByText("Leave room for the sail").waitFor();
  assert.deepEqual((await rowsOf(goal).allTextContents()).slice(0, 2), [
    "Running:hullworking on hull",
    "Waiting:mastwaits for hull",
  ]);
  const card = panel.getByRole("group", { name: "Worker Hull" });
  await card.getByRole("button", { name: /Running: Hull/ }).click();
  await card.getByText("Laying the").waitFor();
  await window.button("Stop").click();
  await rowsOf(goal).getByText("interrupted", { exact: true }).waitFor();
  await window.button("Go on").waitFor();
});
