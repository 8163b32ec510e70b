// What a person does in the panel, wherever it is shown.

import { join } from "node:path";

export class PanelUser {
  constructor(page, panel) {
    this.page = page;
    this.panel = panel;
    this.box = panel.getByRole("textbox", { name: "Message" });
    this.lastTurn = panel.getByRole("article").last();
    this.approval = panel.getByRole("group", { name: "Approval" });
  }

  button(name, within = this.panel) {
    return within.getByRole("button", { name, exact: true });
  }

  /** Types a new message key by key. */
  async compose(text) {
    await this.box.clear();
    await this.box.pressSequentially(text);
  }

  async send(text) {
    await this.box.fill(text);
    await this.box.press("Enter");
  }

  /** Waits for `text` in the latest turn, and for that turn's end. */
  async answered(text) {
    await this.lastTurn.getByText(text).first().waitFor();
    await this.button("Stop").waitFor({ state: "detached" });
  }

  async newChat() {
    await this.button("New chat").click();
    await this.panel.getByText("What shall we work on?").waitFor();
  }

  /** Leaves a picture of a failed test, if a folder for them is named. */
  async recordIfFailed(test) {
    const folder = process.env.HELVE_TEST_PICTURES;
    if (folder && !test.passed)
      await this.page.screenshot({ path: join(folder, `${test.name.replace(/\W+/g, "-")}.png`) });
  }
}
