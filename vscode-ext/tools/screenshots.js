// Takes the manual's pictures in real VS Code and Chromium, with a scripted model: screenshots.js FOLDER

import { join } from "node:path";

import { startEditor } from "../test/support/editor.js";
import { call, edit, held, startModel } from "../test/support/model.js";
import { PHONE, launchBrowser, openDevice, startServer } from "../test/support/served.js";

const CART = `"""A shopping cart."""

from dataclasses import dataclass


@dataclass
class Cart:
    prices: list[float]
    discount: float = 0

    def add(self, price: float) -> None:
        self.prices.append(price)

    def total(self) -> float:
        subtotal = sum(self.prices)
        return subtotal - self.discount

    def is_empty(self) -> bool:
        return not self.prices
`;
const TEST = `from cart import Cart

assert Cart([10, 5], discount=20).total() == 0, "a total is never negative"
print("1 passed")
`;
const FIX = `The discount is subtracted with no floor.\n${edit("cart.py", "return subtotal - self.discount", "return max(subtotal - self.discount, 0)")}`;
const ANSWER = `A discount larger than the subtotal made the total **negative**. It now stops at zero:

\`\`\`python
return max(subtotal - self.discount, 0)
\`\`\`

The test in \`test_cart.py\` passes.`;

const model = await startModel({ names: ["scripted-model"], contextSize: 32_768 });
const editor = await startEditor({
  files: { "cart.py": CART, "test_cart.py": TEST },
  settings: {
    "helve.providers": [{ name: "gateway", baseUrl: model.baseUrl }],
    "helve.mcp.autoStart": true,
    "editor.fontFamily": "JetBrains Mono, monospace",
    "editor.fontSize": 13,
    "editor.minimap.enabled": false,
    "diffEditor.useInlineViewWhenSpaceIsLimited": false,
  },
  page: { viewport: { width: 1400, height: 640 }, deviceScaleFactor: 1.5 },
});
const window = await editor.open();
const { page } = window;

async function shoot(name, subject = page) {
  await page.mouse.move(900, 700);
  await page.waitForTimeout(600);
  await subject.screenshot({ path: join(process.argv[2], `${name}.png`) });
}

async function shootPhone() {
  const settings = { providers: [{ name: "gateway", baseUrl: model.baseUrl }] };
  const [server, browser] = [await startServer({ files: { "cart.py": CART }, settings }), await launchBrowser()];
  try {
    const tab = await openDevice(browser, server.link, { ...PHONE, deviceScaleFactor: 1.5 });
    model.will(FIX);
    await tab.send("A total must never be negative. Fix it in @cart.py");
    await tab.button("Accept hunk").waitFor();
    await shoot("phone-light", tab.page);
  } finally {
    await browser.close();
    await server.stop();
    server.project.remove();
  }
}

try {
  await shootPhone();
  await window.setPanelWidth(400);
  const answer = held("", ANSWER);
  model.will(
    `<think>The test will show how it fails, so run that first.</think>${call("run_command", { command: "python3 test_cart.py" })}`,
    FIX,
    call("run_command", { command: "python3 test_cart.py" }),
    answer,
  );
  await window.send("Why does the test fail? Fix it in @cart.py");
  await window.button("Accept").click();
  await window.diffIsShown();
  await window.box.focus();
  await shoot("diff-dark");

  await window.button("Accept").click();
  await window.approval.getByText("Run this command").waitFor();
  await window.button("Accept").click();
  answer.release();
  await window.answered("passes");
  await window.useTheme("Light Modern", "light");
  await page.setViewportSize({ width: 1400, height: 740 });
  await window.setPanelWidth(280);
  await shoot("narrow-light", page.locator(".part.sidebar"));
  await window.useTheme("Dark High Contrast", "high-contrast");
  await shoot("narrow-contrast", page.locator(".part.sidebar"));

  await window.useTheme("Dark Modern", "dark");
  await window.setPanelWidth(400);
  await window.newChat();
  model.will(
    call("delegate", { agent: "explore", task: "Find every use of Cart.discount." }),
    call("search", { pattern: "discount" }),
    "It is used in `Cart.total` and in one test.",
    "1. In `cart.py`, add `percent_off` to `Cart`.\n2. Apply it in `total`, before `discount`.\n3. Test both together.",
  );
  await window.send("/plan percentage discounts");
  await window.button("Approve and build").waitFor();
  await window.panel.getByRole("button", { name: /Done: Explore/ }).click();
  await shoot("plan-dark", page.locator(".part.sidebar"));

  await window.newChat();
  await window.panel.getByRole("combobox", { name: "Effort" }).selectOption("ultra");
  await window.panel.getByTitle(/^Ultra is/).waitFor();
  const part = (id, depends_on) => ({ id, task: "…", depends_on, scope: [`${id}.py`], checks: [`python3 ${id}.py`] });
  const components = JSON.stringify([part("coupons", []), part("totals", ["coupons"]), part("receipt", ["totals"])]);
  model.will(
    call("set_plan", { brief: "Amounts are in cents.", components }),
    "Coupons come first, and totals and the receipt build on them.",
    call("write_file", { path: "coupons.py", content: "COUPONS = {}" }),
    "COUPONS maps a code to its percentage.",
    call("send_message", { to: "receipt", text: "total() will return cents" }),
    held("Applying the coupon "),
  );
  await window.send("Add coupons, from the code to the receipt");
  await window.diffIsShown();
  await window.button("Accept").click();
  await window.approval.getByText("Run this command").waitFor();
  await window.button("Accept").click();
  await window.panel.getByRole("list", { name: "Team messages" }).waitFor();
  await shoot("ultra-dark", page.locator(".part.sidebar"));
} finally {
  await editor.close();
  model.close();
}
