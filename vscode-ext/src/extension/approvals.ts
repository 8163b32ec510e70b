// All that waits for the user's decision, whether the agent or an MCP client asks. One diff opens at a time.

import * as vscode from "vscode";

import type { Approval } from "../common/channel";
import type { Answer, Approve } from "../common/protocol.generated";
import type { Agent } from "./agent";
import { type Buffers, unsavedFiles } from "./buffers";
import type { Memory } from "./memory";
import { inert, reporting, warn } from "./messages";
import type { Panel } from "./panel";
import { ProposalDiff, clearAwayLeftovers, rescue } from "./proposal-diff";
import { urisOf } from "./tabs";
import type { Texts } from "./texts";

/** So that a double click on Accept does not also accept the next change, unseen. */
const PAUSE_BETWEEN_DIFFS_MS = 600;

const SAVE_EDITS_MS = 200;
const UNSAVED = "This file has unsaved edits. Unless you revert them, nothing will be written.";

interface Waiting {
  request: Approve;
  diff?: ProposalDiff;
  answer: (answer: Answer) => void;
}

export class Approvals {
  private readonly changed = new vscode.EventEmitter<Approval[]>();
  private waiting: Waiting[] = [];
  /** The latest accepted edits, in case they cannot be written. */
  private amended?: { job: string; rescue: () => Promise<void> };
  private pause?: NodeJS.Timeout;

  readonly onDidChange = this.changed.event;

  constructor(
    private readonly agent: Agent,
    private readonly panel: Panel,
    private readonly texts: Texts,
    private readonly buffers: Buffers,
    private readonly memory: Memory,
  ) {
    agent.handle("_helve/approve", (request, signal) => this.ask(request, signal));
    agent.on("_helve/unwritten", ({ job, reason }) => {
      warn(reason);
      if (this.amended?.job === job) void reporting(this.amended.rescue);
    });
    agent.onDidRestart(() => {
      for (const waiting of this.waiting) this.withdraw(waiting);
    });
  }

  register(): vscode.Disposable {
    void reporting(() => clearAwayLeftovers(this.memory));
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

  async decide(job: string, answer: Answer): Promise<void> {
    const waiting = this.waiting.find(({ request }) => request.job === job);
    if (!waiting) return;
    const { diff, request } = waiting;
    const text = answer.decision === "accept" ? diff?.editedText : undefined;
    if (diff && text !== undefined) this.amended = { job, rescue: () => rescue({ path: diff.path, text }) };
    const isAlone = this.panel.hasFocus && this.waiting.length === 1;
    if (answer.decision === "accept" && request.review && isAlone) this.buffers.showWhenWritten(request.review.path);
    try {
      await this.remove(waiting);
    } finally {
      waiting.answer(text === undefined ? answer : { decision: "amend", text });
    }
  }

  /** From the diff's title bar, which gives its `uri`, or from the keyboard. */
  async acceptShown(uri?: vscode.Uri): Promise<void> {
    const job = this.shownIn(uri)?.request.job;
    if (job) await this.decide(job, { decision: "accept" });
  }

  async rejectShown(uri?: vscode.Uri): Promise<void> {
    const request = this.shownIn(uri)?.request;
    if (!request) return;
    const reason = await vscode.window.showInputBox({
      title: inert(`Reject: ${request.title}`),
      prompt: "Say why, for the model to read, or leave this empty.",
    });
    if (reason !== undefined) await this.decide(request.job, { decision: "reject", reason });
  }

  /** Its diff, or else its card in the panel. */
  async show(job: string): Promise<void> {
    const diff = this.waiting.find(({ request }) => request.job === job)?.diff;
    await (diff ? this.open(diff, {}) : this.panel.reveal());
  }

  private ask(request: Approve, signal: AbortSignal): Promise<Answer> {
    return new Promise((answer) => {
      const diff = request.review ? new ProposalDiff(this.texts, request.review, request) : undefined;
      const waiting = { request, diff, answer };
      this.waiting.push(waiting);
      if (signal.aborted) return this.withdraw(waiting);
      signal.addEventListener("abort", () => this.withdraw(waiting));
      this.showNextDiff();
      this.publish();
      if (!diff && !this.panel.isVisible) void this.call(request);
    });
  }

  /** It offers no Accept: a notification cuts a command short, and stays after the call has ended. */
  private async call({ caller, title }: Approve): Promise<void> {
    const message = inert(`${caller || "Helve"} is waiting for you: ${title}`);
    if (await vscode.window.showInformationMessage(message, "Review")) await this.panel.reveal();
  }

  private withdraw(waiting: Waiting): void {
    // When the window closes, edits stay in memory for the next one.
    if (this.agent.isClosing) return this.rememberEdits();
    if (!this.waiting.includes(waiting)) return;
    const text = waiting.diff?.editedText;
    waiting.answer({ decision: "reject", reason: "" });
    void reporting(async () => {
      await this.remove(waiting);
      if (waiting.diff && text !== undefined) await rescue({ path: waiting.diff.path, text });
    });
  }

  private async remove(waiting: Waiting): Promise<void> {
    this.waiting = this.waiting.filter((other) => other !== waiting);
    this.publish();
    this.rememberEdits();
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.showNextDiff();
    }, PAUSE_BETWEEN_DIFFS_MS);
    await waiting.diff?.close();
  }

  private showNextDiff(): void {
    const next = this.waiting.find(({ diff }) => diff)?.diff;
    if (next && !next.wasShown && !this.pause)
      void reporting(() => this.open(next, { preserveFocus: true, viewColumn: this.panel.unobtrusiveColumn() }));
  }

  private async open(diff: ProposalDiff, options: vscode.TextDocumentShowOptions): Promise<void> {
    const opening = diff.show(options);
    this.publish();
    await opening;
  }

  private shownIn(uri = urisOf(vscode.window.tabGroups.activeTabGroup.activeTab)[0]): Waiting | undefined {
    return this.waiting.find(({ diff }) => diff && diff.uri.query === uri?.query);
  }

  private rememberEdits(): void {
    const editedProposals = this.waiting.flatMap(({ diff }) =>
      diff?.editedText === undefined ? [] : [{ path: diff.path, text: diff.editedText }],
    );
    this.memory.update({ editedProposals });
  }

  private publish(): void {
    const describe = ({ request, diff }: Waiting): Approval => {
      const { review, ...rest } = request;
      const isUnsaved = review && unsavedFiles().includes(review.path);
      const caution = [request.caution, isUnsaved && UNSAVED].filter(Boolean).join(" ") || null;
      return { ...rest, caution, diff: diff ? (diff.wasShown ? "opened" : "unopened") : "none" };
    };
    const approvals = this.waiting.map(describe);
    this.panel.setState({ approvals });
    this.changed.fire(approvals);
  }
}
