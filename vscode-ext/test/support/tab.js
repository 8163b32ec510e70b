// What a person does in one tab of a browser.

import { readFileSync } from "node:fs";

import { PanelUser } from "./panel-user.js";

const AXE = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");

export class Tab extends PanelUser {
  /** The page's errors, and what its policy has blocked. */
  complaints = [];

  static async open(context, address) {
    const page = await context.newPage();
    const tab = new Tab(page, page);
    page.on("pageerror", (error) => tab.complaints.push(error.message));
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && tab.complaints.push(line.text()));
    await page.goto(address);
    await page.locator('[data-ready="true"], .pairing').waitFor();
    return tab;
  }

  /** Returns the link and the code that would pair another device. */
  async invite() {
    await this.button("Settings").click();
    await this.button("Pair a device").click();
    const card = this.page.getByRole("group", { name: "Invitation" });
    const invitation = {
      link: await card.getByRole("link").getAttribute("href"),
      code: await card.locator("code").innerText(),
    };
    await this.button("Back to the chat").click();
    return invitation;
  }

  /** The user's messages and the replies, in order. */
  said() {
    return this.page.locator(".turns :is(.typed, .reply .markdown)").allInnerTexts();
  }

  async accessibilityFaults() {
    await this.page.evaluate(AXE);
    const { violations } = await this.page.evaluate(() =>
      globalThis.axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"] }),
    );
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  }

  /** What sticks out of the screen, and controls that are too small for a thumb. */
  touchFaults() {
    return this.page.evaluate(() => {
      const shown = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
      const isSmall = ({ width, height }) => Math.min(width, height) < 43.5;
      const controls = shown("button, select, input, textarea, a").filter((one) => !one.closest(".markdown p"));
      const wide = shown("body *").filter(
        (one) => !one.closest("pre, .table, .path, .subject") && one.getBoundingClientRect().right > innerWidth + 0.5,
      );
      return [...wide, ...controls.filter((one) => isSmall(one.getBoundingClientRect()))].map((one) =>
        one.outerHTML.slice(0, 120),
      );
    });
  }
}
