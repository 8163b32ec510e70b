// The host's end of the channel. It keeps what the panel shows, so that a page that loads again can be told all of it.

import {
  type HostApi,
  type HostMessage,
  type HostState,
  INITIAL_STATE,
  type PanelAction,
  type PanelMessage,
} from "../common/channel";
import { messageOf } from "../common/errors";
import type { Change } from "../common/protocol.generated";
import { type Turn, applyChanges } from "../common/transcript";
import { Emitter } from "./emitter";

/** A fast model's tokens are sent in batches, at about the rate that a screen can show. */
const BATCH_MS = 25;

export abstract class PanelLink {
  private readonly loaded = new Emitter();
  private turns: Turn[] = [];
  private held: PanelAction[] = [];
  private batch?: Change[];
  protected state = INITIAL_STATE;
  protected isReady = false;
  protected isFocused = false;

  readonly onDidLoad = this.loaded.event;

  protected abstract send(message: HostMessage): void;

  /** How many of the user's messages end with `text`. A command's name may stand before it. */
  copiesOf(text: string): number {
    const entries = this.turns.flatMap((turn) => turn.entries);
    return entries.filter(({ parent, content }) => !parent && content.type === "message" && content.text.endsWith(text))
      .length;
  }

  setState(state: Partial<HostState>): void {
    this.state = { ...this.state, ...state };
    // Changes go first, so that an approval never appears before its call.
    this.flush();
    this.post({ type: "state", state });
  }

  showChanges(changes: Change[]): void {
    this.turns = applyChanges(this.turns, changes);
    if (!this.batch) setTimeout(() => this.flush(), BATCH_MS);
    this.batch = [...(this.batch ?? []), ...changes];
  }

  /** Adds a warning of the host's own to the last turn. */
  showWarning(text: string): void {
    const last = this.turns.at(-1);
    // The session's ids are positive.
    const id = -1 - (last?.entries.length ?? 0);
    const content = { type: "notice", tone: "warning", text } as const;
    this.showChanges([{ type: "put", entry: { id, turn: last?.key ?? 0, parent: null, content } }]);
  }

  showWhole(chatId: string, changes: Change[]): void {
    this.turns = applyChanges([], changes);
    this.state = { ...this.state, chatId };
    this.sendTranscript();
  }

  postWhenReady(action: PanelAction): void {
    if (this.isReady) this.post(action);
    else this.held.push(action);
  }

  protected async receive(message: PanelMessage, api: HostApi): Promise<void> {
    if (message.type === "focus") return void (this.isFocused = message.hasFocus);
    if (message.type === "ready") {
      this.isReady = true;
      this.sendTranscript();
      this.loaded.fire();
      this.setState(this.state);
      for (const held of this.held.splice(0)) this.post(held);
      return;
    }
    const { id, method, args } = message;
    try {
      const methods = api as unknown as Record<keyof HostApi, (...args: unknown[]) => unknown>;
      this.post({ type: "result", id, value: await methods[method](...args) });
    } catch (error) {
      this.post({ type: "result", id, error: messageOf(error) });
    }
  }

  private sendTranscript(): void {
    const changes = this.turns.flatMap(({ entries }) => entries.map((entry): Change => ({ type: "put", entry })));
    this.batch = undefined;
    this.post({ type: "chat", chatId: this.state.chatId, changes });
  }

  private flush(): void {
    if (this.batch) this.post({ type: "transcript", changes: this.batch });
    this.batch = undefined;
  }

  private post(message: HostMessage): void {
    if (this.isReady) this.send(message);
  }
}
