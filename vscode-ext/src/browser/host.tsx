// Builds the page's parts, and connects the panel to them.

import type { HostApi, HostMessage, HostState, PanelMessage } from "../common/channel";
import { showBackgroundCommands } from "../host/background";
import { Chat } from "../host/chat";
import { chatApi } from "../host/chat-api";
import { PanelLink } from "../host/panel-link";
import { Host } from "../panel/host";
import { InlineApprovals } from "./approvals";
import { Attention } from "./attention";
import { SavedModels } from "./models";
import { Notices } from "./notices";
import { BrowserSettings } from "./settings";
import type { HelveSocket } from "./socket";
import { BrowserStore } from "./store";
import { copy, openChange, openFile, openText } from "./viewer";

/** The panel is in the same page, so a message is a function call. */
class DirectLink extends PanelLink {
  listener?: (message: HostMessage) => void;
  onState?: (state: HostState) => void;

  override setState(state: Partial<HostState>): void {
    super.setState(state);
    this.onState?.(this.state);
  }

  take(message: PanelMessage, api: HostApi): void {
    void this.receive(message, api);
  }

  protected send(message: HostMessage): void {
    this.listener?.(message);
  }
}

/** Resolves once Helve has been reached. */
export async function buildHost(helve: HelveSocket): Promise<Host> {
  const link = new DirectLink();
  const store = new BrowserStore();
  const notices = new Notices();
  const chat = new Chat(helve, link, store, (message) => notices.warn(message));
  const approvals = new InlineApprovals(helve, link, notices);
  const models = new SavedModels(helve, chat, link, notices);
  showBackgroundCommands(helve, link);
  notices.follow(helve, chat);
  helve.onDidBeat(() => approvals.rescueOrphans());

  const { roots, access, settingsFile } = await helve.start();
  store.open(helve.roots[0]);
  const attention = new Attention(roots[0]?.split(/[/\\]/).at(-1) ?? "");
  link.onState = (state) => attention.follow(state);
  helve.onDidBeat((chats) => attention.followOthers(chats.filter(({ id }) => id !== chat.id)));
  link.setState({ access });

  const api: HostApi = {
    ...chatApi(helve, chat, approvals, models),
    chooseModel: (id) => models.save({ type: "model", id }),
    chooseEffort: (level) => models.save({ type: "effort", level }),
    askForContextSize: () => models.askForContextSize(),
    askForKey: () => models.askForKey(),
    addProvider: (tried, model) => models.add(tried, model),
    askToRemoveProvider: () => models.askToRemove(),
    showDiff: () => approvals.loadEditor(),
    openFile: (path) => openFile(helve, path),
    openChange: (turn, path) => openChange(helve, turn, path),
    openText: (text) => openText("The whole text", text),
    copy,
    run: (command) => {
      if (command !== "openSettings") throw new Error("Do that in the editor that serves this chat.");
      return Promise.resolve(link.postWhenReady({ type: "settings", invites: false }));
    },
  };
  return new Host(
    { post: (message) => link.take(message, api), listen: (receive) => (link.listener = receive) },
    {
      Diff: approvals.Diff,
      Banners: notices.Banners,
      Settings: () => <BrowserSettings helve={helve} attention={attention} settingsFile={settingsFile} />,
    },
  );
}
