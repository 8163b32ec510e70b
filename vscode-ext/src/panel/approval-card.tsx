// A change, a command or a question that waits for the user. It never takes the focus, so no key can decide by chance.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { Approval } from "../common/channel";
import type { Answer } from "../common/protocol.generated";
import { useHost } from "./host";
import { Callout, Icon, Sentence, isComposing } from "./parts";
import { RuleOffer } from "./rule-offer";

export function ApprovalCard({ approval, behind = 0 }: { approval: Approval; behind?: number }): VNode {
  const { id, title, caller, caution, command, choices, isSecret, diff, offer, refusedRule } = approval;
  const host = useHost();
  const [reason, setReason] = useState("");
  const [heading, ...rationale] = title.split("\n");
  const decide = (answer: Answer, { detail }: UIEvent): void => {
    // The second half of a double click was meant for the card that was here before.
    if (detail > 1) return;
    host.doAndFocusBox("decide", id, answer);
  };
  const rejectOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || isComposing(event) || !reason.trim()) return;
    event.preventDefault();
    decide({ decision: "reject", reason }, event);
  };
  const ruleOffer = offer && diff !== "unopened" && (
    <RuleOffer offer={offer} refusedRule={refusedRule} onDecide={decide} />
  );
  return (
    <div class="approval" role="group" aria-label={choices || isSecret ? "Question" : "Approval"}>
      {caller && (
        <div class="heading quiet">
          <span>
            <Icon name={approval.sessionId ? "hubot" : "plug"} /> {caller}
          </span>
          {behind > 0 && <span class="badge">{behind} more</span>}
        </div>
      )}
      <div class="heading">
        <strong>{heading}</strong>
        {diff === "opened" && !host.parts.Diff && (
          <button class="link" onClick={() => host.do("showDiff", id)}>
            Show diff
          </button>
        )}
      </div>
      {rationale.length > 0 && <p class="sentence">{rationale.join("\n")}</p>}
      {diff === "opened" && host.parts.Diff && <host.parts.Diff id={id} />}
      {command !== null && <pre class="command">{command}</pre>}
      {caution && (
        <Callout tone="warning">
          <Sentence text={caution} />
        </Callout>
      )}
      {isSecret ? (
        <SecretField onDecide={decide} />
      ) : choices ? (
        <div class="answers">
          {choices.map((text) => (
            <button key={text} class="secondary" onClick={(event) => decide({ decision: "reply", text }, event)}>
              {text}
            </button>
          ))}
          <span class="quiet">
            {choices.length > 0 ? "Or answer" : "Answer"} in the box below.{" "}
            <button class="link" onClick={(event) => decide({ decision: "reject", reason: "" }, event)}>
              Skip
            </button>
          </span>
        </div>
      ) : (
        <div class="actions">
          {/* Each has a key, or Preact would turn a button that is in use into Accept when the diff opens. */}
          {diff === "unopened" ? (
            <button key="show" class="primary" onClick={() => host.do("showDiff", id)}>
              Show diff
            </button>
          ) : (
            <button
              key="accept"
              class="primary"
              title="Only this once"
              onClick={(event) => decide({ decision: "accept" }, event)}
            >
              Accept
            </button>
          )}
          <button key="reject" class="secondary" onClick={(event) => decide({ decision: "reject", reason }, event)}>
            Reject
          </button>
          <input
            aria-label="Reason for rejecting"
            placeholder="Why not? (optional)"
            value={reason}
            onInput={({ currentTarget }) => setReason(currentTarget.value)}
            onKeyDown={rejectOnEnter}
          />
        </div>
      )}
      {ruleOffer && diff === "opened" && host.parts.Diff ? (
        // The diff needs the room.
        <details open={refusedRule !== null}>
          <summary class="link">Allow changes like this…</summary>
          {ruleOffer}
        </details>
      ) : (
        ruleOffer
      )}
    </div>
  );
}

function SecretField({ onDecide }: { onDecide: (answer: Answer, event: UIEvent) => void }): VNode {
  const [text, setText] = useState("");
  const save = (event: UIEvent): void => onDecide({ decision: "reply", text }, event);
  return (
    <div class="actions">
      <input
        type="password"
        aria-label="Value"
        autocomplete="off"
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !isComposing(event) && text && save(event)}
      />
      <button class="primary" disabled={!text} onClick={save}>
        Save
      </button>
      <button class="secondary" onClick={(event) => onDecide({ decision: "reject", reason: "" }, event)}>
        Skip
      </button>
    </div>
  );
}
