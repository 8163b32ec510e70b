// The open chat: its session, its events, and the messages that wait their turn.

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { type ContentBlock, type NewSessionRequest, RequestError } from "@agentclientprotocol/sdk";

import { BUILD, type CallPath, type ChatSummary, type Message, type QueuedMessage } from "../common/channel";
import { messageOf } from "../common/errors";
import type { EventKind } from "../common/protocol.generated";
import { NO_CHANGES } from "../common/transcript";
import type { Agent } from "./agent";
import { EventLog } from "./event-log";
import type { Memory } from "./memory";
import { warn } from "./messages";
import type { Panel } from "./panel";

/** What has become of the latest message. */
interface Sent {
  message: Message;
  isKept: boolean;
  end?: string;
}

export class Chat {
  private log = new EventLog();
  private id: string | null = null;
  private session?: Promise<string>;
  private queue: QueuedMessage[] = [];
  private queued = 0;
  private isBusy = false;
  private sent?: Sent;
  private primary = BUILD;

  constructor(
    private readonly agent: Agent,
    private readonly panel: Panel,
    private readonly memory: Memory,
  ) {
    agent.on("_helve/events", ({ sessionId, events }) => {
      if (sessionId === this.id) this.show(events);
    });
    for (const message of memory.read().queued ?? []) panel.prompt({ type: "draft", message });
    agent.onDidRestart((crash) => this.recover(crash));
    panel.onDidLoad(() => {
      panel.showEvents(this.log.events, true);
      // Why it cannot be opened is told when a message is sent.
      this.opened().catch(() => undefined);
    });
  }

  send(message: Message): void {
    this.queue.push({ ...message, id: ++this.queued });
    if (this.isBusy) this.publish();
    else void this.drain();
  }

  retry(): void {
    this.send(this.sent?.isKept === false ? this.sent.message : { text: "/retry", picked: [] });
  }

  /** With no id, all of them. */
  unqueue(id?: number): void {
    const taken = this.queue.filter((message) => id === undefined || message.id === id);
    this.queue = this.queue.filter((message) => !taken.includes(message));
    for (const message of taken) this.panel.prompt({ type: "draft", message });
    this.publish();
  }

  async stop(): Promise<void> {
    this.unqueue();
    if (this.id) await (await this.agent.standard()).notify("session/cancel", { sessionId: this.id });
  }

  chooseAgent(name: string): void {
    this.primary = name;
    this.publish();
  }

  resultOf(call: CallPath): string {
    return this.log.resultOf(call);
  }

  async list(): Promise<ChatSummary[]> {
    const { sessions } = await (await this.agent.standard()).request("session/list", {});
    return sessions.map(({ sessionId, title, updatedAt }) => ({
      id: sessionId,
      firstMessage: title ?? "",
      changed: updatedAt ?? "",
    }));
  }

  /** Closing the last chat ends its turn, which withdraws its waiting change. */
  async open(id: string | null): Promise<void> {
    if (id !== null && id === this.id) return;
    this.unqueue();
    await this.begin(async () => {
      this.primary = BUILD;
      if (this.id) await (await this.agent.standard()).request("session/close", { sessionId: this.id });
      return this.load(id);
    });
  }

  async delete(id: string): Promise<void> {
    if (id === this.id) await this.open(null);
    await (await this.agent.standard()).request("session/delete", { sessionId: id });
  }

  private opened(): Promise<string> {
    return this.session ?? this.begin(() => this.load(this.memory.read().openChat ?? null));
  }

  /** Sessions open one after another, and one that fails to is tried afresh when it is next needed. */
  private begin(open: () => Promise<string>): Promise<string> {
    const session = Promise.allSettled([this.session]).then(open);
    session.catch(() => {
      if (this.session === session) this.session = undefined;
    });
    return (this.session = session);
  }

  /** Falls back on a new chat. */
  private async load(id: string | null): Promise<string> {
    const agent = await this.agent.standard();
    this.reset(id);
    try {
      if (id) await agent.request("session/load", { ...this.place(), sessionId: id });
    } catch (error) {
      // Any other error is the end of the process, which says nothing of the chat.
      if (!(error instanceof RequestError)) throw error;
      warn(error.message);
      id = null;
    }
    this.memory.update({ openChat: id ?? undefined });
    if (id) return id;
    const { sessionId } = await agent.request("session/new", this.place());
    this.reset(sessionId);
    return sessionId;
  }

  private recover(crash?: string): void {
    if (!this.session) return;
    this.unqueue();
    const reopen = async (): Promise<string> => {
      const id = await this.load(this.memory.read().openChat ?? null);
      const message = `Helve stopped unexpectedly (${crash ?? ""}) and has been restarted.`;
      if (crash) this.show([{ type: "notice", level: "warning", message }]);
      return id;
    };
    this.begin(reopen).catch(() => undefined);
  }

  private async drain(): Promise<void> {
    this.isBusy = true;
    while (this.queue.length > 0) {
      const session = this.opened();
      const isAnswered = await this.promptNext(session).catch((error: unknown) => {
        this.showFailure(error);
        return false;
      });
      // What was queued was meant to follow an answer.
      if (!isAnswered && (this.session ?? session) === session) this.unqueue();
    }
    this.isBusy = false;
    this.publish();
  }

  private async promptNext(session: Promise<string>): Promise<boolean> {
    const [sessionId, agent] = await Promise.all([session, this.agent.standard()]);
    const message = this.session === session ? this.queue.shift() : undefined;
    if (!message) return true;
    const sent: Sent = (this.sent = { message, isKept: false });
    this.publish();
    const link = (name: string): ContentBlock => ({
      type: "resource_link",
      name,
      uri: pathToFileURL(resolve(this.agent.roots[0], name)).href,
    });
    const picked = message.picked.filter((path) => message.text.includes(`@${path}`));
    // With each message, since the process may be a new one. It is not awaited, or Stop could come before the prompt.
    const choosing = agent.request("session/set_config_option", { sessionId, configId: "agent", value: this.primary });
    const prompt: ContentBlock[] = [{ type: "text", text: message.text }, ...picked.map(link)];
    await Promise.all([choosing, agent.request("session/prompt", { sessionId, prompt })]);
    return sent.end === "answered";
  }

  /** The process is gone or has refused the prompt, so no event will end the turn. */
  private showFailure(error: unknown): void {
    const isOpen = this.sent && !this.sent.end;
    if (!isOpen) return warn(messageOf(error));
    if (this.sent?.isKept === false) this.panel.prompt({ type: "draft", message: this.sent.message });
    this.show([{ type: "turnEnded", end: "interrupted", message: messageOf(error), account: NO_CHANGES, tokens: 0 }]);
  }

  private show(events: EventKind[]): void {
    for (const event of events) {
      if (event.type === "agentChanged") this.chooseAgent(event.name);
      if (event.type === "turnEnded" && this.sent) this.sent.end = event.end;
      if (event.type !== "messageKept" || !this.sent) continue;
      this.sent.isKept = true;
      // Only now is there something to reopen.
      this.memory.update({ openChat: this.id ?? undefined });
    }
    this.panel.showEvents(events.map((event) => this.log.add(event)));
  }

  private reset(id: string | null): void {
    [this.id, this.log, this.sent] = [id, new EventLog(), undefined];
    this.panel.showEvents([], true);
    this.publish();
  }

  private place(): NewSessionRequest {
    return { cwd: this.agent.roots[0], mcpServers: [] };
  }

  private publish(): void {
    // When the window closes, the queue stays in memory for the next one.
    if (!this.agent.isClosing) this.memory.update({ queued: this.queue });
    this.panel.setState({ chatId: this.id, agent: this.primary, isBusy: this.isBusy, queue: [...this.queue] });
  }
}
