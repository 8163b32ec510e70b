// The editor's part in each write: unsaved edits before it, and new errors after it.

import { readFile } from "node:fs/promises";

import * as vscode from "vscode";

import type { HelveProcess } from "./helve-process";
import { type Finding, currentErrors, newSince, whenDiagnosticsSettle } from "./diagnostics";
import { editorUri, realPath, toolPath } from "./paths";
import { allTabs, tabsOf, urisOf } from "./tabs";

/** Nothing reports errors in these, so nothing is waited for. */
const UNCHECKED_LANGUAGES = ["plaintext", "markdown", "log", "ignore"];
/** After an undo or a failed write, Helve never asks for the errors, so baselines would pile up. */
const MAX_BASELINES = 16;

interface Baseline {
  errors: Finding[];
  /** Set if the file was in no tab. Most language servers had not looked at it then, so its old errors seem new. */
  oldLines?: Set<string>;
}

export class Buffers {
  private readonly baselines = new Map<string, Baseline>();
  private toShow?: string;

  constructor(helve: HelveProcess) {
    helve.handle("_helve/beforeWrite", async ({ path }) => {
      await this.takeBaseline(path);
      return { hasUnsavedEdits: unsavedFiles().includes(path) };
    });
    helve.handle("_helve/afterWrite", async ({ path }) => ({ errors: await this.newErrors(path) }));
  }

  showWhenWritten(path: string): void {
    this.toShow = path;
  }

  private async takeBaseline(path: string): Promise<void> {
    const uri = editorUri(path);
    const errors = currentErrors();
    const oldText = uri && tabsOf(uri).length === 0 ? await readFile(path, "utf8").catch(() => "") : undefined;
    this.baselines.set(path, { errors, oldLines: oldText === undefined ? undefined : new Set(oldText.split(/\r?\n/)) });
    for (const oldest of [...this.baselines.keys()].slice(0, -MAX_BASELINES)) this.baselines.delete(oldest);
  }

  private async newErrors(path: string): Promise<string[]> {
    const uri = editorUri(path);
    const baseline = this.baselines.get(path);
    const isWanted = this.toShow === path;
    this.baselines.delete(path);
    this.toShow = undefined;
    const document = uri && (await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined));
    if (!uri || !baseline || !document) return [];
    if (isWanted) await vscode.window.showTextDocument(document, { preserveFocus: true });
    if (UNCHECKED_LANGUAGES.includes(document.languageId)) return [];

    const settling = whenDiagnosticsSettle();
    const needsTab = tabsOf(uri).length === 0;
    if (needsTab)
      await vscode.commands.executeCommand("vscode.open", uri, {
        background: true,
        preserveFocus: true,
        preview: false,
      });
    await settling;
    const lineOf = (line: number): string => (line < document.lineCount ? document.lineAt(line).text : "");
    const isOld = (found: Finding): boolean =>
      found.uri.toString() === uri.toString() && !!baseline.oldLines?.has(lineOf(found.line));
    const errors = newSince(baseline.errors).filter((found) => !isOld(found));
    if (needsTab && errors.length === 0)
      await vscode.window.tabGroups.close(
        tabsOf(uri).filter((tab) => !tab.isDirty),
        true,
      );
    return errors.map(({ uri, line, message }) => `${toolPath(uri)}:${line + 1}: ${message}`);
  }
}

/** Tabs also cover notebooks and custom editors. */
export function unsavedFiles(): string[] {
  const inTabs = allTabs()
    .filter((tab) => tab.isDirty)
    .flatMap((tab) => urisOf(tab).slice(0, 1));
  const inDocuments = vscode.workspace.textDocuments.filter((document) => document.isDirty).map(({ uri }) => uri);
  return [...inTabs, ...inDocuments].filter(({ scheme }) => scheme === "file").map(({ fsPath }) => realPath(fsPath));
}
