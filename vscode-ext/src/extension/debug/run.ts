// One debugged program: a session, with the child sessions in which some adapters do the real work.

import * as vscode from "vscode";

import { editorUri, realPath } from "../paths";
import type { Stopped } from "./messages";

const KEPT_OUTPUTS = 50;
/** A stop is shown only after this delay, since Helve may resume at once. */
const LINGER_MS = 150;

interface Stack {
  stackFrames: { line: number; source?: { path?: string } }[];
}

export class Run {
  /** The session that stopped last, or else the newest. Its parent would answer no request. */
  target: vscode.DebugSession;
  stop?: Stopped;
  /** Helve, not the user, resumed it last. */
  isDriven = false;
  /** Kept for Helve, in case it joins later. */
  readonly outputs: unknown[] = [];

  constructor(readonly root: vscode.DebugSession) {
    this.target = root;
  }

  async request(command: string, given: unknown): Promise<unknown> {
    const body = (await this.target.customRequest(command, given)) as Partial<Stack> | undefined;
    // In a remote window, paths come back as the window knows them.
    for (const { source } of body?.stackFrames ?? []) {
      if (source?.path?.startsWith("vscode-remote:"))
        source.path = vscode.Uri.file(vscode.Uri.parse(source.path).path).fsPath;
    }
    return body;
  }

  keepOutput(body: unknown): void {
    if (this.outputs.push(body) > KEPT_OUTPUTS) this.outputs.shift();
  }

  /** Replaces the editor's own way of showing a stop, which takes the focus. */
  showStop(column: () => vscode.ViewColumn): void {
    const { stop } = this;
    const show = async (): Promise<void> => {
      if (this.stop !== stop) return;
      const { stackFrames } = (await this.request("stackTrace", { threadId: stop?.threadId, levels: 50 })) as Stack;
      const places = stackFrames.map(({ line, source }) => ({
        line,
        uri: source?.path ? editorUri(realPath(source.path)) : undefined,
      }));
      const { uri, line = 1 } = places.find(({ uri }) => uri?.path.includes("/node_modules/") === false) ?? {};
      if (!uri) return;
      const shown = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
      const editor =
        shown ?? (await vscode.window.showTextDocument(uri, { preserveFocus: true, viewColumn: column() }));
      editor.revealRange(
        new vscode.Range(line - 1, 0, line - 1, 0),
        vscode.TextEditorRevealType.InCenterIfOutsideViewport,
      );
    };
    // The program may have gone on or ended meanwhile.
    setTimeout(() => void show().catch(() => undefined), LINGER_MS);
  }
}
