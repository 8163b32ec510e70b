// How much the open chat does without asking.

import type { ApprovalMode } from "../common/protocol.generated";
import type { HelveClient } from "./helve-client";
import type { PanelLink } from "./panel-link";

/**
 * Helve tells a session's mode only once, and a session that was never given one follows the settings silently. So each
 * is given its mode outright, and the panel shows only what Helve has confirmed.
 */
export class ModeSwitch {
  private sessionId?: string;
  private ofSettings: ApprovalMode = "ask";
  /** It wins over the settings, and outlasts a restart of Helve. */
  private chosen?: ApprovalMode;

  constructor(
    private readonly helve: HelveClient,
    private readonly panel: PanelLink,
  ) {
    helve.on("_helve/chat", ({ approvalMode }) => {
      if (approvalMode) this.ofSettings = approvalMode;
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

  async followSetting(autoApproveWrites: boolean): Promise<void> {
    this.ofSettings = autoApproveWrites ? "acceptEdits" : "ask";
    await this.apply();
  }

  private detach(): void {
    this.sessionId = undefined;
    this.panel.setState({ approvalMode: null });
  }

  private async apply(): Promise<void> {
    const { sessionId } = this;
    if (!sessionId) return;
    const value = this.chosen ?? this.ofSettings;
    await (await this.helve.agent()).request("session/set_config_option", { sessionId, configId: "approvals", value });
    if (sessionId === this.sessionId) this.panel.setState({ approvalMode: value });
  }
}
