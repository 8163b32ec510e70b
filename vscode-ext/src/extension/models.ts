// Choosing a model and setting up a provider, in the editor's settings and its secret storage.

import * as vscode from "vscode";

import type { ProviderEntry, TriedProvider } from "../common/channel";
import type { Models, ProviderModels } from "../common/protocol.generated";
import type { Chat } from "../host/chat";
import { CONTEXT_SIZE_QUESTION, ModelList, contextSizeIn } from "../host/model-list";
import type { HelveProcess } from "./helve-process";
import type { Keys } from "./keys";
import { reporting } from "./messages";
import type { Panel } from "./panel";
import { setUserSetting, userSetting } from "./settings";

export class ModelChoice extends ModelList {
  /** The providers seen so far. The user is asked for the key of one that is new. */
  private known?: Set<string>;

  constructor(
    protected override readonly helve: HelveProcess,
    chat: Chat,
    private readonly keys: Keys,
    private readonly panel: Panel,
  ) {
    super(helve, chat, panel);
  }

  /** Returns once the next message would use the value. */
  async choose(setting: "model" | "effort", value: string | null): Promise<void> {
    const configuration = vscode.workspace.getConfiguration("helve");
    const isLocal = setting === "effort" && configuration.inspect(setting)?.workspaceValue !== undefined;
    await configuration.update(setting, value ?? undefined, !isLocal);
    await this.helve.reconfigure();
    // A browser may have chosen another for this chat.
    await this.chat.setOption(setting, "default");
  }

  async add({ key, found }: TriedProvider, model: string): Promise<void> {
    const { provider } = found;
    this.known?.add(provider.name);
    if (key.trim()) await this.keys.set(found, key);
    const saved = savedProviders();
    if (!saved.some((entry) => isSame(entry, provider))) await setUserSetting("helve.providers", [...saved, provider]);
    await this.choose("model", `${provider.name}/${model}`);
    await this.refresh();
  }

  async askToRemove(): Promise<void> {
    const saved = savedProviders();
    if (saved.length === 0) throw new Error("The editor's settings have no provider. Any others are in config.jsonc.");
    const choices = saved.map(({ name, baseUrl }) => ({ label: name, description: baseUrl ?? undefined }));
    const name = (await vscode.window.showQuickPick(choices, { title: "Remove this provider, and its key" }))?.label;
    if (!name) return;
    if (String(userSetting("helve.model")).startsWith(`${name}/`)) await setUserSetting("helve.model", undefined);
    if (userSetting("helve.provider") === name) await setUserSetting("helve.provider", undefined);
    await setUserSetting(
      "helve.providers",
      saved.filter((entry) => entry.name !== name),
    );
    await this.keys.set({ name, address: "" }, "");
    await this.helve.reconfigure();
  }

  async askForKey(): Promise<void> {
    if (!this.listed) await this.refresh();
    const choices = (this.listed?.providers ?? []).map((provider) => ({ label: provider.name, provider }));
    if (choices.length === 0) return this.panel.reveal({ type: "setUp" });
    const chosen =
      choices.length === 1 ? choices[0] : await vscode.window.showQuickPick(choices, { title: "Set the API key of" });
    if (chosen && (await this.keys.askFor(chosen.provider))) await this.helve.reconfigure();
  }

  async askForContextSize(): Promise<void> {
    const model = this.listed?.current;
    if (!model) return;
    const text = await vscode.window.showInputBox({ title: `Context size of ${model}`, ...CONTEXT_SIZE_QUESTION });
    if (text === undefined) return;
    await setUserSetting("helve.contextSizes", {
      ...(userSetting("helve.contextSizes") as object),
      [model]: contextSizeIn(text),
    });
    await this.helve.reconfigure();
    this.panel.postWhenReady({ type: "contextSize", size: contextSizeIn(text) });
  }

  protected override async afterListing({ providers }: Models): Promise<void> {
    this.askForNewKey(providers);
    if (await this.keys.bindTo(providers)) await this.helve.reconfigure();
  }

  private askForNewKey(providers: ProviderModels[]): void {
    const keyless = providers.find(({ name, needsKey }) => needsKey && this.known?.has(name) === false);
    this.known = new Set([...(this.known ?? []), ...providers.map(({ name }) => name)]);
    if (keyless) void reporting(() => this.keys.askFor(keyless));
  }
}

function savedProviders(): ProviderEntry[] {
  const saved = userSetting("helve.providers");
  return Array.isArray(saved) ? (saved as ProviderEntry[]) : [];
}

function isSame(one: ProviderEntry, other: ProviderEntry): boolean {
  return one.name === other.name && one.baseUrl === other.baseUrl;
}
