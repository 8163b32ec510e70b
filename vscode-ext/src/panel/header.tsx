import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

import type { AgentInfo, ContextUse, Models } from "../common/protocol.generated";
import { useHost } from "./host";
import { Icon, IconButton, compact } from "./parts";

export type Page = "chat" | "history" | "permissions" | "settings" | "setUp";

const EFFORTS: Record<string, string> = {
  "": "Default",
  low: "Low",
  medium: "Medium",
  high: "High",
  xhigh: "X High",
  ultra: "Ultra",
};
const ULTRA_COST = "a team of agents: many more tokens";
const ADD_PROVIDER = "\nadd";
const REMOVE_PROVIDER = "\nremove";
const LOOK_AGAIN_MS = 4000;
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
  const isAnyDown = models?.providers.some(({ isUnreachable }) => isUnreachable) ?? false;
  useEffect(() => {
    if (!isAnyDown) return;
    const timer = setInterval(() => host.do("refreshModels"), LOOK_AGAIN_MS);
    return () => clearInterval(timer);
  }, [host, isAnyDown]);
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

function ModelPicker({ models, onAdd }: { models: Models | null; onAdd: () => void }): VNode {
  const host = useHost();
  const current = models?.current ?? "";
  const name = models?.providers.flatMap((provider) => provider.models).find(({ id }) => id === current)?.name;
  const choose = (select: HTMLSelectElement): void => {
    const { value } = select;
    if (value !== ADD_PROVIDER && value !== REMOVE_PROVIDER) return host.do("chooseModel", value);
    select.value = current;
    if (value === ADD_PROVIDER) onAdd();
    else host.do("askToRemoveProvider");
  };
  const shown = name ?? (models ? "No model" : "Looking for models…");
  return (
    <span class="picker model" title={`Model: ${current || shown}`}>
      <span aria-hidden="true">{shown}</span>
      <Icon name="chevron-down" />
      <select aria-label="Model" value={current} onChange={({ currentTarget }) => choose(currentTarget)}>
        {!name && (
          <option value="" disabled>
            {shown}
          </option>
        )}
        {models?.providers.map((provider) => (
          <optgroup key={provider.name} label={provider.name}>
            {provider.models.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
            {provider.models.length === 0 && (
              <option disabled>{provider.needsKey ? "Needs a key" : "Lists no models"}</option>
            )}
          </optgroup>
        ))}
        <option value={ADD_PROVIDER}>Add a provider…</option>
        {!!models?.providers.length && <option value={REMOVE_PROVIDER}>Remove a provider…</option>}
      </select>
    </span>
  );
}

function EffortPicker({ effort }: { effort: string }): VNode {
  const host = useHost();
  const efforts = { ...EFFORTS, [effort]: EFFORTS[effort] ?? effort };
  return (
    <span
      class="picker effort"
      title={effort === "ultra" ? `Ultra is ${ULTRA_COST}` : "Effort: how hard the model thinks"}
    >
      <span aria-hidden="true">{effort ? efforts[effort] : "Effort"}</span>
      <Icon name="chevron-down" />
      <select
        aria-label="Effort"
        value={effort}
        onChange={({ currentTarget }) => host.do("chooseEffort", currentTarget.value || null)}
      >
        {Object.entries(efforts).map(([value, name]) => (
          <option key={value} value={value}>
            {value === "ultra" ? `${name} (${ULTRA_COST})` : name}
          </option>
        ))}
      </select>
    </span>
  );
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
