// Says, in the title and by a notification, that a decision waits or a turn has ended.

import type { HostState } from "../common/channel";
import type { LiveChat } from "../common/protocol.generated";

export type Permission = NotificationPermission | "unavailable";

export class Attention {
  /** It is missing on plain HTTP. */
  private readonly worker =
    "serviceWorker" in navigator ? navigator.serviceWorker.register("worker.js").catch(() => undefined) : undefined;
  /** An approval comes again with each connection. */
  private readonly announced = new Set<unknown>();
  private state?: HostState;
  private isOtherWaiting = false;
  private hasEnded = false;

  constructor(private readonly workspace: string) {
    const seen = (): void => {
      this.hasEnded = false;
      this.showTitle();
    };
    for (const sign of ["focus", "pointerdown", "keydown"]) addEventListener(sign, seen);
  }

  get permission(): Permission {
    return this.worker && "Notification" in window ? Notification.permission : "unavailable";
  }

  follow(state: HostState): void {
    const wasBusy = !!this.state?.status.activity && this.state.chatId === state.chatId;
    const isNewChat = this.state?.chatId !== state.chatId;
    this.state = state;
    if (state.status.activity || isNewChat) this.hasEnded = false;
    else if (wasBusy) {
      this.hasEnded = true;
      this.notify("The turn has ended.");
    }
    for (const { id, title } of state.approvals) {
      if (!this.announced.has(id)) this.notify(`Waiting for you: ${title.split("\n")[0] ?? ""}`);
      this.announced.add(id);
    }
    this.showTitle();
  }

  followOthers(chats: LiveChat[]): void {
    const isWaiting = chats.some((chat) => chat.isWaiting);
    if (isWaiting && !this.isOtherWaiting) this.notify("Another chat is waiting for you.");
    this.isOtherWaiting = isWaiting;
    this.showTitle();
  }

  private showTitle(): void {
    const isWaiting = !!this.state?.approvals.length || this.isOtherWaiting;
    const news = isWaiting
      ? "Waiting for you"
      : this.state?.status.activity
        ? "Working"
        : this.hasEnded
          ? "Finished"
          : "";
    document.title = [news, this.workspace, "Helve"].filter(Boolean).join(" · ");
  }

  private notify(body: string): void {
    if (this.permission !== "granted" || (document.visibilityState === "visible" && document.hasFocus())) return;
    // With the tag, it replaces the last one, also that of another tab.
    const options = { body, tag: this.workspace, renotify: true, icon: "icon-192.png" };
    this.worker
      ?.then((worker) => worker?.showNotification(`Helve · ${this.workspace}`, options))
      .catch(() => undefined);
  }
}
