// js-debug in the editor, with its settings for debugging left at their defaults, which take the focus at each stop.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { beforeEach, test } from "node:test";

import { call, held } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const example = (name) => [name, readFileSync(new URL(`../../evals/projects/bugs/${name}`, import.meta.url), "utf8")];
const files = Object.fromEntries(["basket.js", "basket.test.js", "wallet.js", ".vscode/launch.json"].map(example));
const half = `function half(n) {
  if (n > 8) return half(n - 8).concat(n);
  if (n % 2) throw new RangeError("odd");
  return [n / 2];
}
half(12);
try {
  half(3);
} catch (error) {
  console.log(error.message);
}
count(5000).then(() => count(2));
async function count(n) {
  let total = await 0;
  while (total < n) total += 1;
  return [total];
}
`;
const { model, window, project, page, panel } = await suite({
  files: { ...files, "crash.js": "const order = { id: 7 };\norder.lines.length;\n", "half.js": half },
});
const results = () => model.requests.slice(1).map(({ messages }) => messages.at(-1).content);
const toolbar = page.locator(".debug-toolbar");

const marks = page.locator('.glyph-margin-widgets [class*="codicon-debug-breakpoint"]');
const hasMarks = (count) => eventually(async () => assert.equal(await marks.count(), count));

beforeEach(async () => {
  await window.newChat();
  model.requests.length = 0;
});

test("Debug it: the person watches it step, typing stays in the chat, and it ends in an approved fix", async () => {
  const fix = { path: "basket.js", rationale: "A cheap item resets the total." };
  const changes = JSON.stringify([
    { start_line: 6, old_text: "if (price < 100) total = price;", new_text: "    if (price < 100) total += price;" },
  ]);
  const stepping = held("", call("step_over", {}));
  model.will(
    call("add_breakpoint", { path: "basket.js", line: 6, condition: "price < 100" }),
    call("start_debug_session", { program: "basket.js" }),
    stepping,
    call("propose_code_fix", { ...fix, changes }),
    `${call("remove_breakpoint", { path: "basket.js" })}\n${call("restart_debug_session", {})}`,
    "Fixed.",
  );
  await window.box.fill("The total is too low");
  await window.button("Debug it").click();
  await window.approval.getByText("Debug basket.js").waitFor();
  assert.match(model.requests[0].messages.at(-1).content, /trace_values[^]*The total is too low$/);
  await window.button("Accept").click();
  await page.locator('.monaco-editor[data-uri$="basket.js"] .debug-top-stack-frame-line').waitFor();
  await page.keyboard.type("meant for ");
  stepping.release();
  await window.approval.getByText(fix.rationale).waitFor();
  await page.keyboard.type("the chat");
  assert.equal(await window.box.inputValue(), "meant for the chat");
  assert.equal(await page.locator(".tab.dirty").count(), 0);

  await window.button("Accept").click();
  await window.answered("Fixed.");
  assert.match(results()[1], /Hit a breakpoint at basket.js:6[^]*price = 75[^]*total = 1569/);
  assert.match(results()[2], /Stepped at[^]*total = 75 \(was 1569\)/);
  assert.match(results().at(-1), /Output:\n3155/);
  await panel.getByRole("button", { name: /Step over/ }).waitFor();
});

test("a trace, an uncaught exception and a failing test", async () => {
  model.will(
    call("trace_values", {
      path: "wallet.js",
      line: 8,
      watch: '["balance", "wallet.balance", "nope"]',
      configuration: "Wallet",
    }),
    call("start_debug_session", { program: "crash.js" }),
    call("expand_variable", { path: "order.id" }),
    call("start_debug_session", { program: "basket.test.js", test: "*" }),
    call("stop_debug_session", {}),
    "Seen.",
  );
  project.write("basket.js", files["basket.js"]);
  await window.send("Look");
  for (const name of ["Wallet", "crash.js", "basket.test.js"])
    await window.button("Accept", window.approval.filter({ hasText: `Debug ${name}` })).click();
  await window.answered("Seen.");
  assert.match(results()[0], /\n1 \| 100 \| 100 \| <ReferenceError>\n2 \| 100 \| 70 [^]*Output:\n50/);
  assert.match(results()[1], /exception at crash.js:2[^]*TypeError/);
  assert.match(results()[2], /order.id = 7/);
  assert.match(results()[3], /exception at basket.test.js:8[^]*total = 75/);
  await toolbar.waitFor({ state: "hidden" });
});

test("a step out says what was returned or thrown", async () => {
  model.will(
    call("add_breakpoint", { path: "half.js", line: 2, condition: "n != 4" }),
    call("add_breakpoint", { path: "half.js", line: 14 }),
    call("start_debug_session", { program: "half.js" }),
    ...[1, 2, 3].map(() => `${call("step_out", {})}\n${call("continue_execution", {})}`),
    call("step_out", {}),
    `${call("remove_breakpoint", { path: "half.js" })}\n${call("stop_debug_session", {})}`,
    "Seen.",
  );
  await window.send("Look");
  await window.button("Accept").click();
  await window.answered("Seen.");
  assert.match(results()[3], /Stepped at half.js:8.*\nhalf returned \[2, 12\]\./);
  assert.match(results()[4], /half threw RangeError: odd\./);
  assert.match(results()[5], /count ran for over \d+ statements/);
  assert.match(results()[6], /count returned .*\[2\]\./);
  await toolbar.waitFor({ state: "hidden" });
});

test("it joins the person's session, and leaves their breakpoints and their program alone", async () => {
  await (await window.openFile("wallet.js")).getByText("const balance").click();
  await page.keyboard.press("F9");
  await window.command("Debug: Select and Start Debugging");
  await window.pick("debug Wallet", "Wallet");
  await page.locator(".debug-viewlet").getByText("Local: pay").waitFor();
  await window.showPanel();
  model.will(
    call("start_debug_session", {}),
    call("add_breakpoint", { path: "wallet.js", line: 8 }),
    call("continue_execution", {}),
    call("continue_execution", {}),
    `${call("remove_breakpoint", { path: "wallet.js" })}\n${call("stop_debug_session", {})}`,
    "Joined.",
  );
  await window.send("Take over");
  await window.answered("Joined.");
  assert.match(results()[0], /Joined the user's session "Wallet"[^]*wallet.js:6[^]*amount = 30/);
  assert.match(results()[2], /wallet.js:6[^]*amount = 50/);
  assert.match(results()[3], /wallet.js:8/);
  await toolbar.waitFor();
  await eventually(async () =>
    assert.equal(await page.locator(".glyph-margin-widgets .codicon-debug-breakpoint").count(), 1),
  );
  await toolbar.getByRole("button", { name: /^Continue/ }).click();
  await toolbar.waitFor({ state: "hidden" });
});

test("the person's breakpoints do not disturb a trace, whether they are on or off", async () => {
  await window.command("Remove All Breakpoints");
  await (await window.openFile("wallet.js")).getByText("const balance").click();
  await page.keyboard.press("F9");
  const trace = call("trace_values", {
    path: "wallet.js",
    line: 6,
    watch: '["amount", "balance"]',
    configuration: "Wallet",
  });
  for (const state of ["Enable", "Disable"]) {
    await window.command(`${state} All Breakpoints`);
    await window.showPanel();
    model.will(trace, `${state}d.`);
    await window.send("Trace it");
    await window.answered(`${state}d.`);
    assert.match(results().at(-1), /Hits: 2\n.*\n1 \| 30 \| <not declared yet>\n2 \| 50 \| <not declared yet>\n/);
  }
  await hasMarks(1);
  await window.command("Remove All Breakpoints");
});

test("Helve's breakpoints follow an edit, and go with their chat and with a reload", async () => {
  const add = call("add_breakpoint", { path: "wallet.js", line: 8 });
  model.will(add, "Added.", call("start_debug_session", { configuration: "Wallet" }), "Paused.");
  await window.send("Add one");
  await window.answered("Added.");
  project.write("wallet.js", `// One more line.\n${files["wallet.js"]}`);
  await page.getByText("One more line").waitFor();
  await window.command("Disable All Breakpoints");
  await window.send("Run it");
  await window.answered("Paused.");
  assert.match(results().at(-1), /Hit a breakpoint at wallet.js:9/);
  await window.newChat();
  await toolbar.waitFor({ state: "hidden" });
  await hasMarks(0);

  model.will(add, "Added again.");
  await window.send("Add one");
  await hasMarks(1);
  await window.reload();
  await page.getByText("One more line").waitFor();
  await hasMarks(0);
});
