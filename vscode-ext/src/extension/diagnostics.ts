// The errors that the editor's language servers report.

import * as vscode from "vscode";

import { documentOf } from "./tabs";

/** No event says that a server has finished, or that it has found nothing. */
const FIRST_REPORT_MS = 2000;
const QUIET_MS = 700;
const LONGEST_MS = 6000;

export interface Finding {
  uri: vscode.Uri;
  line: number;
  message: string;
}

/** A file with unsaved edits is left out, since its errors are the user's own. */
export function currentErrors(): Finding[] {
  return vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    const errors = diagnostics.filter(({ severity }) => severity === vscode.DiagnosticSeverity.Error);
    const counts = errors.length > 0 && uri.scheme === "file" && !documentOf(uri)?.isDirty;
    return counts ? errors.map(({ range, message }) => ({ uri, line: range.start.line, message })) : [];
  });
}

/** An error that has only moved to another line is not new. */
export function newSince(earlier: Finding[]): Finding[] {
  const keyOf = ({ uri, message }: Finding): string => `${uri.toString()} ${message}`;
  const known = Map.groupBy(earlier, keyOf);
  return currentErrors().filter((found) => !known.get(keyOf(found))?.pop());
}

export function whenDiagnosticsSettle(): Promise<void> {
  return new Promise((resolve) => {
    const started = Date.now();
    const earlier = currentErrors();
    let timer = setTimeout(finish, FIRST_REPORT_MS);
    const listener = vscode.languages.onDidChangeDiagnostics(() => {
      // Servers report in several passes, and the first is often empty.
      const least = newSince(earlier).length > 0 ? 0 : started + FIRST_REPORT_MS - Date.now();
      clearTimeout(timer);
      timer = setTimeout(finish, Math.min(Math.max(QUIET_MS, least), started + LONGEST_MS - Date.now()));
    });
    function finish(): void {
      listener.dispose();
      resolve();
    }
  });
}
