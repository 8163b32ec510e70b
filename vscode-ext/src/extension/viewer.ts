// Opens what the panel links to.

import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";

import * as vscode from "vscode";

import { locationIn } from "../common/location";
import type { HelveProcess } from "./helve-process";
import { inert } from "./messages";
import { editorUri, realPath } from "./paths";
import { READ_ONLY_SCHEME, type Texts } from "./texts";

export class Viewer {
  constructor(
    private readonly helve: HelveProcess,
    private readonly texts: Texts,
  ) {}

  /** The path may be a model's, so it must lie in the workspace. */
  async openFile(given: string): Promise<void> {
    const { path, line } = locationIn(given);
    const real = realPath(resolve(this.helve.roots[0], path));
    const uri = existsSync(real) ? editorUri(real) : undefined;
    if (!uri) throw new Error(`${path} is not in the workspace.`);
    if ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) {
      return vscode.commands.executeCommand("revealInExplorer", uri);
    }
    const start = line ? new vscode.Position(line - 1, 0) : undefined;
    await vscode.commands.executeCommand("vscode.open", uri, { selection: start && new vscode.Range(start, start) });
  }

  async openChange(turn: string, path: string): Promise<void> {
    const earlier = await this.helve.ask("_helve/earlier", { turn, path });
    const before = this.texts.add(READ_ONLY_SCHEME, path, earlier.text);
    const now =
      (existsSync(earlier.path) ? editorUri(earlier.path) : undefined) ?? this.texts.add(READ_ONLY_SCHEME, path, "");
    await vscode.commands.executeCommand(
      "vscode.diff",
      before,
      now,
      inert(`${basename(path)} (before the turn ↔ now)`),
    );
  }

  async openText(text: string): Promise<void> {
    await vscode.window.showTextDocument(this.texts.add(READ_ONLY_SCHEME, "Helve.txt", text));
  }
}
