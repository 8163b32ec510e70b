// Helve names files by their real paths. The editor knows them by the way in which their folder was opened.

import { realpathSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";

import * as vscode from "vscode";

import { folders } from "./settings";

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

function below(folder: string, path: string): string | undefined {
  const rest = relative(folder, path);
  return isAbsolute(rest) || rest.split(sep)[0] === ".." ? undefined : rest;
}

/** `undefined` for a path outside the workspace. */
export function editorUri(real: string): vscode.Uri | undefined {
  for (const folder of folders()) {
    const rest = below(realPath(folder), real);
    if (rest !== undefined) return vscode.Uri.file(join(folder, rest));
  }
  return undefined;
}

/** As the tools take it: relative to the first folder, or else absolute. */
export function toolPath(uri: vscode.Uri): string {
  const [first] = folders();
  if (uri.scheme !== "file") return uri.path;
  return (first && below(first, uri.fsPath)?.replaceAll(sep, "/")) ?? uri.fsPath;
}
