// The banners that only a browser has: the connection, other chats, and what other viewers did.

import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

import type { LiveChat, Tone } from "../common/protocol.generated";
import type { Chat } from "../host/chat";
import { useHost } from "../panel/host";
import { Callout, Sentence } from "../panel/parts";
import type { HelveSocket } from "./socket";

export interface Notice {
  tone: Tone;
  text: string;
  action?: { label: string; act: () => Promise<void> };
  /** It goes by itself when its cause does. */
  stays?: boolean;
}

export class Notices {
  private readonly shown = new Map<string, Notice>();
  private redraw?: () => void;

  /** It takes the place of the last one of its `kind`. */
  show(kind: string, notice?: Notice): void {
    if (notice) this.shown.set(kind, notice);
    else this.shown.delete(kind);
    this.redraw?.();
  }

  warn(text: string): void {
    this.show("warning", { tone: "warning", text });
  }

  follow(helve: HelveSocket, chat: Chat): void {
    helve.on("_helve/warning", ({ message }) => this.warn(message));
    helve.on("_helve/mcp/decided", ({ message }) => this.show("decided", { tone: "info", text: message }));
    helve.onDidDisconnect(() =>
      this.show("connection", { tone: "warning", text: "The connection to Helve is lost. Trying again…", stays: true }),
    );
    helve.onDidRestart(() => this.show("connection"));
    helve.onDidBeat((chats) => {
      const other = mostPressing(chats.filter(({ id }) => id !== chat.id));
      const open = async (): Promise<void> => {
        this.show("other chat");
        if (other) await chat.open(other.id);
      };
      const text = `Another chat ${other?.isWaiting ? "is waiting for you" : "is running"}: ${other?.title?.slice(0, 60) ?? ""}`;
      this.show("other chat", other && { tone: "info", text, action: { label: "Open it", act: open }, stays: true });
    });
  }

  readonly Banners = (): VNode => {
    const host = useHost();
    const [, redraw] = useState({});
    useLayoutEffect(() => void (this.redraw = () => redraw({})), []);
    return (
      <>
        {[...this.shown].map(([kind, { tone, text, action, stays }]) => (
          <Callout key={kind} tone={tone}>
            <Sentence text={text} />{" "}
            {action && (
              <button class="link" onClick={() => void action.act().catch(host.report)}>
                {action.label}
              </button>
            )}{" "}
            {!stays && (
              <button class="link" onClick={() => this.show(kind)}>
                Dismiss
              </button>
            )}
          </Callout>
        ))}
      </>
    );
  };
}

function mostPressing(chats: LiveChat[]): LiveChat | undefined {
  return chats.find(({ isWaiting }) => isWaiting) ?? chats.find(({ isBusy }) => isBusy);
}
