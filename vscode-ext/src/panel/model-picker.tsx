import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

import type { Models } from "../common/protocol.generated";
import { useHost } from "./host";
import { Icon } from "./parts";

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

/** While `isOn`, looks for models now and then, so that a service that has just been started shows up. */
export function useModelRefresh(isOn: boolean): void {
  const host = useHost();
  useEffect(() => {
    if (!isOn) return;
    const timer = setInterval(() => host.do("refreshModels"), LOOK_AGAIN_MS);
    return () => clearInterval(timer);
  }, [host, isOn]);
}

export function ModelPicker({ models, onAdd }: { models: Models | null; onAdd: () => void }): VNode {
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

export function EffortPicker({ effort }: { effort: string }): VNode {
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
