// API keys, in the editor's secret storage. They share one entry, since the storage cannot list its entries.

import * as vscode from "vscode";

const ENTRY = "apiKeys";

export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  /** By provider. A storage that cannot be read holds none, so that providers without a key still work. */
  async all(): Promise<Record<string, string>> {
    return this.read().catch(() => ({}));
  }

  /** An empty key clears it. */
  async set(provider: string, key: string): Promise<void> {
    const entries = Object.entries({ ...(await this.read()), [provider]: key.trim() }).filter(([, key]) => key);
    await this.secrets.store(ENTRY, JSON.stringify(Object.fromEntries(entries)));
  }

  /** Returns whether the user gave an answer. */
  async askFor(provider: string): Promise<boolean> {
    const key = await vscode.window.showInputBox({
      title: `API key for ${provider}`,
      prompt: "It is kept in the editor's secret storage. Leave it empty to clear it.",
      password: true,
      ignoreFocusOut: true,
    });
    if (key !== undefined) await this.set(provider, key);
    return key !== undefined;
  }

  private async read(): Promise<Record<string, string>> {
    return JSON.parse((await this.secrets.get(ENTRY)) ?? "{}") as Record<string, string>;
  }
}
