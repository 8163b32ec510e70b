// What is being typed and has not been sent. Each chat has its own, and the host keeps it across reloads.

import { useLayoutEffect, useState } from "preact/hooks";

import { type HostMessage, NEW_CHAT, type Typed } from "../common/channel";
import { type Draft, EMPTY_DRAFT, withMessage } from "./draft";

export class TypedStore {
  private values: Typed = {};
  private chatKey = NEW_CHAT;
  private readonly listeners = new Set<() => void>();

  constructor(private readonly keep: (key: string, value: unknown) => void) {}

  get(name: string, chatKey = this.chatKey): unknown {
    return this.values[`${name}:${chatKey}`];
  }

  set(name: string, value: unknown, chatKey = this.chatKey): void {
    this.values[`${name}:${chatKey}`] = value;
    this.keep(`${name}:${chatKey}`, value ?? null);
    this.announce();
  }

  draft(chatKey = this.chatKey): Draft {
    const images = this.get("images", chatKey) as Draft["images"];
    return { ...EMPTY_DRAFT, ...(this.get("draft", chatKey) as Draft | undefined), images };
  }

  /** Images are kept apart, so that they are not stored again with each key. */
  setDraft({ images, ...draft }: Draft, chatKey = this.chatKey): void {
    if (images !== this.get("images", chatKey)) this.set("images", images?.length ? images : undefined, chatKey);
    this.set("draft", draft.text || draft.selections.length > 0 ? draft : undefined, chatKey);
  }

  take(message: HostMessage): void {
    if (message.type === "typed") {
      this.values = { ...message.typed, ...this.values };
      this.chatKey = message.chatKey;
      this.announce();
    } else if (message.type === "draft") {
      this.setDraft(withMessage(this.draft(message.chatKey), message.message), message.chatKey);
    } else if (message.type === "resent" && this.draft().text === message.message.text) {
      this.setDraft(EMPTY_DRAFT);
    } else if (message.type === "chatSaved") {
      this.chatKey = message.chatKey;
      this.setDraft(this.draft(NEW_CHAT));
      this.setDraft(EMPTY_DRAFT, NEW_CHAT);
    }
  }

  private announce(): void {
    for (const listener of this.listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

/** Draws the component again after each change. */
export function useTyped(store: TypedStore): TypedStore {
  const [, redraw] = useState({});
  useLayoutEffect(() => store.subscribe(() => redraw({})), [store]);
  return store;
}
