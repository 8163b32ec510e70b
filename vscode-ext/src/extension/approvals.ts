// All that waits for the user's decision, whether the agent or an MCP client asks. One diff opens at a time.

import * as vscode from "vscode";

import type { Approval } from "../shared/channel";
import type { Answer, Approve } from "../shared/protocol.generated";
import type { Agent } from "./agent";
import type { Buffers } from "./buffers";
import { inert, reporting, warn } from "./messages";
import type { Panel } from "./panel";
import { ProposalDiff } from "./proposal-diff";
import { PROPOSAL_SCHEME, READ_ONLY_SCHEME, type Texts, allTabs, urisOf } from "./texts";

/** So that a double click on Accept does not also accept the next change, unseen. */
const PAUSE_BETWEEN_DIFFS_MS = 600;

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
    agent: Agent,
    private readonly panel: Panel,
    private readonly texts: Texts,
    private readonly buffers: Buffers,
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
    // The editor restores the tabs of before a reload, whose proposals are gone.
    const isLeftOver = (tab: vscode.Tab): boolean =>
      urisOf(tab).some(({ scheme }) => [PROPOSAL_SCHEME, READ_ONLY_SCHEME].includes(scheme));
    void vscode.window.tabGroups.close(
      allTabs().filter((tab) => isLeftOver(tab) && !tab.isDirty),
      true,
    );
    const noteActiveTab = (): void =>
      void vscode.commands.executeCommand("setContext", "helve.isProposalActive", !!this.shownIn());
    return vscode.Disposable.from(
      vscode.window.tabGroups.onDidChangeTabs(noteActiveTab),
      vscode.window.tabGroups.onDidChangeTabGroups(noteActiveTab),
    );
  }

  async decide(job: string, answer: Answer): Promise<void> {
    const waiting = this.waiting.find(({ request }) => request.job === job);
    if (!waiting) return;
    const { diff, request } = waiting;
    const text = answer.decision === "accept" ? diff?.editedText : undefined;
    if (diff && text !== undefined) this.amended = { job, rescue: () => diff.rescue(text) };
    if (answer.decision === "accept" && request.review) this.buffers.showWhenWritten(request.review.path);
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
    await (diff ? diff.show({}) : this.panel.reveal());
  }

  private ask(request: Approve, signal: AbortSignal): Promise<Answer> {
    return new Promise((answer) => {
      const diff = request.review ? new ProposalDiff(this.texts, request.review, request) : undefined;
      const waiting = { request, diff, answer };
      this.waiting.push(waiting);
      if (signal.aborted) return this.withdraw(waiting);
      signal.addEventListener("abort", () => this.withdraw(waiting));
      this.publish();
      this.showNextDiff();
      if (!diff && !this.panel.isVisible) void this.call(request);
    });
  }

  /** It offers no Accept: a notification cuts a command short, and stays after the call has ended. */
  private async call({ caller, title }: Approve): Promise<void> {
    const message = inert(`${caller || "Helve"} is waiting for you: ${title}`);
    if (await vscode.window.showInformationMessage(message, "Review")) await this.panel.reveal();
  }

  private withdraw(waiting: Waiting): void {
    if (!this.waiting.includes(waiting)) return;
    const text = waiting.diff?.editedText;
    waiting.answer({ decision: "reject", reason: "" });
    void reporting(async () => {
      await this.remove(waiting);
      if (text !== undefined) await waiting.diff?.rescue(text);
    });
  }

  private async remove(waiting: Waiting): Promise<void> {
    this.waiting = this.waiting.filter((other) => other !== waiting);
    this.publish();
    clearTimeout(this.pause);
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.showNextDiff();
    }, PAUSE_BETWEEN_DIFFS_MS);
    await waiting.diff?.close();
  }

  private showNextDiff(): void {
    const next = this.waiting.find(({ diff }) => diff)?.diff;
    if (next && !next.wasShown && !this.pause) void reporting(() => next.show(this.buffers.unobtrusively()));
  }

  private shownIn(uri = urisOf(vscode.window.tabGroups.activeTabGroup.activeTab)[0]): Waiting | undefined {
    return this.waiting.find(({ diff }) => diff && diff.uri.query === uri?.query);
  }

  private publish(): void {
    const approvals = this.waiting.map(({ request: { review, ...request } }) => ({ ...request, hasDiff: !!review }));
    this.panel.setState({ approvals });
    this.changed.fire(approvals);
  }
}
