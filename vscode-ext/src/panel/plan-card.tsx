// The review of a plan. The plan itself is the reply just above it.

import type { VNode } from "preact";

import type { Answer, ApprovalId } from "../common/protocol.generated";
import { useHost } from "./host";
import { isComposing } from "./parts";
import { useTyped } from "./typed";

/** The user's words on one plan. They outlast Stop and a reload, after which the same plan is put to them again. */
interface Review {
  plan: string;
  edited?: string;
  feedback: string;
}

export function PlanCard({ id, plan }: { id: ApprovalId; plan: string }): VNode {
  const host = useHost();
  const typed = useTyped(host.typed);
  const earlier = typed.get("plan") as Review | undefined;
  const review = earlier?.plan === plan ? earlier : { plan, feedback: "" };
  const { edited, feedback } = review;
  const setEdited = (edited?: string): void => typed.set("plan", { ...review, edited });
  const setFeedback = (feedback: string): void => typed.set("plan", { ...review, feedback });
  const decide = (answer: Answer): void => {
    host.doAndFocusBox("decide", id, answer);
    typed.set("plan", undefined);
  };
  const approve = (): void => {
    const remark = feedback.trim();
    if (edited !== undefined && edited !== plan) decide({ decision: "amend", text: `${edited}\n\n${remark}`.trim() });
    else decide(remark ? { decision: "reply", text: remark } : { decision: "accept" });
  };
  const reviseOnEnter = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && !isComposing(event) && feedback.trim() && edited === undefined)
      decide({ decision: "reject", reason: feedback });
  };
  return (
    <div class="approval" role="group" aria-label="Plan review">
      <strong>Carry out this plan?</strong>
      {edited !== undefined && (
        <textarea
          class="plan"
          aria-label="Plan"
          value={edited}
          onInput={({ currentTarget }) => setEdited(currentTarget.value)}
        />
      )}
      <div class="actions">
        <button class="primary" disabled={edited?.trim() === ""} onClick={approve}>
          Approve and build
        </button>
        <button class="secondary" onClick={() => setEdited(edited === undefined ? plan : undefined)}>
          {edited === undefined ? "Edit" : "Drop edits"}
        </button>
        {edited === undefined && (
          <button class="secondary" onClick={() => decide({ decision: "reject", reason: feedback })}>
            {feedback.trim() ? "Revise" : "Not now"}
          </button>
        )}
      </div>
      {(edited === undefined || feedback) && (
        <input
          aria-label="What should change"
          placeholder="Or say what should change"
          value={feedback}
          onInput={({ currentTarget }) => setFeedback(currentTarget.value)}
          onKeyDown={reviseOnEnter}
        />
      )}
    </div>
  );
}
