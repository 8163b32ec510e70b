// Which session is open. Its updates go to the panel, and the panel's commands go to it.

import { type NewSessionRequest, RequestError } from "@agentclientprotocol/sdk";

import { BUILD, type ChatSummary, INITIAL_STATE, type Message, NEW_CHAT, type Typed } from "../common/channel";
import type { ApprovalMode, Change, ChatCommand, ChatUpdate, EntryId, Queue } from "../common/protocol.generated";
import type { HelveClient } from "./helve-client";
import type { ModeSwitch } from "./mode-switch";
import type { PanelLink } from "./panel-link";

const EMPTY_QUEUE: Queue = { starting: null, waiting: [] };

/** What outlives the host. */
export interface SavedChat {
  openChat?: string;
  /** They go back into the message box after a reload. */
  queued?: Message[];
  /** So does this, unless the chat has taken it by then. */
  starting?: Message;
  /** A saved chat does not know of an agent that was chosen after its last message. */
  agent?: string;
  /** The one that the user has chosen for the open chat. */
  mode?: ApprovalMode;
  typed?: Typed;
}

export interface ChatStore {
  read(): SavedChat;
  update(change: SavedChat): void;
}

export class Chat {
  private id: string | null = null;
  private session?: Promise<string>;
  /** As last told. If the connection is lost, these messages go back into the message box. */
  private queue = EMPTY_QUEUE;
  private key: string;
  /** The latest that went back into the message box. A retry may send it from the session. */
  private returned?: Message;

  constructor(
    private readonly helve: HelveClient,
    private readonly panel: PanelLink,
    private readonly modes: ModeSwitch,
    private readonly store: ChatStore,
    private readonly warn: (message: string) => void,
  ) {
    const { openChat = NEW_CHAT, queued = [] } = store.read();
    this.key = openChat;
    this.returnMessages(queued);
    helve.on("_helve/chat", (update) => {
      if (update.sessionId === this.id && !helve.isClosing) this.show(update);
    });
    helve.onDidDisconnect(() => this.disconnect());
    helve.onDidRestart((crash) => this.reopen(crash));
    panel.onDidLoad(() => this.showTyped(this.key));
    // If it cannot be opened, the first message fails and says why.
    panel.onDidLoad(() => void this.opened().catch(() => undefined));
  }

  async command(command: ChatCommand): Promise<void> {
    if (command.type === "stop" && !this.session) return;
    try {
      await this.helve.ask("_helve/command", { sessionId: await this.opened(), command });
    } catch (error) {
      if ("message" in command) this.returnMessages([command.message]);
      throw error;
    }
  }

  keepTyped(key: string, value: unknown): void {
    this.store.update({ typed: { ...this.store.read().typed, [key]: value ?? undefined } });
  }

  async chooseAgent(name: string): Promise<void> {
    await this.setAgent(await this.opened(), name);
  }

  async chooseMode(mode: ApprovalMode): Promise<void> {
    await this.opened();
    this.store.update({ mode });
    await this.modes.choose(mode);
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

  /** Closing the current session ends its turn, withdraws its questions and returns its waiting messages. */
  async open(id: string | null): Promise<void> {
    if (id !== null && id === this.id) return;
    await this.begin(async () => {
      this.leaveMode();
      if (this.id) await (await this.helve.agent()).request("session/close", { sessionId: this.id });
      this.showAgent(BUILD);
      return this.load(id);
    });
  }

  async delete(id: string): Promise<void> {
    if (id === this.id) await this.open(null);
    await (await this.helve.agent()).request("session/delete", { sessionId: id });
    const typed = Object.entries(this.store.read().typed ?? {});
    this.store.update({ typed: Object.fromEntries(typed.filter(([key]) => !key.endsWith(`:${id}`))) });
  }

  /** The id of the session, which is opened if need be. */
  opened(): Promise<string> {
    return this.session ?? this.begin(() => this.restore());
  }

  /** Opens the chat as it was left, by this host or by the last. */
  private async restore(): Promise<string> {
    const { openChat = null, agent, starting } = this.store.read();
    const id = await this.load(openChat);
    // Its file may have gone since.
    if (agent) await this.setAgent(id, agent).catch(() => undefined);
    const { mode } = this.store.read();
    if (mode) await this.modes.choose(mode);
    if (starting && starting.text !== this.panel.lastMessage) this.returnMessages([starting]);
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
    this.showTyped(id ?? NEW_CHAT);
    this.reset(id);
    try {
      if (id) await agent.request("session/load", { ...place, sessionId: id });
    } catch (error) {
      // Any other error means that the connection is gone, and the chat may be fine.
      if (!(error instanceof RequestError)) throw error;
      this.warn(error.message);
      this.leaveMode();
      id = null;
    }
    this.store.update({ openChat: id ?? undefined });
    if (!id) {
      this.showTyped(NEW_CHAT);
      id = (await agent.request("session/new", place)).sessionId;
      this.reset(id);
    }
    this.modes.attach(id);
    return id;
  }

  private leaveMode(): void {
    this.store.update({ mode: undefined });
    this.modes.leaveChat();
  }

  private disconnect(): void {
    const { starting, waiting } = this.queue;
    this.returnMessages([starting, ...waiting.map(({ draft }) => draft)].filter((draft) => draft !== null));
    this.id = null;
    this.showQueue(EMPTY_QUEUE);
    this.panel.setState({ status: INITIAL_STATE.status });
  }

  private reopen(crash?: string): void {
    if (!this.session) return;
    const load = async (): Promise<string> => {
      const id = await this.restore();
      if (crash) this.panel.showWarning(`Helve stopped unexpectedly (${crash}) and has been restarted.`);
      return id;
    };
    this.begin(load).catch(() => undefined);
  }

  private async setAgent(sessionId: string, value: string): Promise<void> {
    await (await this.helve.agent()).request("session/set_config_option", { sessionId, configId: "agent", value });
    this.showAgent(value);
  }

  private show({ sessionId, changes = [], status, queue, agent, returned = [] }: ChatUpdate): void {
    // A new chat is saved with its first message. Until then there is nothing to reopen.
    if (this.key === NEW_CHAT && changes.some(savesChat)) {
      this.store.update({ openChat: sessionId });
      this.panel.prompt({ type: "chatSaved", chatKey: sessionId });
      this.key = sessionId;
    }
    if (changes.length > 0) this.panel.showChanges(changes);
    if (status) this.panel.setState({ status });
    if (queue) this.showQueue(queue);
    if (agent) this.showAgent(agent);
    this.returnMessages(returned);
  }

  private showQueue(queue: Queue): void {
    this.queue = queue;
    const starting = queue.starting ?? undefined;
    this.store.update({ queued: queue.waiting.flatMap(({ draft }) => draft ?? []), starting });
    if (starting && starting.text === this.returned?.text) this.panel.prompt({ type: "resent", message: starting });
    if (starting) this.returned = undefined;
    this.panel.setState({ queue: queue.waiting });
  }

  private showAgent(agent: string): void {
    this.store.update({ agent });
    this.panel.setState({ agent });
  }

  private showTyped(chatKey: string): void {
    this.key = chatKey;
    this.panel.prompt({ type: "typed", typed: this.store.read().typed ?? {}, chatKey });
  }

  private returnMessages(messages: Message[]): void {
    for (const message of messages) this.panel.prompt({ type: "draft", message, chatKey: this.key });
    this.returned = messages.at(-1) ?? this.returned;
  }

  private reset(id: string | null): void {
    this.id = id;
    this.panel.clearTranscript();
    this.panel.setState({ chatId: id, status: INITIAL_STATE.status });
    this.showQueue(EMPTY_QUEUE);
  }
}

/** A message is saved once the conversation has taken it, and if no model could be reached for it. */
function savesChat(change: Change): boolean {
  if (change.type !== "put") return false;
  const { content } = change.entry;
  return content.type === "message" ? content.kept !== null : content.type === "ending" && content.isSaved;
}
