// How much the open chat does without asking.

import type { ApprovalMode } from "../common/protocol.generated";
import type { HelveClient } from "./helve-client";
import type { PanelLink } from "./panel-link";

export class ModeSwitch {
  private sessionId?: string;
  /** It wins over the settings, and outlasts a restart of Helve. */
  private chosen?: ApprovalMode;

  constructor(
    private readonly helve: HelveClient,
    private readonly panel: PanelLink,
  ) {
    helve.on("_helve/chat", ({ approvalMode }) => {
      if (approvalMode) this.showUnlessChosen(approvalMode);
    });
    helve.onDidDisconnect(() => this.detach());
  }

  async attach(sessionId: string): Promise<void> {
    this.sessionId = sessionId;
    await this.apply();
  }

  /** Another chat is about to open, which starts from the settings again. */
  leaveChat(): void {
    this.chosen = undefined;
    this.detach();
  }

  async choose(mode: ApprovalMode): Promise<void> {
    this.chosen = mode;
    await this.apply();
  }

  /** Helve would tell of it only when the next turn starts. */
  followSetting(autoApproveWrites: boolean): void {
    this.showUnlessChosen(autoApproveWrites ? "acceptEdits" : "ask");
  }

  private showUnlessChosen(approvalMode: ApprovalMode): void {
    if (!this.chosen) this.panel.setState({ approvalMode });
  }

  private detach(): void {
    this.sessionId = undefined;
    this.panel.setState({ approvalMode: null });
  }

  private async apply(): Promise<void> {
    const { sessionId, chosen: value } = this;
    if (!sessionId || !value) return;
    await (await this.helve.agent()).request("session/set_config_option", { sessionId, configId: "approvals", value });
    if (sessionId === this.sessionId) this.panel.setState({ approvalMode: value });
  }
}
