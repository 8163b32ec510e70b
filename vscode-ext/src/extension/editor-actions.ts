// From an editor into the chat: the selection, and a problem to fix.

import * as vscode from "vscode";

import type { Message, Selection } from "../common/channel";
import { toolPath } from "./paths";

const MAX_SELECTION_CHARS = 100_000;

export function currentSelection(): Selection {
  const editor = vscode.window.activeTextEditor;
  if (!editor || editor.selection.isEmpty) throw new Error("Nothing is selected. Select some code first.");
  const { document, selection } = editor;
  const code = document.getText(selection);
  if (code.length > MAX_SELECTION_CHARS)
    throw new Error("The selection is over 100,000 characters. Mention the file with @ instead.");
  // A selection of whole lines ends at the start of the next.
  const first = selection.start.line + 1;
  const last = selection.end.line + (selection.end.character > 0 ? 1 : 0);
  const label = `${toolPath(document.uri)}:${first}${last > first ? `-${last}` : ""}`;
  return { label, language: document.languageId, code };
}

function requestToFix(uri: vscode.Uri, problems: readonly vscode.Diagnostic[]): Message {
  const path = toolPath(uri);
  const lines = problems.map(({ range, message }) => `\nLine ${range.start.line + 1}: ${message}`);
  return {
    text: `Fix ${problems.length > 1 ? "these problems" : "this problem"} in @${path}${lines.join("")}`,
    picked: [path],
  };
}

export function requestToFixAtCursor(): Message {
  const editor = vscode.window.activeTextEditor;
  const isHere = ({ range }: vscode.Diagnostic): boolean =>
    !!editor && range.start.line <= editor.selection.end.line && range.end.line >= editor.selection.start.line;
  const problems = editor ? vscode.languages.getDiagnostics(editor.document.uri).filter(isHere) : [];
  if (!editor || problems.length === 0) throw new Error("There is no problem on this line. Move the cursor to one.");
  return requestToFix(editor.document.uri, problems);
}

/** Helve reads the file on disk, and writes none that has unsaved edits. */
export async function isSavedForFixing(): Promise<boolean> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document?.isDirty) return true;
  const isAgreed = await vscode.window.showWarningMessage(
    "Helve can fix only what is saved.",
    { modal: true },
    "Save and fix",
  );
  return !!isAgreed && document.save();
}

export function registerQuickFix(): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, _range, { diagnostics }) {
      const problems = diagnostics.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
      if (problems.length === 0) return [];
      const action = new vscode.CodeAction("Fix with Helve", vscode.CodeActionKind.QuickFix);
      action.diagnostics = problems;
      action.command = {
        command: "helve.fixDiagnostic",
        title: action.title,
        arguments: [requestToFix(uri, problems)],
      };
      return [action];
    },
  };
  const kinds = { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] };
  return vscode.languages.registerCodeActionsProvider({ scheme: "file" }, provider, kinds);
}
