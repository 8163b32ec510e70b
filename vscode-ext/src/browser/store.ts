// What a page keeps across reloads. Each tab has its own open chat, and what is typed also outlives the tab.

import type { Typed } from "../common/channel";
import type { ChatStore, SavedChat } from "../host/chat";
import type { Outgoing } from "../host/outbox";

export class BrowserStore implements ChatStore {
  private saved: SavedChat = {};
  private drafts: Typed = {};
  private prefix = "";

  /** One port may serve several workspaces in turn. */
  open(workspace: string): void {
    this.prefix = `helve:${workspace}:`;
    const start = `${this.prefix}typed:`;
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(start));
    this.drafts = Object.fromEntries(keys.map((key) => [key.slice(start.length), read(localStorage, key)]));
    this.saved = {
      openChat: read(sessionStorage, `${this.prefix}openChat`) as SavedChat["openChat"],
      outbox: this.storedOutbox(),
    };
  }

  read(): SavedChat {
    return this.saved;
  }

  update(change: SavedChat): void {
    if ("openChat" in change) write(sessionStorage, `${this.prefix}openChat`, change.openChat);
    if (change.outbox) this.writeOutbox(change.outbox);
    this.saved = { ...this.saved, ...change };
  }

  typed(): Typed {
    return this.drafts;
  }

  keepTyped(key: string, value: unknown): void {
    this.drafts = { ...this.drafts, [key]: value };
    write(localStorage, `${this.prefix}typed:${key}`, value);
  }

  private storedOutbox(): Outgoing[] {
    return (read(localStorage, `${this.prefix}outbox`) ?? []) as Outgoing[];
  }

  /** All tabs share the item, so the messages that another has added stay. */
  private writeOutbox(outbox: Outgoing[]): void {
    const known = new Set([...(this.saved.outbox ?? []), ...outbox].map(({ command }) => command.message.id));
    const others = this.storedOutbox().filter(({ command }) => !known.has(command.message.id));
    write(localStorage, `${this.prefix}outbox`, [...others, ...outbox]);
  }
}

export function read(storage: Storage, key: string): unknown {
  return JSON.parse(storage.getItem(key) ?? "null") ?? undefined;
}

export function write(storage: Storage, key: string, value: unknown): void {
  try {
    if (value === undefined) storage.removeItem(key);
    else storage.setItem(key, JSON.stringify(value));
  } catch {
    // It is full. The page still has the value, and an older one must not come back in its place.
    storage.removeItem(key);
  }
}
