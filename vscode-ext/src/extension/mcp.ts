// The MCP endpoint: starting and stopping it, and telling the user and the editor where it is.

import * as vscode from "vscode";

import { MCP_CLIENTS } from "../common/mcp-clients";
import type { McpAddress, McpClient } from "../common/protocol.generated";
import type { HelveProcess } from "./helve-process";
import type { Memory } from "./memory";
import { inert, reporting, warn } from "./messages";
import { access } from "./settings";

export class Mcp {
  private readonly status = vscode.window.createStatusBarItem("helve.mcp", vscode.StatusBarAlignment.Right);
  private readonly changed = new vscode.EventEmitter<void>();
  private endpoint: McpAddress | null = null;

  constructor(
    private readonly helve: HelveProcess,
    private readonly memory: Memory,
    /** The editor keeps its list of tools until this changes. */
    private readonly version: string,
  ) {
    this.status.name = "Helve MCP endpoint";
    this.status.command = "helve.mcp.copyConfiguration";
    helve.on("_helve/warning", ({ message }) => warn(message));
    helve.on("_helve/mcp/decided", ({ message }) => void vscode.window.showInformationMessage(inert(message)));
    // Start again when the port or the token may have changed, and after a crash.
    const resume = (): void => void (this.endpoint && reporting(() => this.start()));
    for (const event of [helve.onDidConfigure, helve.onDidRestart]) event(resume);
  }

  register(): vscode.Disposable {
    const definitions = (): vscode.McpHttpServerDefinition[] => {
      if (!this.endpoint) return [];
      const { url, token } = this.endpoint;
      const headers = { Authorization: `Bearer ${token}` };
      return [new vscode.McpHttpServerDefinition("Helve", vscode.Uri.parse(url), headers, this.version)];
    };
    const provider = { onDidChangeMcpServerDefinitions: this.changed.event, provideMcpServerDefinitions: definitions };
    return vscode.Disposable.from(
      this.status,
      vscode.lm.registerMcpServerDefinitionProvider("helve", provider),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.startIfSet()),
    );
  }

  /** Broken settings are reported in the panel, and not at every start of the editor. */
  startIfSet(): void {
    if (access() === "trusted") this.start(!this.memory.read().isMcpWanted).catch(() => undefined);
  }

  /** For the user's own command. It lasts until they stop it, also across reloads. */
  async turnOn(): Promise<void> {
    await this.start();
    this.memory.update({ isMcpWanted: true });
  }

  private async start(isAutomatic = false): Promise<void> {
    if (access() === "noFolder") throw new Error("There is nothing to serve. Open a folder first.");
    const last = this.memory.read().mcpPorts ?? null;
    const { endpoint } = await this.helve.ask("_helve/mcp/start", { last, isAutomatic });
    if (!endpoint) return;
    this.show(endpoint);
    const { wanted, used } = endpoint.ports;
    this.memory.update({ mcpPorts: endpoint.ports });
    const expected = last?.wanted === wanted ? last.used : wanted;
    if (used !== expected && expected !== 0) void this.announcePortChange(expected, used);
  }

  async stop(): Promise<void> {
    this.show(null);
    this.memory.update({ isMcpWanted: undefined });
    await this.helve.ask("_helve/mcp/stop", {});
  }

  async copyConfiguration(): Promise<void> {
    const items = Object.entries(MCP_CLIENTS).map(([client, label]) => ({ label, client: client as McpClient }));
    const picked = await vscode.window.showQuickPick(items, { title: "Copy Helve's MCP configuration for" });
    if (!picked) return;
    await this.turnOn();
    const { text, instructions } = await this.helve.ask("_helve/mcp/registration", { client: picked.client });
    await vscode.env.clipboard.writeText(text);
    void vscode.window.showInformationMessage(`Copied. ${instructions}`);
  }

  private async announcePortChange(taken: number, used: number): Promise<void> {
    const message = `Port ${taken} is taken, so Helve serves this workspace on port ${used}, and will remember that.`;
    if (await vscode.window.showWarningMessage(message, "Copy a client's configuration")) {
      await reporting(() => this.copyConfiguration());
    }
  }

  private show(endpoint: McpAddress | null): void {
    if (JSON.stringify(endpoint) === JSON.stringify(this.endpoint)) return;
    this.endpoint = endpoint;
    this.changed.fire();
    void vscode.commands.executeCommand("setContext", "helve.isMcpRunning", endpoint !== null);
    if (!endpoint) return this.status.hide();
    this.status.text = `$(plug) MCP ${new URL(endpoint.url).host}`;
    this.status.tooltip = `Helve serves this workspace at ${endpoint.url}. Click to copy a client's configuration.`;
    this.status.show();
  }
}
