// What a person does in one editor window.

import { join } from "node:path";

export class Window {
  constructor(page) {
    this.page = page;
    this.panel = page
      .frameLocator('iframe.webview.ready[src*="extensionId=helve.helve"]')
      .frameLocator("iframe#active-frame");
    this.box = this.panel.getByRole("textbox", { name: "Message" });
    this.lastTurn = this.panel.getByRole("article").last();
    this.approval = this.panel.getByRole("group", { name: "Approval" });
    this.diff = page.locator(".monaco-diff-editor");
    this.icon = page.locator('.activitybar a.action-label[aria-label^="Helve"]');
  }

  button(name, within = this.panel) {
    return within.getByRole("button", { name, exact: true });
  }

  toast(text) {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  tab(text) {
    return this.page.locator(".tab", { hasText: text });
  }

  async showPanel() {
    await this.icon.waitFor();
    if (!(await this.page.locator('.activitybar .checked [aria-label^="Helve"]').count())) await this.icon.click();
    await this.panel.locator('[data-ready="true"]').waitFor();
  }

  async reload() {
    await this.page.reload();
    await this.showPanel();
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

  async pick(text, row = text) {
    await this.page.locator(".quick-input-widget input:visible").fill(text);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: row }).first().click();
  }

  async type(text) {
    await this.page.locator(".quick-input-widget input:visible").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async command(title) {
    await this.page.locator(".command-center-center").click();
    await this.pick(`>${title}`, title);
  }

  async openFile(name) {
    await this.page.locator(".command-center-center").click();
    await this.pick(name);
    const lines = this.page.locator(`.monaco-editor[data-uri$="${name}"] .view-lines`);
    await lines.waitFor();
    return lines;
  }

  async diffIsShown() {
    await this.diff.locator(".line-insert, .line-delete").first().waitFor({ state: "attached" });
  }

  titleButton(name) {
    return this.page.locator(`.editor-actions [aria-label^="${name}"]`);
  }

  async useTheme(name, kind) {
    await this.command("Preferences: Color Theme");
    await this.page.getByPlaceholder(/Select Color Theme/).waitFor();
    await this.pick(name);
    await this.panel.locator(`body[data-vscode-theme-kind="vscode-${kind}"]`).waitFor();
  }

  async setPanelWidth(width) {
    const { x, width: now } = await this.page.locator(".part.sidebar").boundingBox();
    await this.page.mouse.move(x + now, 400);
    await this.page.mouse.down();
    await this.page.mouse.move(x + width, 400, { steps: 4 });
    await this.page.mouse.up();
  }

  /** Leaves a picture of a failed test, if a folder for them is named. */
  async recordIfFailed(test) {
    const folder = process.env.HELVE_TEST_PICTURES;
    if (folder && !test.passed)
      await this.page.screenshot({ path: join(folder, `${test.name.replace(/\W+/g, "-")}.png`) });
  }
}
