// Providers and models: listing them, choosing one, and setting one up.

import * as vscode from "vscode";

import type { ProviderEntry, TriedProvider } from "../common/channel";
import { messageOf } from "../common/errors";
import type { Models, ProviderModels } from "../common/protocol.generated";
import type { HelveProcess } from "./helve-process";
import type { Keys } from "./keys";
import { reporting } from "./messages";
import type { Panel } from "./panel";
import { setUserSetting, userSetting } from "./settings";

const CONTEXT_SIZES = { least: 256, most: 100_000_000 };

export class ModelChoice {
  private listed?: Models;
  private listings = 0;
  /** The providers seen so far. The user is asked for the key of one that is new. */
  private known?: Set<string>;

  constructor(
    private readonly helve: HelveProcess,
    private readonly keys: Keys,
    private readonly panel: Panel,
  ) {
    // No service is contacted until the chat has been opened.
    const refresh = (): void => void (panel.hasBeenOpened && this.refresh());
    for (const event of [panel.onDidLoad, helve.onDidConfigure, helve.onDidRestart]) event(refresh);
  }

  async refresh(): Promise<void> {
    const listing = ++this.listings;
    try {
      const models = await this.helve.ask("_helve/models", {});
      if (listing !== this.listings) return;
      this.listed = models;
      this.panel.setState({ models, settingsProblem: null });
      this.askForNewKey(models.providers);
      if (await this.keys.bindTo(models.providers)) await this.helve.reconfigure();
    } catch (error) {
      if (listing === this.listings) this.panel.setState({ settingsProblem: messageOf(error) });
    }
  }

  /** Returns once the next message would use the value. */
  async choose(setting: "model" | "effort", value: string | null): Promise<void> {
    const configuration = vscode.workspace.getConfiguration("helve");
    const isLocal = setting === "effort" && configuration.inspect(setting)?.workspaceValue !== undefined;
    await configuration.update(setting, value ?? undefined, !isLocal);
    await this.helve.reconfigure();
  }

  /** Lists the models of a provider that is not saved yet, under the name and the address that it would get. */
  async try(wanted: ProviderEntry, key: string): Promise<TriedProvider> {
    const at = async (baseUrl?: string): Promise<TriedProvider> => {
      const provider = this.withFreeName({ ...wanted, ...(baseUrl && { baseUrl }) });
      return { provider, key, found: await this.helve.ask("_helve/tryProvider", { provider, key }) };
    };
    const url = wanted.baseUrl ? addressOf(wanted.baseUrl) : undefined;
    const tried = await at(url?.href.replace(/\/$/, ""));
    const { problem, needsKey, isUnreachable } = tried.found;
    if (!url || !problem || needsKey || isUnreachable || /\/v\d/.test(url.pathname)) return tried;
    url.pathname = `${url.pathname.replace(/\/$/, "")}/v1`;
    const again = await at(url.href);
    return again.found.problem && !again.found.needsKey ? tried : again;
  }

  async add({ provider, key, found }: TriedProvider, model: string): Promise<void> {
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
    const choices = saved.map(({ name, baseUrl }) => ({ label: name, description: baseUrl }));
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
    const { least, most } = CONTEXT_SIZES;
    const parse = (text: string): number => Number(text.replace(/[\s,_]/g, "").replace(/k$/i, "000"));
    const isValid = (size: number): boolean => Number.isInteger(size) && size >= least && size <= most;
    const text = await vscode.window.showInputBox({
      title: `Context size of ${model}`,
      prompt: "How many tokens fit in its window. The service's documentation tells.",
      placeHolder: "128000",
      validateInput: (text) => (isValid(parse(text)) ? null : `Enter a whole number from ${least} to ${most}.`),
    });
    if (text === undefined) return;
    await setUserSetting("helve.contextSizes", {
      ...(userSetting("helve.contextSizes") as object),
      [model]: parse(text),
    });
    await this.helve.reconfigure();
    this.panel.prompt({ type: "contextSize", size: parse(text) });
  }

  /** A new provider never takes the place of another. One with no name is called after its host. */
  private withFreeName(wanted: ProviderEntry): ProviderEntry {
    const saved = savedProviders();
    if (saved.some((entry) => isSame(entry, wanted))) return wanted;
    const taken = new Set([...saved, ...(this.listed?.providers ?? [])].map(({ name }) => name));
    const stem = wanted.name || new URL(wanted.baseUrl ?? "").hostname;
    let name = stem;
    for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
    // A preset is recognised by its name, so a renamed one needs its kind.
    const isRenamedPreset = name !== stem && this.listed?.presets.some((preset) => preset.name === stem);
    return { ...wanted, name, ...(isRenamedPreset && { kind: stem }) };
  }

  private askForNewKey(providers: ProviderModels[]): void {
    const keyless = providers.find(({ name, needsKey }) => needsKey && this.known?.has(name) === false);
    this.known = new Set([...(this.known ?? []), ...providers.map(({ name }) => name)]);
    if (keyless) void reporting(() => this.keys.askFor(keyless));
  }
}

/** A key is sent unencrypted only to this machine, unless the user has written `http://`. */
function addressOf(typed: string): URL {
  const isLocal = /^(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/i.test(typed);
  const text = typed.includes("://") ? typed : `${isLocal ? "http" : "https"}://${typed}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text))
    throw new Error(`${typed} is not an address. Write it like https://gateway.example/v1.`);
  return new URL(text);
}

function savedProviders(): ProviderEntry[] {
  const saved = userSetting("helve.providers");
  return Array.isArray(saved) ? (saved as ProviderEntry[]) : [];
}

function isSame(one: ProviderEntry, other: ProviderEntry): boolean {
  return one.name === other.name && one.baseUrl === other.baseUrl;
}
