// The review of a plan. The plan itself is the reply just above it.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { Answer, ApprovalId } from "../common/protocol.generated";
import { useHost } from "./host";
import { isComposing } from "./parts";

export function PlanCard({ id, plan }: { id: ApprovalId; plan: string }): VNode {
  const host = useHost();
  const [edited, setEdited] = useState<string>();
  const [feedback, setFeedback] = useState("");
  const decide = (answer: Answer): void => host.doAndReturn("decide", id, answer);
  const approve = (): void =>
    decide(edited === undefined || edited === plan ? { decision: "accept" } : { decision: "amend", text: edited });
  const reviseOnEnter = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && !isComposing(event) && feedback.trim())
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
      {edited === undefined && (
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
