// After a browser reloads, or a connection drops, a remote extension host lives on for hours with no window. Its binary
// would keep the open chat and the MCP port from the window that has taken its place.

import { setTimeout } from "node:timers/promises";

import * as vscode from "vscode";

import type { Agent } from "./agent";
import type { Memory } from "./memory";

const ANSWER_MS = 1500;

export function handOverWhenReplaced(agent: Agent, memory: Memory): vscode.Disposable {
  let newest: string = crypto.randomUUID();
  memory.update({ newestWindow: newest });
  const check = async (): Promise<void> => {
    const { newestWindow = newest } = memory.read();
    if (newestWindow === newest) return;
    newest = newestWindow;
    // Only a window can answer this.
    const answer = vscode.commands.getCommands(true).then(() => true);
    if (await Promise.race([answer, setTimeout(ANSWER_MS, false)])) return;
    await agent.stop();
    await answer;
    agent.restart();
  };
  return vscode.Disposable.from({ dispose: memory.watch(() => void check().catch(() => undefined)) });
}
