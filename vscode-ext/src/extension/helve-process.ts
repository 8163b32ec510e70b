// Keeps the binary running, under the editor's current settings.

import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import * as acp from "@agentclientprotocol/sdk";
import * as vscode from "vscode";

import type { AgentNotifications, AgentRequests } from "../common/protocol.generated";
import { Emitter } from "../host/emitter";
import { type Agent, HelveClient } from "../host/helve-client";
import { type Child, startChild } from "./child";
import type { Keys } from "./keys";
import type { Panel } from "./panel";
import { access, editorSettings, excludedGlobs, folders, proxyVariables } from "./settings";

const MAX_CRASHES = 3;
const CRASH_MEMORY_MS = 60_000;

export class HelveProcess extends HelveClient {
  private readonly configured = new Emitter();
  private running?: Promise<Child>;
  /** Holds the chat while no folder is open, so that it outlives a crash. */
  private temporaryFolder?: string;
  private crashes: number[] = [];

  readonly outlivesConnection = false;
  readonly onDidConfigure = this.configured.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly keys: Keys,
    private readonly panel: Panel,
  ) {
    super();
    const configure = (): void => void this.reconfigure().catch(() => undefined);
    context.subscriptions.push(
      context.secrets.onDidChange(configure),
      vscode.workspace.onDidGrantWorkspaceTrust(configure),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (["http.proxy", "http.noProxy"].some((name) => change.affectsConfiguration(name))) this.restart();
        else if (["helve", "files.exclude"].some((name) => change.affectsConfiguration(name))) configure();
      }),
    );
  }

  /** With no folder open, an empty one of the extension's own stands in. */
  get roots(): [string, ...string[]] {
    const [first = vscode.Uri.joinPath(this.context.globalStorageUri, "no-folder").fsPath, ...others] = folders();
    return [first, ...others];
  }

  async agent(): Promise<Agent> {
    if (this.isClosing) throw new Error("This window has been closed.");
    this.running ??= this.start();
    return (await this.running).agent;
  }

  tell<M extends keyof AgentNotifications>(method: M, params: AgentNotifications[M]["params"]): void {
    this.running?.then(({ agent }) => agent.notify(method, params)).catch(() => undefined);
  }

  async reconfigure(): Promise<void> {
    await this.configure(await this.agent());
    this.configured.fire();
  }

  restart(crash?: string): void {
    this.isClosing = false;
    this.disconnected.fire();
    this.panel.setState({ outage: null });
    this.running = this.start(this.running);
    // If it fails to start, its exit is reported.
    this.running.catch(() => undefined);
    this.restarted.fire(crash);
  }

  async stop(): Promise<void> {
    this.isClosing = true;
    const last = this.running;
    this.running = undefined;
    await close(last);
  }

  async dispose(): Promise<void> {
    await this.stop();
    if (this.temporaryFolder) await rm(this.temporaryFolder, { recursive: true, force: true });
  }

  private start(previous?: Promise<Child>): Promise<Child> {
    const launch = async (): Promise<Child> => {
      await close(previous);
      if (access() === "noFolder") {
        await mkdir(this.roots[0], { recursive: true });
        this.temporaryFolder ??= await mkdtemp(join(tmpdir(), "helve-chat-"));
      }
      const binary = this.context.asAbsolutePath(process.platform === "win32" ? "bin/helve.exe" : "bin/helve");
      const env = { ...process.env, ...proxyVariables() };
      const child = startChild({ binary, roots: this.roots, env }, (stream) => this.connect("helve-vscode", stream));
      void child.exited.then((cause) => {
        if (this.running === starting) this.recover(cause);
      });
      await child.agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
      await this.configure(child.agent);
      return child;
    };
    const starting = launch();
    return starting;
  }

  private async configure(agent: Agent): Promise<void> {
    const keys = await this.keys.all();
    const params: AgentRequests["_helve/configure"]["params"] = {
      settings: editorSettings(this.context.extension),
      excluded: excludedGlobs(),
      access: access(),
      temporaryFolder: this.temporaryFolder ?? null,
      transcript: true,
      ...keys,
    };
    this.panel.setState({ access: params.access });
    await agent.request("_helve/configure", params);
  }

  private recover(cause: string): void {
    this.crashes = [...this.crashes.filter((time) => Date.now() - time < CRASH_MEMORY_MS), Date.now()];
    if (this.crashes.length <= MAX_CRASHES) return this.restart(cause);
    this.disconnected.fire();
    this.panel.setState({ outage: `Helve keeps stopping (${cause}). Restart it, or reinstall the extension.` });
  }
}

async function close(running?: Promise<Child>): Promise<void> {
  await (await running?.catch(() => undefined))?.close();
}
