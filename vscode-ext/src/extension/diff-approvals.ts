// Approvals in VS Code: a change opens in the editor's diff view, where it can be edited. One diff opens at a time.

import * as vscode from "vscode";

import type { Approval } from "../common/channel";
import type { Answer, ApprovalId, Approve } from "../common/protocol.generated";
import { Approvals, withText } from "../host/approvals";
import type { HelveProcess } from "./helve-process";
import { type Buffers, unsavedFiles } from "./buffers";
import type { Memory } from "./memory";
import { inert, reporting, warn } from "./messages";
import type { Panel } from "./panel";
import { ProposalDiff, closeLeftovers, rescue } from "./proposal-diff";
import { pickRule } from "./rule-picker";
import { urisOf } from "./tabs";
import type { Texts } from "./texts";

/** So that a double click on Accept does not also accept the next change, unseen. */
const PAUSE_BETWEEN_DIFFS_MS = 600;

const SAVE_EDITS_MS = 200;
const UNSAVED = "This file has unsaved edits. Unless you revert them, nothing will be written.";

export class DiffApprovals extends Approvals {
  private readonly diffs = new Map<ApprovalId, ProposalDiff>();
  /** The latest accepted edits, in case they cannot be written. */
  private amended?: { job: string; rescue: () => Promise<void> };
  private pause?: NodeJS.Timeout;

  constructor(
    private readonly helve: HelveProcess,
    private readonly panel: Panel,
    private readonly texts: Texts,
    private readonly buffers: Buffers,
    private readonly memory: Memory,
  ) {
    super(helve, panel);
    helve.on("_helve/unwritten", ({ job, reason }) => {
      warn(reason);
      if (this.amended?.job === job) void reporting(this.amended.rescue);
    });
  }

  register(): vscode.Disposable {
    void reporting(() => closeLeftovers(this.memory));
    let saving: NodeJS.Timeout | undefined;
    const noteEdit = ({ document }: vscode.TextDocumentChangeEvent): void => {
      if (!this.shownIn(document.uri)) return;
      clearTimeout(saving);
      saving = setTimeout(() => this.rememberEdits(), SAVE_EDITS_MS);
    };
    const noteActiveTab = (): void =>
      void vscode.commands.executeCommand("setContext", "helve.isProposalActive", !!this.shownIn());
    return vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument(noteEdit),
      vscode.window.tabGroups.onDidChangeTabs(noteActiveTab),
      vscode.window.tabGroups.onDidChangeTabGroups(noteActiveTab),
    );
  }

  override async decide(id: ApprovalId, answer: Answer): Promise<void> {
    const request = this.requests.find((request) => request.id === id);
    if (!request) return;
    const diff = this.diffs.get(id);
    const accepts = answer.decision === "accept" || answer.decision === "remember";
    const edited = diff?.editedText;
    const text = accepts ? edited : undefined;
    if (diff && text !== undefined)
      this.amended = { job: request.job, rescue: () => rescue({ path: diff.path, text }) };
    const isAlone = this.panel.hasFocus && this.requests.length === 1;
    if (accepts && request.review && isAlone) this.buffers.showWhenWritten(request.review.path);
    const respond = this.take(id);
    try {
      await this.closeDiff(id);
    } finally {
      respond?.(text === undefined ? answer : withText(answer, text));
    }
    if (diff && edited !== undefined && !accepts) await rescue({ path: diff.path, text: edited });
  }

  /** From the diff's title bar, which gives its `uri`, or from the keyboard. */
  async acceptShown(uri?: vscode.Uri): Promise<void> {
    const request = this.shownIn(uri);
    if (request) await this.decide(request.id, { decision: "accept" });
  }

  async allowShown(uri?: vscode.Uri): Promise<void> {
    const request = this.shownIn(uri);
    if (!request) return;
    const { id, title, offer, refusedRule } = this.describe(request);
    if (!offer) return warn("No rule can cover this change, so it can only be accepted once.");
    const answer = await pickRule(title, offer, refusedRule ?? undefined);
    if (answer) await this.decide(id, answer);
  }

  async rejectShown(uri?: vscode.Uri): Promise<void> {
    const request = this.shownIn(uri);
    if (!request) return;
    const reason = await vscode.window.showInputBox({
      title: inert(`Reject: ${request.title}`),
      prompt: "Say why, for the model to read, or leave this empty.",
    });
    if (reason !== undefined) await this.decide(request.id, { decision: "reject", reason });
  }

  /** Shows its diff, or else its card in the panel. */
  async show(id: ApprovalId): Promise<void> {
    const diff = this.diffs.get(id);
    await (diff ? this.open(diff, {}) : this.panel.reveal());
  }

  protected override opened(request: Approve, editedText?: string): void {
    if (request.review) this.diffs.set(request.id, new ProposalDiff(this.texts, request.review, request, editedText));
    else if (!this.panel.isVisible) void this.notify(request);
    // With the panel hidden, nothing else would say why the diff is back.
    if (!this.panel.isVisible && request.caution && this.describe(request).refusedRule !== null) warn(request.caution);
    this.showNextDiff();
  }

  protected override withdraw(id: ApprovalId): void {
    // When the window closes, edits are remembered for the next one.
    if (this.helve.isClosing) return this.rememberEdits();
    if (!this.requests.some((request) => request.id === id)) return;
    const diff = this.diffs.get(id);
    const text = diff?.editedText;
    super.withdraw(id);
    void reporting(async () => {
      await this.closeDiff(id);
      if (diff && text !== undefined) await rescue({ path: diff.path, text });
    });
  }

  protected override describe(request: Approve): Approval {
    const diff = this.diffs.get(request.id);
    const isUnsaved = request.review && unsavedFiles().includes(request.review.path);
    const caution = [request.caution, isUnsaved && UNSAVED].filter(Boolean).join(" ") || null;
    return { ...super.describe(request), caution, diff: diff ? (diff.wasShown ? "opened" : "unopened") : "none" };
  }

  /** It offers no Accept: a notification cuts a command short, and stays after the call has ended. */
  private async notify({ caller, title }: Approve): Promise<void> {
    const message = inert(`${caller || "Helve"} is waiting for you: ${title}`);
    if (await vscode.window.showInformationMessage(message, "Review")) await this.panel.reveal();
  }

  private async closeDiff(id: ApprovalId): Promise<void> {
    const diff = this.diffs.get(id);
    this.diffs.delete(id);
    this.rememberEdits();
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.showNextDiff();
    }, PAUSE_BETWEEN_DIFFS_MS);
    await diff?.close();
  }

  private showNextDiff(): void {
    const [next] = this.diffs.values();
    if (next && !next.wasShown && !this.pause)
      void reporting(() => this.open(next, { preserveFocus: true, viewColumn: this.panel.unobtrusiveColumn() }));
  }

  private async open(diff: ProposalDiff, options: vscode.TextDocumentShowOptions): Promise<void> {
    const opening = diff.show(options);
    this.publish();
    await opening;
  }

  private shownIn(uri = urisOf(vscode.window.tabGroups.activeTabGroup.activeTab)[0]): Approve | undefined {
    return uri && this.requests.find(({ id }) => this.diffs.get(id)?.uri.query === uri.query);
  }

  private rememberEdits(): void {
    const editedProposals = [...this.diffs.values()].flatMap(({ path, editedText }) =>
      editedText === undefined ? [] : [{ path, text: editedText }],
    );
    this.memory.update({ editedProposals });
  }
}
