// Gets each message to Helve once, or else back into the message box.

import { RequestError } from "@agentclientprotocol/sdk";

import type { Message, SendCommand } from "../common/channel";
import type { ChatUpdate } from "../common/protocol.generated";
import type { HelveClient } from "./helve-client";
import { Outbox, type OutboxStore, type Outgoing } from "./outbox";
import type { PanelLink } from "./panel-link";

/** Most arrive sooner, and would only flicker in the list of those that have not. */
const SHOW_UNSENT_MS = 500;

export interface Recipient {
  /** Names the message box that is shown. */
  readonly key: string;
  opened(): Promise<string>;
}

export class Sender {
  private readonly outbox: Outbox;
  private instance?: string;
  /** The latest that went back into the message box. A retry may send it from the session. */
  private returned?: Message;
  private readonly returnedIds = new Set<string>();

  constructor(
    private readonly helve: HelveClient,
    private readonly panel: PanelLink,
    private readonly chat: Recipient,
    store: OutboxStore,
  ) {
    this.outbox = new Outbox(store);
    helve.onDidDisconnect(() => {
      if (!helve.outlivesConnection)
        for (const { command, chatKey } of this.outbox.all) this.giveBack(command.message, chatKey);
    });
  }

  async send(command: SendCommand): Promise<void> {
    setTimeout(() => this.showUnsent(), SHOW_UNSENT_MS);
    await this.transmit(this.outbox.add(command, this.chat.key, this.panel.copiesOf(command.message.text)));
  }

  /** Call it once the panel has the update's changes. */
  follow({ instance, queue, taken, returned = [] }: ChatUpdate): void {
    if (instance) this.resume(instance);
    if (taken) this.outbox.remove(taken);
    if (queue?.starting) {
      if (queue.starting.text === this.returned?.text)
        this.panel.postWhenReady({ type: "resent", message: queue.starting });
      this.returned = undefined;
    }
    for (const message of returned) this.giveBack(message, this.chat.key);
  }

  chatWasSaved(oldKey: string): void {
    this.outbox.rename(oldKey, this.chat.key);
  }

  chatWasDeleted(key: string): void {
    for (const { command, chatKey } of this.outbox.all) if (chatKey === key) this.outbox.remove(command.message.id);
  }

  chatWasLeft(): void {
    this.outbox.forgetReceived();
  }

  /** A chat that has been closed meanwhile has forgotten the ids, so only its transcript tells what it took. */
  private resume(instance: string): void {
    this.instance = instance;
    for (const outgoing of this.outbox.all.filter((one) => this.isForOpenChat(one))) {
      const { command, chatKey, earlierCopies } = outgoing;
      if (this.isForInstance(outgoing)) this.transmit(outgoing).catch(() => undefined);
      else if (this.panel.copiesOf(command.message.text) <= earlierCopies) this.giveBack(command.message, chatKey);
      else this.outbox.remove(command.message.id);
    }
    this.showUnsent();
  }

  private isForInstance({ instance = this.instance }: Outgoing): boolean {
    return instance === this.instance;
  }

  /** Any other may still be queued, as by another tab. It is settled when its own chat opens. */
  private isForOpenChat(outgoing: Outgoing): boolean {
    return this.isForInstance(outgoing) || outgoing.chatKey === this.chat.key;
  }

  private async transmit(outgoing: Outgoing): Promise<void> {
    try {
      const sessionId = await this.chat.opened();
      if (!this.outbox.all.includes(outgoing)) return;
      this.outbox.markSent(outgoing, this.instance);
      await this.helve.ask("_helve/command", { sessionId, command: outgoing.command });
      this.outbox.markReceived(outgoing);
    } catch (error) {
      // It goes out again with the next connection.
      if (this.helve.outlivesConnection && !(error instanceof RequestError)) return;
      this.giveBack(outgoing.command.message, outgoing.chatKey);
      throw error;
    } finally {
      this.showUnsent();
    }
  }

  private giveBack(message: Message, chatKey: string): void {
    if (message.id) {
      if (this.returnedIds.has(message.id)) return;
      this.returnedIds.add(message.id);
      this.outbox.remove(message.id);
    }
    this.returned = message;
    this.panel.postWhenReady({ type: "draft", message, chatKey });
  }

  private showUnsent(): void {
    const unsent = this.outbox.unreceived.filter((one) => this.isForOpenChat(one));
    this.panel.setState({ unsent: unsent.map(({ command }) => command.message.text) });
  }
}
