// Measures the panel in real VS Code: opening a chat of 2,000 messages, and typing and scrolling while a reply streams.
// The same chat is also opened through `helve serve`.

import { execFile } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

import { startEditor, using } from "../test/support/editor.js";
import { call, startModel } from "../test/support/model.js";
import { launchBrowser, openDevice, startServer } from "../test/support/served.js";

const EXCHANGES = 1000;
const OPENINGS = 7;
const CHARS_PER_SECOND = 1000;

const answer = (number) => `### Step ${number}

The **total** is computed in \`cart.py\`, and it:

- sums the prices,
- subtracts the discount.

\`\`\`python
${"def total(self) -> float:\n    return max(sum(self.prices) - self.discount, 0)  # never negative\n".repeat(4)}\`\`\`

End of ${number}.

`;

const rank = (values, share) => Math.round(values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]);
const report = (name, values) =>
  console.log(
    `${name}: median ${rank(values, 0.5)} ms, p95 ${rank(values, 0.95)} ms, worst ${rank(values, 1)} ms (n = ${values.length})`,
  );

async function timeOpenings(user, where) {
  const openings = [];
  for (let run = 0; run < OPENINGS; run++) {
    await user.newChat();
    await user.button("History").click();
    const open = async (entry, text) => {
      const started = performance.now();
      entry.click();
      while (!document.querySelector(".turn:last-child")?.textContent.includes(text))
        await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      return performance.now() - started;
    };
    openings.push(await user.panel.locator(".history .open").evaluate(open, `End of ${EXCHANGES}.`));
  }
  report(`Open ${2 * EXCHANGES} messages in ${where}`, openings);
}

async function measureBrowser(project, settings) {
  const [server, browser] = [await startServer({ project, settings }), await launchBrowser()];
  try {
    await timeOpenings(await openDevice(browser, server.link), "a browser");
  } finally {
    await browser.close();
    await server.stop();
  }
}

const model = await startModel({ contextSize: 10_000_000 });
const editor = await startEditor({ files: { "cart.py": "total = 0\n".repeat(100) }, settings: using(model) });
try {
  const options = { cwd: editor.project.path(), env: editor.project.env };
  for (let number = 1; number <= EXCHANGES; number++) {
    model.will(...(number % 4 === 0 ? [call("read_file", { path: "cart.py" })] : []), answer(number));
    const flags = ["--base-url", model.baseUrl, ...(number > 1 ? ["--continue"] : [])];
    const running = promisify(execFile)(process.env.HELVE_BIN, ["run", `Question ${number}`, ...flags], options);
    running.child.stdin.end();
    await running;
    model.requests.length = 0;
  }
  await measureBrowser(editor.project, { providers: [{ name: "bench", baseUrl: model.baseUrl }] });
  const window = await editor.open();
  const [page, body] = [window.page, window.panel.locator("body")];

  await timeOpenings(window, "VS Code");

  await body.evaluate(() => {
    const samples = (globalThis.samples = { keys: [], frames: [] });
    const onFrame = (last) => requestAnimationFrame((now) => onFrame(now, samples.frames.push(now - last)));
    requestAnimationFrame(onFrame);
    // A task queued from a frame's callback runs once that frame has been drawn.
    const onKey = ({ timeStamp }) =>
      requestAnimationFrame(() => globalThis.setTimeout(() => samples.keys.push(performance.now() - timeStamp)));
    addEventListener("keydown", onKey);
  });
  const take = (kind) => body.evaluate((_, kind) => globalThis.samples[kind].splice(0), kind);
  const measure = async (state) => {
    await window.box.focus();
    await take("keys");
    await page.keyboard.type("the quick brown fox ".repeat(5), { delay: 60 });
    report(`Key to screen, ${state}`, await take("keys"));
    await window.panel.getByRole("log").hover();
    await take("frames");
    for (let notch = 0; notch < 100; notch++) await Promise.all([page.mouse.wheel(0, -120), setTimeout(50)]);
    report(`Time between frames while scrolling, ${state}`, await take("frames"));
  };
  await measure("idle");

  model.will(async function* () {
    for (let number = 1; ; number++) {
      for (const chunk of answer(number).match(/[^]{1,20}/g)) yield setTimeout((1000 * 20) / CHARS_PER_SECOND, chunk);
    }
  });
  await window.send("Go on and on");
  await window.lastTurn.getByText("End of 3.").waitFor();
  await measure("streaming");
  await window.button("Stop").click();
} finally {
  await editor.close();
  model.close();
}
