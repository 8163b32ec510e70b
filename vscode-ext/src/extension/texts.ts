// Files that exist only in memory: the two sides of a diff, and results to read.

import * as vscode from "vscode";

import { documentOf, tabsOf } from "./tabs";

/** The menus in package.json name this scheme. */
export const PROPOSAL_SCHEME = "helve-proposal";
export const READ_ONLY_SCHEME = "helve-text";

interface Text {
  bytes: Uint8Array;
  isEditable: boolean;
  changed: number;
}

export class Texts implements vscode.FileSystemProvider {
  private readonly texts = new Map<string, Text>();

  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(PROPOSAL_SCHEME, this, { isCaseSensitive: true }),
      vscode.workspace.registerFileSystemProvider(READ_ONLY_SCHEME, this, { isCaseSensitive: true, isReadonly: true }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === READ_ONLY_SCHEME && !tabsOf(uri).length) this.forget(uri);
      }),
    );
  }

  /** The path gives the editor its title and language. */
  add(scheme: string, path: string, text: string, isEditable = false): vscode.Uri {
    const uri = vscode.Uri.from({ scheme, path: `/${path.replace(/^\//, "")}`, query: crypto.randomUUID() });
    this.texts.set(uri.query, { bytes: asUtf8(text), isEditable, changed: Date.now() });
    return uri;
  }

  /** With the user's edits, saved or not. */
  current(uri: vscode.Uri): string {
    return documentOf(uri)?.getText() ?? new TextDecoder().decode(this.readFile(uri));
  }

  forget(uri: vscode.Uri): void {
    this.texts.delete(uri.query);
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const { bytes, isEditable, changed } = this.find(uri);
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: 0, mtime: changed, size: bytes.length, permissions };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return this.find(uri).bytes;
  }

  writeFile(uri: vscode.Uri, bytes: Uint8Array): void {
    Object.assign(this.find(uri), { bytes, changed: Date.now() });
  }

  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = (): [] => [];
  createDirectory = refuse;
  delete = refuse;
  rename = refuse;

  /** A file from before a reload reads as empty, so that its tab can open and then close without a dialog. */
  private find(uri: vscode.Uri): Text {
    return this.texts.get(uri.query) ?? { bytes: new Uint8Array(), isEditable: true, changed: 0 };
  }
}

/** Adds a BOM if the editor might otherwise guess another encoding. */
function asUtf8(text: string): Uint8Array {
  const files = vscode.workspace.getConfiguration("files");
  const isAssumed =
    files.get("encoding") === "utf8" &&
    !files.get("autoGuessEncoding") &&
    !files.inspect("encoding")?.languageIds?.length;
  return Buffer.from(isAssumed ? text : `\ufeff${text}`);
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
