// A subagent at work. It opens to its whole conversation.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

import type { Call, Turn } from "../common/transcript";
import { titleOf } from "./agent-picker";
import { describeCall, outcomeOf } from "./call-row";
import { Icon } from "./parts";

interface Props {
  call: Call;
  turn: Turn;
  /** Its conversation, which is drawn only while the card is open. */
  children: ComponentChildren;
}

export function SubagentCard({ call, turn, children }: Props): VNode {
  const [isOpen, setOpen] = useState(false);
  // It may be done while its result waits for those of the subagents before it.
  const { icon, word } = outcomeOf(call.end?.status ?? (turn.ending?.end === "answered" ? "done" : undefined));
  const calls = turn.items.filter((item) => item.kind === "call");
  const latest = calls.at(-1);
  const state = call.end?.summary ?? (turn.ending ? "" : latest ? describeCall(latest) : "Working…");
  const count = `${calls.length} ${calls.length === 1 ? "call" : "calls"}`;
  const name = titleOf(call.subject.replace(/^@/, ""));
  // A worker's first message is its whole briefing.
  const [kind, task] = call.tool === "worker" ? ["Worker", ""] : ["Subagent", turn.text ?? ""];
  return (
    <div class={`subagent ${call.end?.status ?? "running"}`} role="group" aria-label={`${kind} ${name}`}>
      <button class="row" aria-expanded={isOpen} title={task.slice(0, 1000)} onClick={() => setOpen(!isOpen)}>
        <Icon name={icon} spins={icon === "loading"} />
        <span class="for-readers">{word}:</span>
        <strong>{name}</strong>
        <span class="path">{task.slice(0, 300)}</span>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
      </button>
      <div class="progress path quiet">{[count, state.slice(0, 300)].filter(Boolean).join(" · ")}</div>
      {isOpen && <div class="turn">{children}</div>}
    </div>
  );
}
