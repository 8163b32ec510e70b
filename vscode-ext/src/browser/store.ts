// What a page keeps across reloads. Each tab has its own open chat, and what is typed also outlives the tab.

import type { Typed } from "../common/channel";
import type { ChatStore, SavedChat } from "../host/chat";

export class BrowserStore implements ChatStore {
  private saved: SavedChat = {};
  private prefix = "";

  /** One port may serve several workspaces in turn. */
  open(workspace: string): void {
    this.prefix = `helve:${workspace}:`;
    const start = `${this.prefix}typed:`;
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(start));
    this.saved = {
      openChat: read(sessionStorage, `${this.prefix}openChat`) as SavedChat["openChat"],
      outbox: read(localStorage, `${this.prefix}outbox`) as SavedChat["outbox"],
      typed: Object.fromEntries(keys.map((key) => [key.slice(start.length), read(localStorage, key)])),
    };
  }

  read(): SavedChat {
    return this.saved;
  }

  update(change: SavedChat): void {
    if ("openChat" in change) write(sessionStorage, `${this.prefix}openChat`, change.openChat);
    if (change.outbox) write(localStorage, `${this.prefix}outbox`, change.outbox);
    if (change.typed) this.writeTyped(change.typed);
    this.saved = { ...this.saved, ...change };
  }

  /** Only what has changed, so that another tab's drafts stay. */
  private writeTyped(typed: Typed): void {
    const earlier = this.saved.typed ?? {};
    for (const key of Object.keys({ ...earlier, ...typed }))
      if (typed[key] !== earlier[key]) write(localStorage, `${this.prefix}typed:${key}`, typed[key]);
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
