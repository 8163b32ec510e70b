import type { VNode } from "preact";

import type { ApprovalMode } from "../common/protocol.generated";
import { useHost } from "./host";
import { Picker } from "./picker";

const MODES: Record<ApprovalMode, { title: string; description: string }> = {
  ask: { title: "Ask first", description: "Edits and commands wait for your approval" },
  acceptEdits: { title: "Accept edits", description: "Edits are made unasked, and commands wait" },
  sandbox: {
    title: "Run in sandbox",
    description: "Edits are made unasked, and commands run unasked where there is a sandbox",
  },
};

export function ModePicker({ current }: { current: ApprovalMode | null }): VNode {
  const host = useHost();
  const mode = current && MODES[current];
  const choose = (select: HTMLSelectElement): void => {
    host.do("chooseMode", select.value as ApprovalMode);
    // It moves once Helve has confirmed the choice.
    select.value = current ?? "";
  };
  return (
    <Picker
      kind={`mode ${current ?? ""}`}
      title={mode?.description}
      shown={mode?.title ?? "Approvals"}
      aria-label="Approvals"
      value={current ?? ""}
      disabled={!mode}
      onChange={({ currentTarget }) => choose(currentTarget)}
    >
      {!mode && <option value="" />}
      {Object.entries(MODES).map(([value, { title, description }]) => (
        <option key={value} value={value} title={description}>
          {title}
        </option>
      ))}
    </Picker>
  );
}
