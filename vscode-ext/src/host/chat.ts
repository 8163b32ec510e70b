// Which session is open. Its updates go to the panel, and the panel's commands go to it.

import { type NewSessionRequest, RequestError } from "@agentclientprotocol/sdk";

import { type ChatSummary, INITIAL_STATE, NEW_CHAT, type Typed } from "../common/channel";
import type { ApprovalMode, Change, ChatCommand, ChatUpdate, EntryId } from "../common/protocol.generated";
import type { HelveClient } from "./helve-client";
import type { Outgoing } from "./outbox";
import type { PanelLink } from "./panel-link";
import { Sender } from "./sender";

/** What outlives the host. */
export interface SavedChat {
  openChat?: string;
  outbox?: Outgoing[];
  /** A saved chat does not know of an agent that was chosen after its last message. */
  agent?: string;
  /** The one that the user has chosen for the open chat. */
  mode?: ApprovalMode;
}

export interface ChatStore {
  read(): SavedChat;
  update(change: SavedChat): void;
  typed(): Typed;
  /** Each is stored by itself, since one changes with every key and another may hold large images. */
  keepTyped(key: string, value: unknown): void;
}

export class Chat {
  private readonly sender: Sender;
  private session?: Promise<string>;
  /** It stays while the connection is lost, and so does the transcript. */
  id: string | null = null;
  /** Its id, once it has been saved. */
  key = NEW_CHAT;

  constructor(
    private readonly helve: HelveClient,
    private readonly panel: PanelLink,
    private readonly store: ChatStore,
    private readonly warn: (message: string) => void,
  ) {
    this.sender = new Sender(helve, panel, this, store);
    helve.on("_helve/chat", (update) => {
      if ((update.instance || update.sessionId === this.id) && !helve.isClosing) this.show(update);
    });
    helve.onDidDisconnect(() => this.disconnect());
    helve.onDidRestart((crash) => this.reopen(crash));
    panel.onDidLoad(() => this.showTyped(this.id ? this.key : (store.read().openChat ?? NEW_CHAT)));
    // If it cannot be opened, the first message fails and says why.
    panel.onDidLoad(() => void this.opened().catch(() => undefined));
  }

  async command(command: ChatCommand): Promise<void> {
    if ("message" in command) return this.sender.send(command);
    if (command.type === "stop" && !this.session) return;
    await this.helve.ask("_helve/command", { sessionId: await this.opened(), command });
  }

  keepTyped(key: string, value: unknown): void {
    this.store.keepTyped(key, value ?? undefined);
  }

  async setOption(configId: "agent" | "approvals" | "model" | "effort", value: string): Promise<void> {
    await this.setOptionOf(await this.opened(), configId, value);
  }

  async chooseMode(mode: ApprovalMode): Promise<void> {
    await this.setOption("approvals", mode);
    this.store.update({ mode });
  }

  async resultOf(call: EntryId): Promise<string | null> {
    return (await this.helve.ask("_helve/result", { sessionId: await this.opened(), call })).text;
  }

  async list(): Promise<ChatSummary[]> {
    const { sessions } = await (await this.helve.agent()).request("session/list", {});
    return sessions.map(({ sessionId, title, updatedAt }) => ({
      id: sessionId,
      firstMessage: title ?? "",
      changed: updatedAt ?? "",
    }));
  }

  async open(id: string | null): Promise<void> {
    if (id !== null && id === this.id) return;
    await this.begin(async () => {
      if (this.id) await this.leave(this.id);
      this.id = null;
      this.store.update({ mode: undefined, agent: undefined });
      return this.load(id);
    });
  }

  async delete(id: string): Promise<void> {
    if (id === this.id) await this.open(null);
    await (await this.helve.agent()).request("session/delete", { sessionId: id });
    this.sender.chatWasDeleted(id);
    for (const key of Object.keys(this.store.typed())) if (key.endsWith(`:${id}`)) this.store.keepTyped(key, undefined);
  }

  /** The id of the session, which is opened if need be. */
  opened(): Promise<string> {
    return this.session ?? this.begin(() => this.restore());
  }

  /** Its waiting messages are returned. An editor also ends its turn, unless a browser shows it. */
  private async leave(sessionId: string): Promise<void> {
    if (this.helve.outlivesConnection) await this.helve.ask("_helve/leave", { sessionId });
    else await (await this.helve.agent()).request("session/close", { sessionId });
    this.sender.chatWasLeft();
  }

  /** Opens the chat as it was left, by this host or by the last. */
  private async restore(): Promise<string> {
    const { openChat = null, agent, mode } = this.store.read();
    if (this.helve.outlivesConnection)
      return this.load(this.id ?? openChat ?? (await this.helve.ask("_helve/live", {})).chats[0]?.id ?? null);
    const id = await this.load(openChat);
    // Its file may have gone since.
    if (agent) await this.setOptionOf(id, "agent", agent).catch(() => undefined);
    if (mode && this.store.read().mode) await this.setOptionOf(id, "approvals", mode);
    return id;
  }

  /** Sessions open one after another. One that fails to open is tried again when it is next needed. */
  private begin(open: () => Promise<string>): Promise<string> {
    const session = Promise.allSettled([this.session]).then(open);
    session.catch(() => {
      if (this.session === session) this.session = undefined;
    });
    return (this.session = session);
  }

  /** Falls back on a new chat. */
  private async load(id: string | null): Promise<string> {
    const agent = await this.helve.agent();
    const place: NewSessionRequest = { cwd: this.helve.roots[0], mcpServers: [] };
    const wasNeverSaved = id === this.id && this.key === NEW_CHAT;
    if (id !== this.id) this.showTyped(id ?? NEW_CHAT);
    if (id) {
      try {
        await agent.request("session/load", { ...place, sessionId: id });
        return id;
      } catch (error) {
        // Any other error means that the connection is gone, and the chat may be fine.
        if (!(error instanceof RequestError)) throw error;
        if (!wasNeverSaved) this.warn(error.message);
        this.store.update({ mode: undefined });
      }
    }
    this.showTyped(NEW_CHAT);
    return (await agent.request("session/new", place)).sessionId;
  }

  private disconnect(): void {
    if (this.helve.outlivesConnection) return;
    this.id = null;
    this.panel.setState({ status: INITIAL_STATE.status, queue: [], approvalMode: null });
  }

  private reopen(crash?: string): void {
    if (!this.session && !this.helve.outlivesConnection) return;
    const load = async (): Promise<string> => {
      const id = await this.restore();
      if (crash) this.panel.showWarning(`Helve stopped unexpectedly (${crash}) and has been restarted.`);
      return id;
    };
    this.begin(load).catch(() => undefined);
  }

  private async setOptionOf(sessionId: string, configId: string, value: string): Promise<void> {
    await (await this.helve.agent()).request("session/set_config_option", { sessionId, configId, value });
  }

  private show(update: ChatUpdate): void {
    const { sessionId, instance, changes = [], status, queue, agent, approvalMode } = update;
    // A new chat is saved with its first message. Until then there is nothing to reopen.
    const isSaved = changes.some(savesChat);
    if (instance) {
      this.id = sessionId;
      this.panel.showWhole(sessionId, changes);
      if (!isSaved) this.showTyped(NEW_CHAT);
      this.store.update({ openChat: isSaved ? sessionId : undefined });
    } else if (changes.length > 0) this.panel.showChanges(changes);
    if (isSaved && this.key === NEW_CHAT) {
      this.store.update({ openChat: (this.key = sessionId) });
      this.panel.postWhenReady({ type: "chatSaved", chatKey: sessionId });
      this.sender.chatWasSaved(NEW_CHAT);
    }
    if (status) this.panel.setState({ status });
    if (queue) this.panel.setState({ queue: queue.waiting });
    if (approvalMode) this.panel.setState({ approvalMode });
    if (agent) this.panel.setState({ agent });
    if (agent && !instance) this.store.update({ agent });
    this.sender.follow(update);
  }

  private showTyped(chatKey: string): void {
    this.key = chatKey;
    this.panel.postWhenReady({ type: "typed", typed: this.store.typed(), chatKey });
  }
}

/** A message is saved once the conversation has taken it, and if no model could be reached for it. */
function savesChat(change: Change): boolean {
  if (change.type !== "put") return false;
  const { content } = change.entry;
  return content.type === "message" ? content.kept !== null : content.type === "ending" && content.isSaved;
}
