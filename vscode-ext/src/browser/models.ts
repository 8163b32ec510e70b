// Choosing a model and setting up a provider, in Helve's own settings file and the system's keychain.

import type { TriedProvider } from "../common/channel";
import type { Setting } from "../common/protocol.generated";
import type { Chat } from "../host/chat";
import type { HelveClient } from "../host/helve-client";
import { CONTEXT_SIZE_QUESTION, ModelList, contextSizeIn } from "../host/model-list";
import type { PanelLink } from "../host/panel-link";
import { askForText, askToPick } from "./dialog";
import type { Notices } from "./notices";

export class SavedModels extends ModelList {
  constructor(
    helve: HelveClient,
    chat: Chat,
    private readonly panel: PanelLink,
    private readonly notices: Notices,
  ) {
    super(helve, chat, panel);
  }

  async save(setting: Setting): Promise<void> {
    const { warning } = await this.helve.ask("_helve/save", { sessionId: await this.chat.opened(), setting });
    if (warning) this.notices.warn(warning);
    await this.refresh();
  }

  add({ found, key }: TriedProvider, model: string): Promise<void> {
    return this.save({ type: "provider", provider: found.provider, key, model });
  }

  async askToRemove(): Promise<void> {
    const chosen = await askToPick("Remove this provider, and its key", this.listed?.providers ?? []);
    if (chosen) await this.save({ type: "noProvider", name: chosen.name });
  }

  async askForKey(): Promise<void> {
    const providers = this.listed?.providers ?? [];
    if (providers.length === 0) return this.panel.postWhenReady({ type: "setUp" });
    const chosen = providers.length === 1 ? providers[0] : await askToPick("Set the API key of", providers);
    if (!chosen) return;
    const prompt = `It is kept in the system's keychain, and sent only to ${chosen.address}. Leave it empty to clear it.`;
    const key = await askForText({ title: `API key for ${chosen.name}`, prompt, isSecret: true });
    if (key !== undefined) await this.save({ type: "key", provider: chosen.name, key });
  }

  async askForContextSize(): Promise<void> {
    const model = this.listed?.current;
    const text = model && (await askForText({ title: `Context size of ${model}`, ...CONTEXT_SIZE_QUESTION }));
    if (!model || !text) return;
    await this.save({ type: "contextSize", model, size: contextSizeIn(text) });
    this.panel.postWhenReady({ type: "contextSize", size: contextSizeIn(text) });
  }
}
