import type { VNode } from "preact";

import type { Models } from "../common/protocol.generated";
import { useHost, usePolling } from "./host";
import { Picker } from "./picker";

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
  usePolling(() => host.call("refreshModels"), LOOK_AGAIN_MS, isOn);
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
    <Picker
      kind="model"
      title={`Model: ${current || shown}`}
      shown={shown}
      aria-label="Model"
      value={current}
      onChange={({ currentTarget }) => choose(currentTarget)}
    >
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
    </Picker>
  );
}

export function EffortPicker({ effort }: { effort: string }): VNode {
  const host = useHost();
  const efforts = { ...EFFORTS, [effort]: EFFORTS[effort] ?? effort };
  return (
    <Picker
      kind="effort"
      title={effort === "ultra" ? `Ultra is ${ULTRA_COST}` : "Effort: how hard the model thinks"}
      shown={effort ? efforts[effort] : "Effort"}
      aria-label="Effort"
      value={effort}
      onChange={({ currentTarget }) => host.do("chooseEffort", currentTarget.value || null)}
    >
      {Object.entries(efforts).map(([value, name]) => (
        <option key={value} value={value}>
          {value === "ultra" ? `${name} (${ULTRA_COST})` : name}
        </option>
      ))}
    </Picker>
  );
}
