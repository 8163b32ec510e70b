// What is open in the editor.

import * as vscode from "vscode";

export function documentOf(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

/** What a tab shows, with a diff's right side first. */
export function urisOf(tab?: vscode.Tab): vscode.Uri[] {
  const { uri, modified, original } = (tab?.input ?? {}) as Partial<vscode.TabInputText & vscode.TabInputTextDiff>;
  return [uri, modified, original].filter((found) => found !== undefined);
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return allTabs().filter((tab) => urisOf(tab).some((shown) => shown.toString() === uri.toString()));
}
