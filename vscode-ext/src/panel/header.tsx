import type { VNode } from "preact";

import type { AgentInfo, ContextUse, Models } from "../common/protocol.generated";
import { useHost } from "./host";
import { EffortPicker, ModelPicker, useModelRefresh } from "./model-picker";
import { IconButton, compact } from "./parts";

export type Page = "chat" | "history" | "permissions" | "settings" | "setUp";

const NEARLY_FULL_PERCENT = 75;

interface Props {
  models: Models | null;
  agent?: AgentInfo;
  context?: ContextUse;
  page: Page;
  onPage: (page: Page) => void;
}

export function Header({ models, agent, context, page, onPage }: Props): VNode {
  const host = useHost();
  useModelRefresh(models?.providers.some(({ isUnreachable }) => isUnreachable) ?? false);
  const ownModel = agent && ownModelOf(agent, models);
  const newChat = (): void => {
    host.do("openChat", null);
    host.emit({ type: "focus" });
  };
  return (
    <header>
      <div class="toolbar">
        {ownModel ? (
          <span class="picker model" role="note" title={`The ${agent.name} agent has its own model: ${ownModel}`}>
            <span>{ownModel}</span>
          </span>
        ) : (
          <ModelPicker models={models} onAdd={() => onPage("setUp")} />
        )}
        {models?.current && <EffortPicker effort={models.effort ?? ""} />}
        <span class="spacer" />
        <IconButton
          icon="shield"
          label="Permissions"
          aria-pressed={page === "permissions"}
          onClick={() => onPage(page === "permissions" ? "chat" : "permissions")}
        />
        <IconButton
          icon="history"
          label="History"
          aria-pressed={page === "history"}
          onClick={() => onPage(page === "history" ? "chat" : "history")}
        />
        {host.parts.Settings && (
          <IconButton
            icon="settings-gear"
            label="Settings"
            aria-pressed={page === "settings"}
            onClick={() => onPage(page === "settings" ? "chat" : "settings")}
          />
        )}
        <IconButton icon="add" label="New chat" onClick={newChat} />
      </div>
      {context && page === "chat" && <ContextMeter context={context} />}
    </header>
  );
}

/** One that was named for another program counts only if a service lists it. */
function ownModelOf({ model, isModelInDoubt }: AgentInfo, models: Models | null): string | undefined {
  if (!model || !isModelInDoubt) return model ?? undefined;
  const listed = models?.providers.flatMap((provider) => provider.models.map(({ name }) => name));
  return [model, model.replace(/^[^/]*\//, "")].find((name) => listed?.includes(name));
}

function ContextMeter({ context: { tokens, size, isAssumed } }: { context: ContextUse }): VNode {
  const host = useHost();
  const percent = Math.floor((100 * tokens) / size);
  const detail = `${tokens.toLocaleString("en")} of ${size.toLocaleString("en")} tokens`;
  return (
    <div class={`meter${percent >= NEARLY_FULL_PERCENT ? " nearly-full" : ""}`} title={`Context: ${detail}`}>
      <progress aria-label="Context used" aria-valuetext={detail} max={size} value={tokens} />
      <span>
        {compact(tokens)} / {compact(size)} · {percent}%
      </span>
      <button
        class="link"
        title={
          isAssumed ? "The service does not tell its context size, so this one is assumed" : "Correct the window's size"
        }
        onClick={() => host.do("askForContextSize")}
      >
        {isAssumed ? "Set size" : "Change"}
      </button>
    </div>
  );
}
