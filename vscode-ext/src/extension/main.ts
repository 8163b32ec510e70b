// Builds the extension's parts, and connects the panel and the commands to them.

import * as vscode from "vscode";

import type { HostApi, Message } from "../common/channel";
import type { ApprovalId } from "../common/protocol.generated";
import { showBackgroundCommands } from "../host/background";
import { Chat } from "../host/chat";
import { chatApi } from "../host/chat-api";
import { Activity } from "./activity";
import { Buffers } from "./buffers";
import { DebugBridge } from "./debug/bridge";
import { DiffApprovals } from "./diff-approvals";
import { currentSelection, isSavedForFixing, registerQuickFix, requestToFixAtCursor } from "./editor-actions";
import { handOverWhenReplaced } from "./handover";
import { HelveProcess } from "./helve-process";
import { Keys } from "./keys";
import { Mcp } from "./mcp";
import { Memory } from "./memory";
import { reporting, warn } from "./messages";
import { ModelChoice } from "./models";
import { Panel } from "./panel";
import { Texts } from "./texts";
import { Viewer } from "./viewer";
import { showWaiting } from "./waiting";

const PANEL_COMMANDS: Record<Parameters<HostApi["run"]>[0], string> = {
  openSettings: "helve.openSettings",
  openFolder: "vscode.openFolder",
  manageTrust: "workbench.trust.manage",
  restart: "helve.restart",
};

let running: HelveProcess | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const panel = new Panel(context.extensionUri);
  const keys = new Keys(context.secrets);
  const texts = new Texts();
  const helve = (running = new HelveProcess(context, keys, panel));
  const buffers = new Buffers(helve);
  const viewer = new Viewer(helve, texts);
  const memory = new Memory(vscode.Uri.joinPath(context.globalStorageUri, "workspaces").fsPath);
  const approvals = new DiffApprovals(helve, panel, texts, buffers, memory);
  const chat = new Chat(helve, panel, memory, warn);
  const models = new ModelChoice(helve, chat, keys, panel);
  const mcp = new Mcp(helve, memory, (context.extension.packageJSON as { version: string }).version);
  showBackgroundCommands(helve, panel);

  const api: HostApi = {
    ...chatApi(helve, chat, approvals, models),
    chooseModel: (id) => models.choose("model", id),
    chooseEffort: (effort) => models.choose("effort", effort),
    askForContextSize: () => models.askForContextSize(),
    askForKey: () => models.askForKey(),
    addProvider: (tried, model) => models.add(tried, model),
    askToRemoveProvider: () => models.askToRemove(),
    showDiff: (id) => approvals.show(id),
    openFile: (path) => viewer.openFile(path),
    openChange: (turn, path) => viewer.openChange(turn, path),
    openText: (text) => viewer.openText(text),
    copy: async (text) => vscode.env.clipboard.writeText(text),
    run: async (command) => vscode.commands.executeCommand(PANEL_COMMANDS[command]),
  };
  const commands: Record<string, (argument: never) => unknown> = {
    focus: () => panel.reveal(),
    newChat: () => Promise.all([panel.reveal(), chat.open(null)]),
    stop: () => chat.command({ type: "stop" }),
    addSelection: () => panel.reveal({ type: "selection", selection: currentSelection() }),
    fixDiagnostic: async (given?: Message) => {
      const message = given ?? requestToFixAtCursor();
      if (!(await isSavedForFixing())) return;
      await Promise.all([chat.command({ type: "send", message }), panel.reveal()]);
    },
    addProvider: () => panel.reveal({ type: "setUp" }),
    removeProvider: () => models.askToRemove(),
    setApiKey: () => models.askForKey(),
    openSettings: () => vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),
    serve: () => panel.reveal({ type: "settings", invites: true }),
    restart: () => helve.restart(),
    accept: (uri?: vscode.Uri) => approvals.acceptShown(uri),
    allow: (uri?: vscode.Uri) => approvals.allowShown(uri),
    reject: (uri?: vscode.Uri) => approvals.rejectShown(uri),
    showApproval: (id: ApprovalId) => approvals.show(id),
    openText: (text: string) => viewer.openText(text),
    "mcp.start": () => mcp.turnOn(),
    "mcp.stop": () => mcp.stop(),
    "mcp.copyConfiguration": () => mcp.copyConfiguration(),
  };

  context.subscriptions.push(
    ...[texts, approvals, mcp, new DebugBridge(helve, panel, memory)].map((part) => part.register()),
    panel.register(api),
    handOverWhenReplaced(helve, memory),
    registerQuickFix(),
    vscode.window.registerTreeDataProvider("helve.activity", new Activity(helve, approvals)),
    showWaiting(approvals),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`helve.${name}`, (argument: never) => reporting(() => run(argument))),
    ),
  );
  mcp.startIfSet();
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
