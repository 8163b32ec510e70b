// What a person does in one editor window.

import { PanelUser } from "./panel-user.js";

export class Window extends PanelUser {
  constructor(page) {
    super(
      page,
      page.frameLocator('iframe.webview.ready[src*="extensionId=helve.helve"]').frameLocator("iframe#active-frame"),
    );
    this.diff = page.locator(".monaco-diff-editor");
    this.icon = page.locator('.activitybar a.action-label[aria-label^="Helve"]');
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
}
