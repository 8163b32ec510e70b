// Provider, key, model: the three steps from nothing to a working chat.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { ProviderEntry, TriedProvider } from "../common/channel";
import { messageOf } from "../common/errors";
import type { Models, PresetInfo } from "../common/protocol.generated";
import { useHost } from "./host";
import { useModelRefresh } from "./model-picker";
import { Callout, Icon, Sentence } from "./parts";
import { Mark } from "./welcome";

const GATEWAY: PresetInfo = { name: "", title: "Another OpenAI-compatible service", baseUrl: "", isHosted: false };

export function SetUp({
  models,
  isFirst,
  onDone,
}: {
  models: Models | null;
  isFirst: boolean;
  onDone: () => void;
}): VNode {
  const [preset, setPreset] = useState<PresetInfo>();
  const [connected, setConnected] = useState<TriedProvider>();
  const isWatching = isFirst && !preset;
  useModelRefresh(isWatching);

  const presets = models?.presets ?? [];
  const group = (title: string, members: PresetInfo[]): VNode => (
    <section aria-label={title}>
      <h2>{title}</h2>
      <div class="choices">
        {members.map((member) => (
          <button key={member.name} class="secondary" onClick={() => setPreset(member)}>
            {member.title}
          </button>
        ))}
      </div>
    </section>
  );
  return (
    <div class="page set-up">
      {isWatching && <Mark />}
      <h1>{preset?.title ?? (isFirst ? "Connect a model" : "Add a provider")}</h1>
      <ol class="steps" aria-label="Steps">
        {["Provider", "Key", "Model"].map((step, index) => (
          <li key={step} aria-current={index === (preset ? (connected ? 2 : 1) : 0) ? "step" : undefined}>
            {step}
          </li>
        ))}
      </ol>
      {!preset && (
        <>
          {isFirst && <p>Start Ollama, LM Studio or llama.cpp, and Helve finds it by itself. Or choose a service.</p>}
          {group(
            "Hosted",
            presets.filter(({ isHosted }) => isHosted),
          )}
          {group(
            "On your own machine",
            presets.filter(({ isHosted }) => !isHosted),
          )}
          {group("A company gateway", [GATEWAY])}
          {!isFirst && (
            <div class="actions">
              <button class="link" onClick={onDone}>
                Cancel
              </button>
            </div>
          )}
        </>
      )}
      {preset && (
        <KeyStep
          preset={preset}
          isHidden={!!connected}
          onBack={() => setPreset(undefined)}
          onConnected={setConnected}
        />
      )}
      {connected && <ModelStep connected={connected} onBack={() => setConnected(undefined)} onDone={onDone} />}
    </div>
  );
}

interface KeyStepProps {
  preset: PresetInfo;
  isHidden: boolean;
  onBack: () => void;
  onConnected: (connected: TriedProvider) => void;
}

function KeyStep({ preset, isHidden, onBack, onConnected }: KeyStepProps): VNode {
  const host = useHost();
  const [unlisted, setUnlisted] = useState<TriedProvider>();
  const connect = async (field: (name: string) => string): Promise<void> => {
    const baseUrl = field("url");
    const key = field("key");
    const provider: ProviderEntry = {
      name: preset.name || field("name"),
      ...(baseUrl && baseUrl !== preset.baseUrl && { baseUrl }),
    };
    setUnlisted(undefined);
    const tried = await host.call("tryProvider", provider, key);
    const { found } = tried;
    if (!found.problem) return onConnected(tried);
    setUnlisted(tried);
    throw new Error(
      found.needsKey
        ? `${found.name} ${key ? "refused this key" : "needs a key"}. Check it, and try again.`
        : found.problem,
    );
  };
  return (
    <Form
      action="Connect"
      isHidden={isHidden}
      onSubmit={connect}
      onBack={onBack}
      remedy={
        unlisted && (
          <button type="button" class="link" onClick={() => onConnected(unlisted)}>
            Go on, and name the model myself
          </button>
        )
      }
    >
      {!(preset.isHosted && preset.baseUrl) && (
        <label>
          Base URL
          <input
            name="url"
            inputMode="url"
            required
            defaultValue={preset.baseUrl}
            placeholder="https://gateway.example/v1"
          />
        </label>
      )}
      {!preset.name && (
        <label>
          Name (optional)
          <input name="name" pattern="[^\/]*" title="A name has no slash" placeholder="work" />
        </label>
      )}
      <label>
        API key{!preset.isHosted && " (if it needs one)"}
        <input name="key" type="password" autocomplete="off" />
        <small>
          It goes into {host.parts.Settings ? "the system's keychain" : "the editor's secret storage"}, not into a file.
        </small>
      </label>
    </Form>
  );
}

function ModelStep({
  connected,
  onBack,
  onDone,
}: {
  connected: TriedProvider;
  onBack: () => void;
  onDone: () => void;
}): VNode {
  const host = useHost();
  const finish = async (field: (name: string) => string): Promise<void> => {
    await host.call("addProvider", connected, field("model"));
    onDone();
    host.emit({ type: "focus" });
  };
  return (
    <Form action="Start chatting" onSubmit={finish} onBack={onBack}>
      <label>
        Model
        {connected.found.models.length > 0 ? (
          <select name="model">
            {connected.found.models.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        ) : (
          <input name="model" required placeholder="As the service names it" />
        )}
        <small>It needs no native tool calling. You can switch at the top at any time.</small>
      </label>
    </Form>
  );
}

interface FormProps {
  action: string;
  isHidden?: boolean;
  remedy?: ComponentChildren;
  children: ComponentChildren;
  onSubmit: (field: (name: string) => string) => Promise<void>;
  onBack: () => void;
}

function Form({ action, isHidden, remedy, children, onSubmit, onBack }: FormProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => form.current?.querySelector<HTMLElement>("input, select")?.focus(), [isHidden]);
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    if (isBusy || !form.current) return;
    const data = new FormData(form.current);
    setBusy(true);
    setProblem(undefined);
    onSubmit((name) => ((data.get(name) as string | null) ?? "").trim())
      .catch((error: unknown) => setProblem(messageOf(error)))
      .finally(() => setBusy(false));
  };
  return (
    <form ref={form} hidden={isHidden} onSubmit={submit} aria-busy={isBusy}>
      {children}
      <div role="alert">
        {problem && (
          <Callout tone="error">
            <Sentence text={problem} /> {remedy}
          </Callout>
        )}
      </div>
      <div class="actions">
        <button class="primary">
          {isBusy && <Icon name="loading" />}
          {action}
        </button>
        <button type="button" class="secondary" onClick={onBack}>
          Back
        </button>
      </div>
    </form>
  );
}
