// After a browser reloads, or a connection drops, a remote extension host lives on for hours with no window. Its binary
// would keep the open chat and the MCP port from the window that has taken its place.

import { setTimeout } from "node:timers/promises";

import * as vscode from "vscode";

import type { HelveProcess } from "./helve-process";
import type { Memory } from "./memory";

const ANSWER_MS = 1500;

export function handOverWhenReplaced(helve: HelveProcess, memory: Memory): vscode.Disposable {
  let newest: string = crypto.randomUUID();
  memory.update({ newestWindow: newest });
  const check = async (): Promise<void> => {
    const { newestWindow = newest } = memory.read();
    if (newestWindow === newest) return;
    newest = newestWindow;
    // This call returns only if a window is connected.
    const answer = vscode.commands.getCommands(true).then(() => true);
    if (await Promise.race([answer, setTimeout(ANSWER_MS, false)])) return;
    await helve.stop();
    await answer;
    helve.restart();
  };
  return vscode.Disposable.from({ dispose: memory.watch(() => void check().catch(() => undefined)) });
}
