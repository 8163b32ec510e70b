// The user's messages, from the Send button until Helve has taken or returned them. Each has an id, so sending one again
// after a lost connection is harmless.

import type { Message, SendCommand } from "../common/channel";

export interface Outgoing {
  command: SendCommand;
  /** Whose message box it came from. */
  chatKey: string;
  /** The opening of the chat that it was sent to. */
  instance?: string;
  /** How often the chat will have had its text before it. */
  earlierCopies: number;
}

export interface OutboxStore {
  read(): { outbox?: Outgoing[] };
  update(change: { outbox: Outgoing[] }): void;
}

export class Outbox {
  private kept?: Outgoing[];
  private readonly received = new Set<Outgoing>();

  constructor(private readonly store: OutboxStore) {}

  get all(): Outgoing[] {
    // What an earlier page never sent must not go to whichever chat opens now.
    return (this.kept ??= (this.store.read().outbox ?? []).map((left) => ({ instance: "", ...left })));
  }

  get unreceived(): Outgoing[] {
    return this.all.filter((one) => !this.received.has(one));
  }

  add({ type, message }: SendCommand, chatKey: string, copiesInChat: number): Outgoing {
    const earlierCopies = copiesInChat + this.all.filter(({ command }) => command.message.text === message.text).length;
    const outgoing = { command: { type, message: { ...message, id: randomId() } }, chatKey, earlierCopies };
    this.save([...this.all, outgoing]);
    return outgoing;
  }

  markSent(outgoing: Outgoing, instance: string | undefined): void {
    outgoing.instance = instance;
    this.save(this.all);
  }

  markReceived(outgoing: Outgoing): void {
    this.received.add(outgoing);
  }

  /** For a chat that has been left, and goes on with them. */
  forgetReceived(): void {
    this.save(this.unreceived);
  }

  rename(oldKey: string, chatKey: string): void {
    for (const one of this.all) if (one.chatKey === oldKey) one.chatKey = chatKey;
    this.save(this.all);
  }

  remove(id: Message["id"]): void {
    this.save(this.all.filter(({ command }) => command.message.id !== id));
  }

  private save(outbox: Outgoing[]): void {
    for (const one of this.received) if (!outbox.includes(one)) this.received.delete(one);
    this.store.update({ outbox: (this.kept = outbox) });
  }
}

/** A page on plain HTTP has no `randomUUID`. */
function randomId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
