// Approvals in a browser: a change is a diff inside its card, where it can be edited and taken hunk by hunk.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { Approval } from "../common/channel";
import type { Answer, ApprovalId, Approve } from "../common/protocol.generated";
import { Approvals, withText } from "../host/approvals";
import type { HelveClient } from "../host/helve-client";
import type { PanelLink } from "../host/panel-link";
import type { Sides } from "./editor/diff";
import { type Editor, loadEditor } from "./load-editor";
import type { Notices } from "./notices";
import { read, write } from "./store";
import { Mounted, openText } from "./viewer";

const EDITS = "helve:edits";

/** A diff as the user has left it. A hunk that they accept is copied into `before`. */
interface Edits extends Sides {
  job: string;
  isAmended: boolean;
}

export class InlineApprovals extends Approvals {
  private editor?: Editor;
  /** By approval. They outlast a lost connection and a reload, after which the same approval comes again. */
  private readonly edits = new Map((read(sessionStorage, EDITS) ?? []) as [ApprovalId, Edits][]);
  /** The latest that were accepted, in case they cannot be written. */
  private accepted?: Edits;

  constructor(
    helve: HelveClient,
    link: PanelLink,
    private readonly notices: Notices,
  ) {
    super(helve, link);
    helve.on("_helve/unwritten", ({ job }) => {
      if (this.accepted?.job === job) this.rescue(this.accepted);
    });
  }

  async loadEditor(): Promise<void> {
    this.editor = await loadEditor();
    this.publish();
  }

  /** Edits whose approval is gone were overtaken by another viewer, or by a Stop. */
  rescueOrphans(): void {
    for (const [id, edits] of this.edits) {
      if (this.requests.some((request) => request.id === id)) continue;
      if (edits.isAmended) this.rescue(edits);
      this.keep(id);
    }
  }

  override decide(id: ApprovalId, answer: Answer): Promise<void> {
    const edits = this.edits.get(id);
    if (!edits?.isAmended || answer.decision === "reject") return super.decide(id, answer);
    this.accepted = { ...edits };
    edits.isAmended = false;
    return super.decide(id, withText(answer, edits.after));
  }

  protected override opened({ id, job, review }: Approve, editedText?: string): void {
    if (!review) return;
    const edits = this.edits.get(id);
    // If it is asked again, the answer has not arrived.
    if (edits) edits.isAmended = edits.after !== review.after;
    else if (editedText !== undefined)
      this.keep(id, { job, path: review.path, before: review.before ?? "", after: editedText, isAmended: true });
    // If it fails, the card has a button that tries again and says why.
    if (!this.editor) this.loadEditor().catch(() => undefined);
  }

  protected override describe(request: Approve): Approval {
    return { ...super.describe(request), diff: request.review ? (this.editor ? "opened" : "unopened") : "none" };
  }

  readonly Diff = ({ id }: { id: ApprovalId }): VNode | null => {
    const [hunks, setHunks] = useState<number>();
    const [, redraw] = useState({});
    const { review, job } = this.requests.find((request) => request.id === id) ?? {};
    const { editor } = this;
    if (!review || !job || !editor) return null;
    const proposed = { path: review.path, before: review.before ?? "", after: review.after ?? "" };
    const onChange = (sides: Sides, left: number): void => {
      this.keep(id, { ...sides, job, isAmended: sides.after !== proposed.after });
      setHunks(left);
      redraw({});
    };
    const editing = review.after === null ? undefined : { hasHunks: review.before !== null, onChange };
    const edits = this.edits.get(id);
    const progress = hunks === undefined ? "" : `${hunks === 1 ? "1 hunk" : `${hunks} hunks`} left to look at. `;
    return (
      <>
        <Mounted mount={(parent) => editor.showDiff(parent, edits ?? proposed, editing)} />
        {editing && (
          <p class="quiet" role="status">
            {progress}
            {edits?.isAmended ? "Accept writes your version." : "You can edit the new text before you accept it."}
          </p>
        )}
      </>
    );
  };

  private keep(id: ApprovalId, edits?: Edits): void {
    if (edits) this.edits.set(id, edits);
    else this.edits.delete(id);
    write(sessionStorage, EDITS, [...this.edits]);
  }

  private rescue({ path, after }: Edits): void {
    const action = { label: "Show it", act: () => openText(path, after) };
    this.notices.show(`edits of ${path}`, {
      tone: "warning",
      text: `Your edited version of ${path} was not written.`,
      action,
    });
  }
}
