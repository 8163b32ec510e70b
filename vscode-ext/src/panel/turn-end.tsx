// How a turn ended, and Helve's own account of what it changed.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { Account, ChangeKind, TurnEnd } from "../common/protocol.generated";
import type { Ending, Turn } from "../common/transcript";
import { useHost } from "./host";
import { Callout, Confirm, Icon, PathLabel, Sentence, Size } from "./parts";

const ICONS: Record<ChangeKind, string> = { created: "new-file", changed: "file", deleted: "trash" };
const WAS_LIMIT: TurnEnd[] = ["stepLimit", "tokenBudget", "blocked"];

export function EndingNote({
  turn,
  ending: { end, message },
  isLast,
}: {
  turn: Turn;
  ending: Ending;
  isLast: boolean;
}): VNode | null {
  const host = useHost();
  if (end === "answered")
    return turn.hasModel ? null : (
      <Callout tone="info">
        <Sentence text={message} />
      </Callout>
    );
  const retry = (label: string, style = "secondary"): VNode => (
    <button class={style} onClick={() => host.doAndReturn("retry")}>
      {label}
    </button>
  );
  if (end === "interrupted") {
    return (
      <div class="working">
        <Icon name="debug-stop" />
        Stopped. {isLast && turn.kept && retry("Go on", "link")}
      </div>
    );
  }
  const isOwnCommand = !turn.hasModel && /^\/(undo|rewind|retry)\b/.test(turn.text ?? "");
  return (
    <Callout tone={end === "failed" || end === "keyRefused" ? "error" : "warning"}>
      <Sentence text={message} />
      {isLast && !isOwnCommand && (
        <div class="actions">
          {end === "keyRefused" && (
            <button class="primary" onClick={() => host.do("askForKey")}>
              Set API key
            </button>
          )}
          {end === "contextLimit" && (
            <button class="primary" onClick={() => host.doAndReturn("send", { text: "/compact", picked: [] })}>
              Compact
            </button>
          )}
          {retry(WAS_LIMIT.includes(end) ? "Go on" : "Retry")}
          {WAS_LIMIT.includes(end) && end !== "blocked" && (
            <button class="link" onClick={() => host.do("run", "openSettings")}>
              Open settings
            </button>
          )}
        </div>
      )}
    </Callout>
  );
}

export function Changes({
  turn: { changed, isUndone },
  kept,
  account,
}: {
  turn: Turn;
  kept: NonNullable<Turn["kept"]>;
  account: Account;
}): VNode | null {
  const [host, [isConfirming, setConfirming]] = [useHost(), useState(false)];
  if (changed.length === 0) {
    // The model may well claim otherwise.
    return account.failed.length > 0 && account.commands === 0 ? (
      <div class="working">
        <Icon name="info" />
        No files changed.
      </div>
    ) : null;
  }
  const files = `${changed.length} ${changed.length === 1 ? "file" : "files"}`;
  const undo = (): void => host.doAndReturn("send", { text: `/undo ${kept.number}`, picked: [] });
  return (
    <div class={`changes${isUndone ? " undone" : ""}`} role="group" aria-label="Changed files">
      <div class="heading">
        <strong>{files} changed</strong>
        {isUndone ? (
          <span class="quiet">Undone</span>
        ) : (
          <button class="link" onClick={() => setConfirming(true)}>
            Undo
          </button>
        )}
      </div>
      {isConfirming && (
        <Confirm
          question={`Put ${files} back as before this message?`}
          action="Undo changes"
          onConfirm={undo}
          onClose={() => setConfirming(false)}
        />
      )}
      {changed.map(({ path, kind, added, removed }) => (
        <button
          key={path}
          class="row"
          disabled={isUndone}
          title={`Open the diff of ${path}`}
          onClick={() => host.do("openChange", kept.turn, path)}
        >
          <Icon name={ICONS[kind]} />
          <span class="for-readers">{kind}:</span>
          <PathLabel path={path} />
          {added + removed > 0 && (
            <span class="summary">
              <Size text={`+${added} −${removed}`} />
            </span>
          )}
        </button>
      ))}
      {account.checkPassed === false && <p class="removed">The check still fails.</p>}
      {account.commands > 0 && <p class="quiet">What commands changed is not listed, and cannot be undone.</p>}
    </div>
  );
}
