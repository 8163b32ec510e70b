// The providers and their models, as the panel's picker shows them.

import { RequestError } from "@agentclientprotocol/sdk";

import type { ProviderEntry, TriedProvider } from "../common/channel";
import type { Models } from "../common/protocol.generated";
import type { Chat } from "./chat";
import type { HelveClient } from "./helve-client";
import type { PanelLink } from "./panel-link";

const CONTEXT_SIZES = { least: 256, most: 100_000_000 };

export const CONTEXT_SIZE_QUESTION = {
  prompt: "How many tokens fit in its window. The service's documentation tells.",
  placeHolder: "128000",
  validateInput(text: string): string | null {
    const { least, most } = CONTEXT_SIZES;
    const size = contextSizeIn(text);
    return Number.isInteger(size) && size >= least && size <= most
      ? null
      : `Enter a whole number from ${least} to ${most}.`;
  },
};

export function contextSizeIn(text: string): number {
  return Number(text.replace(/[\s,_]/g, "").replace(/k$/i, "000"));
}

export class ModelList {
  private listings = 0;
  /** The number of the latest listing that was shown. A slow provider makes listings overlap. */
  private shown = 0;
  protected listed?: Models;

  constructor(
    protected readonly helve: HelveClient,
    protected readonly chat: Chat,
    private readonly link: PanelLink,
  ) {
    helve.on("_helve/chat", ({ instance, hasNewModel }) => {
      if (instance || hasNewModel) void this.refresh();
    });
  }

  async refresh(): Promise<void> {
    const listing = ++this.listings;
    try {
      const models = await this.helve.ask("_helve/models", { sessionId: this.chat.id });
      if (listing < this.shown) return;
      this.shown = listing;
      this.listed = models;
      this.link.setState({ models, settingsProblem: null });
      await this.afterListing?.(models);
    } catch (error) {
      // A lost connection has its own banner.
      if (listing < this.shown || !(error instanceof RequestError)) return;
      this.shown = listing;
      this.link.setState({ settingsProblem: error.message });
    }
  }

  async try(provider: ProviderEntry, key: string): Promise<TriedProvider> {
    return { key, found: await this.helve.ask("_helve/tryProvider", { provider, key }) };
  }

  protected afterListing?(models: Models): Promise<void>;
}
