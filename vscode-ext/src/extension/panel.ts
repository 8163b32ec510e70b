// Hosts the panel in a webview view.

import * as vscode from "vscode";

import type { HostApi, HostMessage, HostState, PanelAction, PanelMessage } from "../common/channel";
import { PanelLink } from "../host/panel-link";

const VIEW = "helve.chat";

export class Panel extends PanelLink {
  private view?: vscode.WebviewView;

  constructor(private readonly extensionUri: vscode.Uri) {
    super();
  }

  get isVisible(): boolean {
    return this.view?.visible ?? false;
  }

  get hasFocus(): boolean {
    return this.isVisible && this.isFocused;
  }

  /** A new tab in the group where someone is working would take their next keys, even with `preserveFocus`. */
  unobtrusiveColumn(): vscode.ViewColumn {
    const isInEditor =
      !this.hasFocus && vscode.window.state.focused && vscode.window.tabGroups.activeTabGroup.activeTab;
    return isInEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
  }

  register(api: HostApi): vscode.Disposable {
    const provider = { resolveWebviewView: (view: vscode.WebviewView) => this.load(view, api) };
    return vscode.window.registerWebviewViewProvider(VIEW, provider, {
      webviewOptions: { retainContextWhenHidden: true },
    });
  }

  override setState(state: Partial<HostState>): void {
    super.setState(state);
    const value = this.state.approvals.length;
    if (this.view) this.view.badge = { value, tooltip: `${value} waiting for you` };
  }

  async reveal(action: PanelAction = { type: "focus" }): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.postWhenReady(action);
  }

  protected send(message: HostMessage): void {
    void this.view?.webview.postMessage(message);
  }

  private load(view: vscode.WebviewView, api: HostApi): void {
    const dist = vscode.Uri.joinPath(this.extensionUri, "dist");
    this.view = view;
    view.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [dist] };
    view.webview.onDidReceiveMessage((message: PanelMessage) => this.receive(message, api));
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
    });
    view.webview.html = page(view.webview, dist);
  }
}

/** The policy allows no outside image, no connection and no inline script or style. */
function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const file = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const nonce = crypto.randomUUID();
  const sources = `script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}; img-src data:`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; ${sources}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Helve</title>
    <link rel="stylesheet" href="${file("panel.css")}">
  </head>
  <body><script nonce="${nonce}" src="${file("panel.js")}"></script></body>
</html>`;
}
