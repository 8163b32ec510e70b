// API keys, in the editor's secret storage. They share one entry, since the storage cannot list its entries.

import * as vscode from "vscode";

import type { ProviderModels } from "../common/protocol.generated";

const KEYS = "apiKeys";
const ADDRESSES = "apiKeyAddresses";

type Provider = Pick<ProviderModels, "name" | "address">;
type ByProvider = Record<string, string>;

export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  /** Each with the address that it is for. A storage that cannot be read holds none, so that keyless providers work. */
  async all(): Promise<{ keys: ByProvider; keyAddresses: ByProvider }> {
    const [keys, keyAddresses] = await Promise.all([this.read(KEYS), this.read(ADDRESSES)]).catch(() => [{}, {}]);
    return { keys, keyAddresses };
  }

  /** An empty key clears it. */
  async set({ name, address }: Provider, key: string): Promise<void> {
    // In this order, so that no key is ever stored with another's address.
    await this.update(KEYS, { [name]: "" });
    await this.update(ADDRESSES, { [name]: key.trim() && address });
    await this.update(KEYS, { [name]: key.trim() });
  }

  /** A key that was stored with no address is for the one that its provider has now. Returns whether there was any. */
  async bindTo(providers: Provider[]): Promise<boolean> {
    const { keys, keyAddresses } = await this.all();
    const unbound = providers.filter(({ name }) => Object.hasOwn(keys, name) && !Object.hasOwn(keyAddresses, name));
    if (unbound.length === 0) return false;
    await this.update(ADDRESSES, Object.fromEntries(unbound.map(({ name, address }) => [name, address])));
    return true;
  }

  /** Returns whether the user gave an answer. */
  async askFor(provider: Provider): Promise<boolean> {
    const key = await vscode.window.showInputBox({
      title: `API key for ${provider.name}`,
      prompt: `It is kept in the editor's secret storage, and sent only to ${provider.address}. Leave it empty to clear it.`,
      password: true,
      ignoreFocusOut: true,
    });
    if (key !== undefined) await this.set(provider, key);
    return key !== undefined;
  }

  private async read(entry: string): Promise<ByProvider> {
    return JSON.parse((await this.secrets.get(entry)) ?? "{}") as ByProvider;
  }

  /** An empty value removes its provider. */
  private async update(entry: string, changes: ByProvider): Promise<void> {
    const kept = Object.entries({ ...(await this.read(entry)), ...changes }).filter(([, value]) => value);
    await this.secrets.store(entry, JSON.stringify(Object.fromEntries(kept)));
  }
}
