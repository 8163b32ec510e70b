// Builds the extension's parts, and connects the panel and the commands to them.

import * as vscode from "vscode";

import type { HostApi, Message } from "../common/channel";
import { Activity } from "./activity";
import { Agent } from "./agent";
import { Approvals } from "./approvals";
import { Buffers } from "./buffers";
import { Chat } from "./chat";
import { DebugBridge } from "./debug/bridge";
import { currentSelection, isSavedForFixing, registerQuickFix, requestToFixAtCursor } from "./editor-actions";
import { handOverWhenReplaced } from "./handover";
import { Keys } from "./keys";
import { Mcp } from "./mcp";
import { Memory } from "./memory";
import { reporting } from "./messages";
import { ModelChoice } from "./models";
import { Panel } from "./panel";
import { Texts } from "./texts";
import { Viewer } from "./viewer";

const PANEL_COMMANDS: Record<Parameters<HostApi["run"]>[0], string> = {
  openSettings: "helve.openSettings",
  openFolder: "vscode.openFolder",
  manageTrust: "workbench.trust.manage",
  restart: "helve.restart",
};

let running: Agent | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const [panel, keys, texts] = [new Panel(context.extensionUri), new Keys(context.secrets), new Texts()];
  const agent = (running = new Agent(context, keys, panel));
  const [buffers, viewer] = [new Buffers(agent), new Viewer(agent, texts)];
  const memory = new Memory(vscode.Uri.joinPath(context.globalStorageUri, "workspaces").fsPath);
  const approvals = new Approvals(agent, panel, texts, buffers, memory);
  const chat = new Chat(agent, panel, memory);
  const models = new ModelChoice(agent, keys, panel);
  const mcp = new Mcp(agent, memory);

  const api: HostApi = {
    send: (message) => chat.send(message),
    unqueue: (id) => chat.unqueue(id),
    retry: () => chat.retry(),
    stop: () => chat.stop(),
    decide: (job, answer) => approvals.decide(job, answer),
    showDiff: (job) => approvals.show(job),
    resultOf: (call) => chat.resultOf(call),
    listChats: () => chat.list(),
    openChat: (id) => chat.open(id),
    deleteChat: (id) => chat.delete(id),
    findFiles: async (text) => (await agent.ask("_helve/files", { text })).paths,
    listCommands: async () => (await agent.ask("_helve/commands", {})).commands,
    listAgents: async () => (await agent.ask("_helve/commands", {})).agents,
    chooseAgent: (name) => chat.chooseAgent(name),
    refreshModels: () => models.refresh(),
    chooseModel: (id) => models.choose("model", id),
    chooseEffort: (effort) => models.choose("effort", effort),
    askForContextSize: () => models.askForContextSize(),
    askForKey: () => models.askForKey(),
    tryProvider: (provider, key) => models.try(provider, key),
    addProvider: (tried, model) => models.add(tried, model),
    openFile: (path) => viewer.openFile(path),
    openChange: (turn, path) => viewer.openChange(turn, path),
    openText: (text) => viewer.openText(text),
    copy: async (text) => vscode.env.clipboard.writeText(text),
    run: async (command) => vscode.commands.executeCommand(PANEL_COMMANDS[command]),
  };
  const commands: Record<string, (argument: never) => unknown> = {
    focus: () => panel.reveal(),
    newChat: () => Promise.all([panel.reveal(), chat.open(null)]),
    stop: () => chat.stop(),
    addSelection: () => panel.reveal({ type: "selection", selection: currentSelection() }),
    fixDiagnostic: async (given?: Message) => {
      const message = given ?? requestToFixAtCursor();
      if (!(await isSavedForFixing())) return;
      chat.send(message);
      await panel.reveal();
    },
    addProvider: () => panel.reveal({ type: "setUp" }),
    setApiKey: () => models.askForKey(),
    openSettings: () => vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),
    restart: () => agent.restart(),
    accept: (uri?: vscode.Uri) => approvals.acceptShown(uri),
    reject: (uri?: vscode.Uri) => approvals.rejectShown(uri),
    showApproval: (job: string) => approvals.show(job),
    openText: (text: string) => viewer.openText(text),
    "mcp.start": () => mcp.start(),
    "mcp.stop": () => mcp.stop(),
    "mcp.copyConfiguration": () => mcp.copyConfiguration(),
  };

  context.subscriptions.push(
    ...[texts, approvals, mcp, new DebugBridge(agent, panel)].map((part) => part.register()),
    panel.register(api),
    handOverWhenReplaced(agent, memory),
    registerQuickFix(),
    vscode.window.registerTreeDataProvider("helve.activity", new Activity(agent, approvals)),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`helve.${name}`, (argument: never) => reporting(() => run(argument))),
    ),
  );
  mcp.startIfSet();
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
