// A sign in the status bar while anything waits for the user. The panel has a badge only once it has been opened.

import * as vscode from "vscode";

import type { Approvals } from "../host/approvals";

export function showWaiting(approvals: Approvals): vscode.Disposable {
  const sign = vscode.window.createStatusBarItem("helve.waiting", vscode.StatusBarAlignment.Right);
  sign.name = "Helve approvals";
  sign.tooltip = "Click to decide in Helve's panel.";
  sign.command = "helve.focus";
  sign.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  approvals.onDidChange(({ length }) => {
    sign.text = `$(bell) Helve: ${length} waiting`;
    if (length > 0) sign.show();
    else sign.hide();
  });
  return vscode.Disposable.from(sign);
}
