// One proposed change, in the editor's own diff view.

import { basename } from "node:path";

import * as vscode from "vscode";

import type { Approve, Review } from "../common/protocol.generated";
import type { EditedProposal, Memory } from "./memory";
import { inert } from "./messages";
import { editorUri, toolPath } from "./paths";
import { allTabs, documentOf, tabsOf, urisOf } from "./tabs";
import { PROPOSAL_SCHEME, READ_ONLY_SCHEME, type Texts } from "./texts";

export class ProposalDiff {
  readonly uri: vscode.Uri;
  readonly path: string;
  private readonly title: string;
  private opening?: Thenable<unknown>;

  constructor(
    private readonly texts: Texts,
    private readonly review: Review,
    { sessionId, caller }: Approve,
    editedText?: string,
  ) {
    this.path = toolPath(editorUri(review.path) ?? vscode.Uri.file(review.path));
    this.uri = texts.add(PROPOSAL_SCHEME, this.path, editedText ?? review.after ?? "", review.after !== null);
    const kind = review.before === null ? "new file" : review.after === null ? "deletion" : "change";
    this.title = inert(
      `${basename(review.path)} (${sessionId === null ? `${kind} by ${caller}` : `proposed ${kind}`})`,
    );
  }

  get wasShown(): boolean {
    return this.opening !== undefined;
  }

  /** The right side, if the user has changed it. */
  get editedText(): string | undefined {
    const withLf = (text: string): string => text.replace(/\r\n?/g, "\n");
    const text = withLf(this.texts.current(this.uri));
    return text === withLf(this.review.after ?? "") ? undefined : text;
  }

  async show(options: vscode.TextDocumentShowOptions): Promise<void> {
    const [open] = tabsOf(this.uri);
    const left =
      open?.input instanceof vscode.TabInputTextDiff
        ? open.input.original
        : this.texts.add(READ_ONLY_SCHEME, this.path, this.review.before ?? "");
    const placed = { ...options, preview: false, ...(open && { viewColumn: open.group.viewColumn }) };
    await (this.opening = vscode.commands.executeCommand("vscode.diff", left, this.uri, this.title, placed));
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.opening]);
    // Closing it unsaved would raise a dialog.
    if (documentOf(this.uri)?.isDirty) await documentOf(this.uri)?.save();
    await vscode.window.tabGroups.close(tabsOf(this.uri), true);
    this.texts.forget(this.uri);
  }
}

/** Opens edits that will never reach the file in a new tab, so that they are not lost with the diff. */
export async function rescue({ path, text }: EditedProposal): Promise<void> {
  const document = await vscode.workspace.openTextDocument({ content: text });
  await vscode.window.showTextDocument(document, { preserveFocus: true, preview: false });
  void vscode.window.showInformationMessage(
    inert(`Your edited version of ${path} was not written. It is kept in a new tab.`),
  );
}

/** After a reload the editor restores its tabs, but their proposals are gone. */
export async function closeLeftovers(memory: Memory): Promise<void> {
  const isOurs = ({ scheme }: vscode.Uri): boolean => [PROPOSAL_SCHEME, READ_ONLY_SCHEME].includes(scheme);
  const leftovers = allTabs().flatMap((tab) => urisOf(tab).filter(isOurs).slice(0, 1));
  for (const edited of memory.read().editedProposals ?? []) await rescue(edited);
  memory.update({ editedProposals: undefined });
  for (const uri of leftovers) {
    if (uri.scheme === PROPOSAL_SCHEME) await (await vscode.workspace.openTextDocument(uri)).save();
    await vscode.window.tabGroups.close(tabsOf(uri), true);
  }
}
