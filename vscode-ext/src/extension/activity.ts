// The list of MCP clients' calls: those that wait for the user, and then the rest, newest first.

import * as vscode from "vscode";

import type { Approval } from "../common/channel";
import type { McpCall, Status } from "../common/protocol.generated";
import type { Approvals } from "../host/approvals";
import type { HelveProcess } from "./helve-process";
import { inert } from "./messages";

const MAX_CALLS = 200;
const ICONS: Record<Status, [string, string]> = {
  done: ["check", "testing.iconPassed"],
  pending: ["bell", "list.warningForeground"],
  failed: ["error", "list.errorForeground"],
  refused: ["circle-slash", "list.warningForeground"],
  cancelled: ["circle-slash", "descriptionForeground"],
};

export class Activity implements vscode.TreeDataProvider<vscode.TreeItem> {
  private readonly changed = new vscode.EventEmitter<void>();
  private waiting: vscode.TreeItem[] = [];
  private finished: vscode.TreeItem[] = [];

  readonly onDidChangeTreeData = this.changed.event;

  constructor(helve: HelveProcess, approvals: Approvals) {
    helve.on("_helve/mcp/call", (call) => {
      this.finished = [finishedItem(call), ...this.finished].slice(0, MAX_CALLS);
      this.publish();
    });
    approvals.onDidChange((all) => {
      this.waiting = all.filter(({ sessionId }) => sessionId === null).map(waitingItem);
      this.publish();
    });
  }

  getChildren(): vscode.TreeItem[] {
    return [...this.waiting, ...this.finished];
  }

  getTreeItem(item: vscode.TreeItem): vscode.TreeItem {
    return item;
  }

  /** The view appears with the first call, and until then leaves the room to the chat. */
  private publish(): void {
    void vscode.commands.executeCommand("setContext", "helve.hasMcpActivity", this.getChildren().length > 0);
    this.changed.fire();
  }
}

function item(label: string, details: string[], status: Status, command: string, argument: unknown): vscode.TreeItem {
  const [icon, colour] = ICONS[status];
  return Object.assign(new vscode.TreeItem(inert(label)), {
    description: inert(details.join(" · ")),
    tooltip: [label, ...details].join("\n"),
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour)),
    command: { command, title: "Open", arguments: [argument] },
  });
}

function waitingItem({ title, caller, id }: Approval): vscode.TreeItem {
  return item(title.split("\n")[0] ?? "", ["waiting for you", caller], "pending", "helve.showApproval", id);
}

function finishedItem({ tool, subject, summary, caller, status, result, isAutoApproved }: McpCall): vscode.TreeItem {
  const details = [summary, ...(isAutoApproved ? ["auto-approved"] : []), caller, new Date().toLocaleTimeString()];
  return item(`${tool} ${subject.split("\n")[0] ?? ""}`, details, status, "helve.openText", result);
}
