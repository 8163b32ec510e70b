// Keeps the binary running, under the editor's current settings.

import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import * as acp from "@agentclientprotocol/sdk";
import * as vscode from "vscode";

import type {
  AgentNotifications,
  AgentRequests,
  EditorNotifications,
  EditorRequests,
} from "../common/protocol.generated";
import { type Connection, type Handlers, connect } from "./connection";
import type { Keys } from "./keys";
import type { Panel } from "./panel";
import { access, editorSettings, excludedGlobs, folders, proxyVariables } from "./settings";

const MAX_CRASHES = 3;
const CRASH_MEMORY_MS = 60_000;

export class Agent {
  private readonly handlers: Handlers = { requests: new Map(), notifications: new Map() };
  private readonly restarted = new vscode.EventEmitter<string | undefined>();
  private readonly configured = new vscode.EventEmitter<void>();
  private running?: Promise<Connection>;
  /** Holds the chat while no folder is open, so that it outlives a crash. */
  private temporaryFolder?: string;
  isClosing = false;
  private crashes: number[] = [];

  /** The next request goes to a new process. It gives the cause, if the last one crashed. */
  readonly onDidRestart = this.restarted.event;
  readonly onDidConfigure = this.configured.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly keys: Keys,
    private readonly panel: Panel,
  ) {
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

  handle<M extends keyof EditorRequests>(
    method: M,
    handler: (params: EditorRequests[M]["params"], signal: AbortSignal) => Promise<EditorRequests[M]["result"]>,
  ): void {
    this.handlers.requests.set(method, handler);
  }

  on<M extends keyof EditorNotifications>(
    method: M,
    handler: (params: EditorNotifications[M]["params"]) => void,
  ): void {
    this.handlers.notifications.set(method, handler);
  }

  /** For the standard methods. */
  async standard(): Promise<Connection["agent"]> {
    if (this.isClosing) throw new Error("This window has been closed.");
    this.running ??= this.start();
    return (await this.running).agent;
  }

  async ask<M extends keyof AgentRequests>(
    method: M,
    params: AgentRequests[M]["params"],
  ): Promise<AgentRequests[M]["result"]> {
    return (await this.standard()).request<AgentRequests[M]["result"]>(method, params);
  }

  tell<M extends keyof AgentNotifications>(method: M, params: AgentNotifications[M]["params"]): void {
    this.running?.then(({ agent }) => agent.notify(method, params)).catch(() => undefined);
  }

  async reconfigure(): Promise<void> {
    await this.configure(await this.standard());
    this.configured.fire();
  }

  restart(crash?: string): void {
    this.isClosing = false;
    this.panel.setState({ outage: null });
    this.running = this.start(this.running);
    // Its failure is an exit, which is reported as one.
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

  private start(previous?: Promise<Connection>): Promise<Connection> {
    const launch = async (): Promise<Connection> => {
      await close(previous);
      if (access() === "noFolder") {
        await mkdir(this.roots[0], { recursive: true });
        this.temporaryFolder ??= await mkdtemp(join(tmpdir(), "helve-chat-"));
      }
      const binary = this.context.asAbsolutePath(process.platform === "win32" ? "bin/helve.exe" : "bin/helve");
      const connection = connect(
        { binary, roots: this.roots, env: { ...process.env, ...proxyVariables() } },
        this.handlers,
      );
      void connection.exited.then((cause) => {
        if (this.running === starting) this.recover(cause);
      });
      await connection.agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
      await this.configure(connection.agent);
      return connection;
    };
    const starting = launch();
    return starting;
  }

  private async configure(agent: Connection["agent"]): Promise<void> {
    const keys = await this.keys.all();
    const params: AgentRequests["_helve/configure"]["params"] = {
      settings: editorSettings(this.context.extension),
      excluded: excludedGlobs(),
      access: access(),
      temporaryFolder: this.temporaryFolder ?? null,
      transcript: false,
      ...keys,
    };
    this.panel.setState({ access: params.access });
    await agent.request("_helve/configure", params);
  }

  private recover(cause: string): void {
    this.crashes = [...this.crashes.filter((time) => Date.now() - time < CRASH_MEMORY_MS), Date.now()];
    if (this.crashes.length <= MAX_CRASHES) this.restart(cause);
    else this.panel.setState({ outage: `Helve keeps stopping (${cause}). Restart it, or reinstall the extension.` });
  }
}

async function close(running?: Promise<Connection>): Promise<void> {
  await (await running?.catch(() => undefined))?.close();
}
