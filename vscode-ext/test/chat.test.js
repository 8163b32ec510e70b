import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import axe from "axe-core";

import { using } from "./support/editor.js";
import { call, edit, held } from "./support/model.js";
import { eventually } from "./support/scratch.js";
import { suite } from "./support/suite.js";

const { model, editor, window, project, page, panel } = await suite({
  service: { names: ["scripted", "other"] },
  settings: (model) => ({ ...using(model), "files.exclude": { "**/hidden": true } }),
  files: {
    "tide.txt": "low\nslack\n",
    "my notes.md": "The code is 4711.\n",
    "notes.bin": Buffer.from([0, 1]),
    "hidden/notes.txt": "",
    "broken.json": '{ "a": }',
    ".agents/skills/tides/SKILL.md": "---\nname: tides\ndescription: Reads tide tables\n---\nUse metres.\n",
  },
});
const options = panel.getByRole("listbox").getByRole("option");
const body = panel.locator("body");

beforeEach(() => window.newChat());

async function exchange(message, ...replies) {
  model.will(...replies);
  await window.send(message);
  await window.answered(replies.at(-1));
}

test("Markdown streams with reasoning above it, and a row opens to what the model received", async () => {
  await body.evaluate((body) => {
    const watch = () => (globalThis.sawMarkup ||= /<\/?(read|path|think)/.test(body.textContent));
    new MutationObserver(watch).observe(body, { subtree: true, childList: true, characterData: true });
  });
  const first = held(
    "<think>Look first.</think>Let me **look**.\n<read_file>\n<pa",
    "th>tide.txt</path>\n</read_file>",
  );
  model.will(first, "```python\nreturn 1\n```\nDone.");
  await window.send("Read it");
  await window.lastTurn.locator("strong", { hasText: "look" }).waitFor();
  await window.lastTurn.getByText("Preparing read_file").waitFor();
  first.release();
  await window.answered("Done.");
  assert.equal(await body.evaluate(() => globalThis.sawMarkup), false);

  assert.equal(await panel.getByText("Look first.").count(), 0);
  await window.button("Reasoning").click();
  await panel.getByText("Look first.").waitFor();
  await panel.getByRole("button", { name: /Done: Read tide.txt 2 lines/ }).click();
  const shown = await panel.getByRole("region", { name: /What the model received/ }).textContent();
  assert.equal(`[read_file tide.txt]\n<tool_result>\n${shown.trimEnd()}\n</tool_result>`, model.heard());
  assert.equal(await panel.locator(".hljs-keyword").textContent(), "return");
  await window.button("Copy code").click();
  await eventually(async () => assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "return 1"));
  await panel.getByText("tokens used").waitFor();
});

test("a model's text stays text, and no image loads", async () => {
  const image = `http://${model.address}/picture.png`;
  model.will(
    `<img src="${image}" onerror="document.title='run'"> ![cat](${image}) [go](command:helve.mcp.start) [js](javascript:1)\n\n<script>1</script>\n\nEnd.`,
  );
  await window.send("<b>bold?</b>");
  await window.answered("End.");
  await window.lastTurn.getByText("<b>bold?</b>").waitFor();
  await window.lastTurn.getByText("<script>1</script>").waitFor();
  assert.equal(await window.lastTurn.locator("img, script, b").count(), 0);
  assert.deepEqual(await window.lastTurn.getByRole("link").evaluateAll((links) => links.map(({ href }) => href)), [
    image,
  ]);
  const blocked = body.evaluate(
    (_, src) =>
      new Promise((resolve) => {
        document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        Object.assign(new Image(), { src });
      }),
    image,
  );
  assert.equal(await blocked, "img-src");
});

test("entities are decoded once, and stay text", async () => {
  model.will("Signs: &copy; &#8364; &lt;b&gt; &amp;lt; &nosuch;");
  await window.send("Show signs");
  await window.answered("Signs: © € <b> &lt; &nosuch;");
});

test("the @ menu works by keys and clicks, and a chip tells of each mention", async () => {
  await window.compose("See @notes");
  await eventually(async () => assert.deepEqual(await options.allInnerTexts(), ["notes.bin", "my notes.md"]));
  await window.box.press("Escape");
  await options.first().waitFor({ state: "detached" });
  await window.box.fill("See ");
  await window.box.pressSequentially("@notes");
  await options.nth(1).waitFor();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowUp", "Enter"]) await window.box.press(key);
  await window.box.pressSequentially("and @notes.b");
  await options.getByText("notes.bin").waitFor();
  await window.box.press("Tab");
  await window.box.pressSequentially("@tide.t");
  await options.getByText("tide.txt").click();
  assert.equal(await window.box.inputValue(), "See @my notes.md and @notes.bin @tide.txt ");

  model.will("Seen.");
  await page.keyboard.press("Enter");
  await window.answered("Seen.");
  assert.match(model.heard(), /The code is 4711[^]*slack/);
  await window.lastTurn.getByRole("button", { name: "my notes.md 1 line" }).waitFor();
  await window.lastTurn.getByText(/notes.bin was not attached:.*binary/).waitFor();
});

test("the @ menu finds a path by its letters in order", async () => {
  await window.compose("See @brkjs");
  await eventually(async () => assert.deepEqual(await options.allInnerTexts(), ["broken.json"]));
  await window.box.press("Enter");
  assert.equal(await window.box.inputValue(), "See @broken.json ");
  await window.box.clear();
});

test("the / menu lists commands and skills", async () => {
  await window.compose("/");
  await options.getByText("/compact").waitFor();
  await window.box.pressSequentially("tid");
  await options.getByText("Reads tide tables").waitFor();
  await window.box.press("Enter");
  model.will("In metres.");
  await window.box.press("Enter");
  await window.answered("In metres.");
  assert.match(model.heard(), /Use metres/);
});

test("Stop ends a reply and gives queued messages back; Enter in an input method sends nothing", async () => {
  model.will(held("Half an answer"));
  await window.send("Go");
  await window.lastTurn.getByText("Half an answer").waitFor();
  await window.send("Then this");
  await panel.getByRole("list", { name: "Queued messages" }).waitFor();
  await window.button("Stop").click();
  await window.answered("Stopped.");
  assert.equal(await window.box.inputValue(), "Then this");

  await window.box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await window.box.press("Shift+Enter");
  assert.equal(await window.box.inputValue(), "Then this\n");
  await window.box.clear();
});

test("a question is answered by a choice or in one's own words", async () => {
  const question = call("ask_user", { question: "Which tide?", choices: '["Ebb", "Flood"]' });
  const first = held("", question);
  model.will(first, question.replace("Which", "And which"), "Thanks.");
  await window.send("Ask me");
  await window.box.fill("Begun before");
  first.release();
  await window.button("Flood").waitFor();
  await window.box.press("Enter");
  await window.button("Flood").click();
  await panel.getByRole("group", { name: "Question" }).getByText("And which").waitFor();
  assert.match(model.heard(), /answered: Flood[^]*\n\nBegun before$/);
  await window.send("Neap");
  await window.answered("Thanks.");
  assert.match(model.heard(), /answered: Neap/);
});

test("a server's secret is asked for in a field that hides it", async () => {
  model.will(call("add_server", { name: "db", command: "false", env: '["DB_KEY"]' }), "Added.");
  await window.send("Add it");
  await window.button("Accept").click();
  const question = panel.getByRole("group", { name: "Question" });
  await question.getByText("its DB_KEY").waitFor();
  assert.equal(await question.getByLabel("Value").getAttribute("type"), "password");
  await window.button("Skip").click();
  await window.answered("Added.");
  assert.match(model.heard(), /needs the variable DB_KEY/);
});

test("Retry repeats the request that failed", async () => {
  model.will(400, "Now it works.");
  await window.send("Try");
  await window.answered("the script says no");
  await window.button("Retry").click();
  await window.answered("Now it works.");
  assert.deepEqual(model.requests.at(-1), model.requests.at(-2));
  assert.equal(await panel.getByRole("article").count(), 1);
});

test("a reader who has scrolled up stays there while a reply streams", async () => {
  const reply = held("A line.\n\n".repeat(80), `${"More.\n\n".repeat(40)}The end.`);
  model.will(reply);
  await window.send("Go on at length");
  const log = panel.getByRole("log");
  await eventually(async () => assert.ok((await log.evaluate(({ scrollTop }) => scrollTop)) > 1000));
  await log.evaluate((log) => (log.scrollTop = 300));
  await window.button("Latest").waitFor();
  reply.release();
  await window.answered("The end.");
  assert.equal(await log.evaluate(({ scrollTop }) => scrollTop), 300);
});

test("a huge reply is cut in the panel, and opens whole in an editor", async () => {
  model.will(`Start. ${"word ".repeat(13_000)}\nTail.`);
  await window.send("Flood");
  await window.answered("Open all 65k characters");
  assert.equal(await window.lastTurn.getByText("Tail.").count(), 0);
  await panel.getByRole("button", { name: /Open all/ }).click();
  await page.locator(".monaco-editor .view-line", { hasText: "Tail." }).waitFor();
});

test("the pickers and the context size count from the next message", async () => {
  await exchange("Hello", "Hi.");
  await panel.getByText(/\/ 32.8k · \d+%/).waitFor();
  await window.button("Set size").click();
  await window.type("8k");
  await panel.getByText(/\/ 8k · \d+%/).waitFor();
  await exchange("Again", "Hi again.");
  await panel.getByText(/\/ 8k · \d+%/).waitFor();

  await panel.getByLabel("Model", { exact: true }).selectOption({ label: "other" });
  await panel.getByLabel("Effort", { exact: true }).selectOption("high");
  await panel.locator(".picker > span", { hasText: "High" }).waitFor();
  await exchange("And now", "Other here.");
  assert.partialDeepStrictEqual(model.requests.at(-1), { model: "other", reasoning_effort: "high" });
});

test("the todo list and the meter outlast a reload", async () => {
  model.will(call("set_todos", { list: "[x] Read the table\n[>] Correct the heights\n[ ] Run the tests" }), "Half.");
  await window.send("Mend the tides");
  await window.answered("Half.");
  const shown = async () => [
    await window.panel.getByRole("region", { name: "Todo list" }).getByRole("listitem").allTextContents(),
    await window.panel.getByRole("progressbar").getAttribute("aria-valuetext"),
  ];
  const before = await shown();
  assert.deepEqual(before[0], ["Done:Read the table", "In progress:Correct the heights", "Open:Run the tests"]);
  await window.reload();
  await window.answered("Half.");
  assert.deepEqual(await shown(), before);
});

test("the selection and a problem go from the editor to the chat", async () => {
  await (await window.openFile("tide.txt")).click();
  for (const key of ["Control+Home", "Shift+ArrowDown", "Control+Alt+H"]) await page.keyboard.press(key);
  await panel.getByRole("list", { name: "Selections" }).getByText("tide.txt:1").waitFor();
  await exchange("Explain", "It is low.");
  assert.equal(model.heard(), "Explain\n\ntide.txt:1\n```plaintext\nlow\n```");

  await (await window.openFile("broken.json")).click();
  await page.locator(".squiggly-error").waitFor({ state: "attached" });
  model.will("Fixing.");
  for (const key of ["F8", "Escape", "Control+."]) await page.keyboard.press(key);
  await page.locator(".action-widget").getByText("Fix with Helve").waitFor();
  await page.keyboard.press("Enter");
  await window.answered("Fixing.");
  assert.match(model.heard(), /Fix this problem in @broken.json\nLine 1: Value expected[^]*"a": }/);
});

test("Rewind takes back the files and the chat, and returns the message", async () => {
  await exchange("First", "One.");
  model.will(edit("tide.txt", "low", "high"), "Two.");
  await window.send("Second");
  await window.button("Accept").click();
  await window.answered("Two.");
  await window.button("Rewind to here", window.lastTurn).click();
  await window.button("Rewind").click();
  await window.answered("Restored tide.txt");
  assert.equal(project.read("tide.txt"), "low\nslack\n");
  assert.equal(await window.box.inputValue(), "Second");
  assert.equal(await panel.getByText("Two.").count(), 0);
  await exchange("Third", "Three.");
  assert.deepEqual(
    model.requests
      .at(-1)
      .messages.slice(-3)
      .map(({ content }) => content),
    ["First", "One.", "Third"],
  );
});

test("a chat survives a reload in mid-reply, and a crash", async () => {
  model.will(held("Half of it"));
  await window.send("Remember the moon, and @tide.txt please");
  await window.lastTurn.getByText("Half of it").waitFor();
  await window.reload();
  await window.lastTurn.getByText("Half of it").waitFor();
  await window.lastTurn.getByRole("button", { name: "tide.txt 2 lines" }).waitFor();

  model.will(edit("tide.txt", "slack", "ebb"), edit("tide.txt", "low", "high"));
  await window.send("Edit");
  await window.button("Accept").click();
  await window.diff.getByText("high").waitFor();
  assert.equal(editor.agents().length, 1);
  process.kill(editor.agents()[0], "SIGKILL");
  await window.answered("Helve stopped unexpectedly (SIGKILL) and has been restarted");
  await window.diff.waitFor({ state: "detached" });
  assert.equal(await window.approval.count(), 0);
  await panel.getByText("1 file changed").waitFor();
  await exchange("Still there?", "Yes.");
  assert.match(JSON.stringify(model.requests.at(-1).messages), /Remember the moon.*Half of it.*Still there/);
});

test("History is newest first, marks the open chat, reopens and deletes", async () => {
  await exchange("Older chat", "Old.");
  await window.newChat();
  await exchange("Newer chat", "New.");
  await window.button("History").click();
  const entries = panel.locator(".history li");
  await eventually(async () => assert.match(await entries.first().innerText(), /Newer chat\s.*\d{4}.*Open/s));
  assert.doesNotMatch(await entries.nth(1).innerText(), /Open/);
  await entries.nth(1).getByText("Older chat").click();
  await window.answered("Old.");

  await window.button("History").click();
  await window.button("Delete", entries.filter({ hasText: "Older chat" })).click();
  await window.button("Delete", panel.getByRole("alertdialog")).click();
  await entries.getByText("Older chat").waitFor({ state: "detached" });
  await entries.getByText("Newer chat").waitFor();
});

test("at 280 px, in each theme, nothing overflows and axe finds nothing", async () => {
  await window.setPanelWidth(280);
  const reply = `<think>Hm.</think>See [this](https://example.com) and \`code\`.\n\n\`\`\`js\nconst a = f("${"x".repeat(90)}", 1); // one\n\`\`\`\n`;
  model.will(
    edit("tide.txt", "low", "high"),
    400,
    `${reply}${call("run_command", { command: `touch ${"y".repeat(90)}` })}`,
  );
  await window.send("Change @tide.txt and @missing.txt now");
  await window.button("Accept").click();
  await window.answered("the script says no");
  await window.send("Go on");
  await window.approval.waitFor();
  await body.evaluate((_, source) => {
    const nonce = document.querySelector("script[nonce]").nonce;
    document.head.append(Object.assign(document.createElement("script"), { nonce, textContent: source }));
  }, axe.source);
  const themes = { "Light Modern": "light", "Dark High Contrast": "high-contrast", "Dark Modern": "dark" };
  for (const [theme, kind] of Object.entries(themes)) {
    await window.useTheme(theme, kind);
    const { violations } = await body.evaluate(() =>
      globalThis.axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"] }),
    );
    assert.deepEqual(
      violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${theme}: ${id}: ${node.html} ${node.failureSummary}`),
      ),
      [],
    );
    const tooWide = await panel
      .locator("header, footer, .scroller")
      .evaluateAll((parts) => parts.filter((part) => part.scrollWidth > part.clientWidth).length);
    assert.equal(tooWide, 0);
  }
  await window.box.focus();
  const focused = () => body.evaluate(() => document.activeElement.textContent);
  for (let presses = 0; presses < 10 && (await focused()) !== "Accept"; presses++)
    await page.keyboard.press("Shift+Tab");
  model.will("By keyboard.");
  await page.keyboard.press("Enter");
  await window.answered("By keyboard.");
});
