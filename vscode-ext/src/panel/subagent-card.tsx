// A subagent at work. It opens to its whole conversation.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

import type { Call, Subagent } from "../common/protocol.generated";
import { titleOf } from "./agent-picker";
import { outcomeOf } from "./call-row";
import { Icon, StatusIcon } from "./parts";

interface Props {
  call: Call;
  subagent: Subagent;
  /** Its conversation, which is drawn only while the card is open. */
  children: ComponentChildren;
}

export function SubagentCard({
  call,
  subagent: { task, calls, latestCall, activity, hasAnswered },
  children,
}: Props): VNode {
  const [isOpen, setOpen] = useState(false);
  // It may be done while its result waits for those of the subagents before it.
  const { icon, word } = outcomeOf(call.end?.status ?? (hasAnswered ? "done" : undefined));
  const state = call.end?.summary ?? (activity ? (latestCall ?? "Working…") : "");
  const count = `${calls} ${calls === 1 ? "call" : "calls"}`;
  const name = titleOf(call.subject.replace(/^@/, ""));
  const kind = call.kind === "worker" ? "Worker" : "Subagent";
  return (
    <div class={`subagent ${call.end?.status ?? "running"}`} role="group" aria-label={`${kind} ${name}`}>
      <button class="row" aria-expanded={isOpen} title={task} onClick={() => setOpen(!isOpen)}>
        <StatusIcon icon={icon} word={word} />
        <strong>{name}</strong>
        <span class="path">{task.slice(0, 300)}</span>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
      </button>
      <div class="progress path quiet">{[count, state.slice(0, 300)].filter(Boolean).join(" · ")}</div>
      {isOpen && <div class="turn">{children}</div>}
    </div>
  );
}
