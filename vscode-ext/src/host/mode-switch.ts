// How much the open chat does without asking.

import type { ApprovalMode } from "../common/protocol.generated";
import type { HelveClient } from "./helve-client";
import type { PanelLink } from "./panel-link";

export class ModeSwitch {
  private sessionId?: string;
  /** A choice wins over the settings. */
  private isChosen = false;

  constructor(
    private readonly helve: HelveClient,
    private readonly panel: PanelLink,
  ) {
    helve.on("_helve/chat", ({ approvalMode }) => {
      if (approvalMode) this.showUnlessChosen(approvalMode);
    });
    helve.onDidDisconnect(() => this.detach());
  }

  attach(sessionId: string): void {
    this.sessionId = sessionId;
  }

  /** Another chat is about to open, which starts from the settings again. */
  leaveChat(): void {
    this.isChosen = false;
    this.detach();
  }

  async choose(value: ApprovalMode): Promise<void> {
    this.isChosen = true;
    const { sessionId } = this;
    if (!sessionId) return;
    await (await this.helve.agent()).request("session/set_config_option", { sessionId, configId: "approvals", value });
    if (sessionId === this.sessionId) this.panel.setState({ approvalMode: value });
  }

  /** Helve would tell of it only when the next turn starts. */
  followSetting(autoApproveWrites: boolean): void {
    this.showUnlessChosen(autoApproveWrites ? "acceptEdits" : "ask");
  }

  private showUnlessChosen(approvalMode: ApprovalMode): void {
    if (!this.isChosen) this.panel.setState({ approvalMode });
  }

  private detach(): void {
    this.sessionId = undefined;
    this.panel.setState({ approvalMode: null });
  }
}
