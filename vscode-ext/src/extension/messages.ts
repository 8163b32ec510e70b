// Telling the user of something outside the panel.

import * as vscode from "vscode";

import { messageOf } from "../common/errors";

/**
 * A notification turns `[text](command:…)` into a link, and `$(name)` is an icon in labels. Neither may come from
 * outside.
 */
export function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(").replaceAll("$(", "$\u200b(");
}

export function warn(message: string): void {
  void vscode.window.showWarningMessage(inert(message));
}

export async function reporting(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    void vscode.window.showErrorMessage(inert(messageOf(error)));
  }
}
