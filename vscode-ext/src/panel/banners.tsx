// Problems that last, each with a button that helps.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { HostState } from "../common/channel";
import { useHost, useSignals } from "./host";
import { Callout, Sentence } from "./parts";

interface Banner {
  tone: "info" | "warning" | "error";
  text: string;
  action: string;
  act: () => void;
}

export function Banners({ state, lacksModel }: { state: HostState; lacksModel: boolean }): VNode {
  const host = useHost();
  const [failure, setFailure] = useState<string>();
  useSignals((signal) => {
    if (signal.type === "failure") setFailure(signal.message);
    if (signal.type === "sent") setFailure(undefined);
  });

  const { access, outage, settingsProblem, models } = state;
  const banners: Banner[] = [];
  const add = (tone: Banner["tone"], text: string, action: string, act: () => void): void =>
    void banners.push({ tone, text, action, act });
  // With a model named, a service that lists none may still answer.
  const failing = models?.current ? undefined : models?.providers.find(({ problem }) => problem);
  if (outage) add("error", outage, "Restart", () => host.do("run", "restart"));
  else if (settingsProblem) add("error", settingsProblem, "Open settings", () => host.do("run", "openSettings"));
  else if (failing?.needsKey)
    add("warning", `${failing.name} needs an API key.`, "Set API key", () => host.do("askForKey"));
  else if (failing?.problem) add("warning", failing.problem, "Retry", () => host.do("refreshModels"));
  else if (lacksModel) add("warning", "No model is set up.", "Set one up", () => host.emit({ type: "setUp" }));
  else if (models?.providers[0] && !models.current) {
    add("warning", `${models.providers[0].name} has no chat model. Load or pull one there.`, "Look again", () =>
      host.do("refreshModels"),
    );
  }
  if (access === "untrusted") {
    add("info", "This workspace is not trusted, so Helve writes and runs nothing.", "Manage trust", () =>
      host.do("run", "manageTrust"),
    );
  } else if (access === "noFolder") {
    add("info", "No folder is open, so Helve sees no files and this chat is not saved.", "Open a folder", () =>
      host.do("run", "openFolder"),
    );
  }
  if (failure && !outage) add("error", failure, "Dismiss", () => setFailure(undefined));

  return (
    <section class="banners" aria-label="Notices" aria-live="polite">
      {host.parts.Banners && <host.parts.Banners />}
      {banners.map(({ tone, text, action, act }) => (
        <Callout key={action} tone={tone}>
          <Sentence text={text} />{" "}
          <button class="link" onClick={act}>
            {action}
          </button>
        </Callout>
      ))}
    </section>
  );
}
