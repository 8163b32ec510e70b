import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { AgentInfo } from "../common/protocol.generated";
import { useHost } from "./host";
import { Picker } from "./picker";

export function titleOf(agent: string): string {
  return agent.charAt(0).toUpperCase() + agent.slice(1);
}

export interface Agents {
  primaries: AgentInfo[];
  current?: AgentInfo;
  refresh: () => void;
}

export function useAgents(name: string, chatId: string | null): Agents {
  const host = useHost();
  const [agents, setAgents] = useState<AgentInfo[]>([]);
  // An agent's file may have been added a moment ago. Broken settings have their own banner.
  const refresh = (): void => void host.call("listAgents").then(setAgents, () => undefined);
  useEffect(refresh, [host, chatId]);
  const primaries = agents.filter(({ mode }) => mode !== "subagent");
  return { primaries, current: primaries.find((agent) => agent.name === name), refresh };
}

export function AgentPicker({ name: current, agents }: { name: string; agents: Agents }): VNode {
  const host = useHost();
  const { primaries, current: known, refresh } = agents;
  return (
    <Picker
      kind="agent"
      title={`Agent: ${known?.description ?? current}`}
      onPointerEnter={refresh}
      shown={titleOf(current)}
      aria-label="Agent"
      value={current}
      onFocus={refresh}
      onChange={({ currentTarget }) => host.do("chooseAgent", currentTarget.value)}
    >
      {!known && <option value={current}>{titleOf(current)}</option>}
      {primaries.map(({ name, description }) => (
        <option key={name} value={name} title={description}>
          {titleOf(name)}
        </option>
      ))}
    </Picker>
  );
}
