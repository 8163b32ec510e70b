// Hosts the panel in a webview view, and is the extension's end of its channel.

import * as vscode from "vscode";

import {
  type HostApi,
  type HostMessage,
  type HostState,
  INITIAL_STATE,
  type PanelMessage,
  type Prompting,
} from "../common/channel";
import { messageOf } from "../common/errors";
import type { EventKind } from "../common/protocol.generated";

const VIEW = "helve.chat";
/** A fast model's tokens are sent in batches, at about the rate that a screen can show. */
const BATCH_MS = 25;

export class Panel implements vscode.WebviewViewProvider {
  private readonly loaded = new vscode.EventEmitter<void>();
  private view?: vscode.WebviewView;
  private api?: HostApi;
  private state = INITIAL_STATE;
  private isReady = false;
  private isFocused = false;
  private held: Prompting[] = [];
  private batch?: { events: EventKind[]; isWhole: boolean };

  /** The page has loaded, and knows nothing of the chat yet. */
  readonly onDidLoad = this.loaded.event;

  constructor(private readonly extensionUri: vscode.Uri) {}

  get hasBeenOpened(): boolean {
    return this.view !== undefined;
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
    this.api = api;
    return vscode.window.registerWebviewViewProvider(VIEW, this, { webviewOptions: { retainContextWhenHidden: true } });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const dist = vscode.Uri.joinPath(this.extensionUri, "dist");
    this.view = view;
    view.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [dist] };
    view.webview.onDidReceiveMessage((message: PanelMessage) => this.receive(message));
    view.onDidDispose(() => ([this.view, this.isReady] = [undefined, false]));
    view.webview.html = page(view.webview, dist);
  }

  setState(state: Partial<HostState>): void {
    this.state = { ...this.state, ...state };
    // Events go first, so that an approval never appears before its call.
    this.flush();
    this.post({ type: "state", state });
    const value = this.state.approvals.length;
    if (this.view) this.view.badge = { value, tooltip: `${value} waiting for you` };
  }

  showEvents(events: EventKind[], isWhole = false): void {
    if (!this.batch) setTimeout(() => this.flush(), BATCH_MS);
    const earlier = isWhole ? undefined : this.batch;
    this.batch = { events: [...(earlier?.events ?? []), ...events], isWhole: earlier?.isWhole ?? isWhole };
  }

  prompt(message: Prompting): void {
    if (this.isReady) this.post(message);
    else this.held.push(message);
  }

  async reveal(message: Prompting = { type: "focus" }): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.prompt(message);
  }

  private async receive(message: PanelMessage): Promise<void> {
    if (message.type === "focus") return void (this.isFocused = message.hasFocus);
    if (message.type === "ready") {
      this.isReady = true;
      this.loaded.fire();
      this.setState(this.state);
      for (const held of this.held.splice(0)) this.post(held);
      return;
    }
    const { id, method, args } = message;
    try {
      const api = this.api as unknown as Record<keyof HostApi, (...args: unknown[]) => unknown>;
      this.post({ type: "result", id, value: await api[method](...args) });
    } catch (error) {
      this.post({ type: "result", id, error: messageOf(error) });
    }
  }

  private flush(): void {
    if (this.batch) this.post({ type: "events", ...this.batch });
    this.batch = undefined;
  }

  private post(message: HostMessage): void {
    if (this.isReady) void this.view?.webview.postMessage(message);
  }
}

/** The policy allows no image, no connection and no inline script or style. */
function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const file = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const nonce = crypto.randomUUID();
  const sources = `script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}`;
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
