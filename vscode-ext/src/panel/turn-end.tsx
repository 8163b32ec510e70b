// How a turn ended, and Helve's own account of what it changed.

import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";

import type { ChangeKind, Ending, TurnEnd } from "../common/protocol.generated";
import { BusyContext, useHost } from "./host";
import { Callout, Confirm, Icon, PathLabel, Sentence, Size } from "./parts";

const ICONS: Record<ChangeKind, string> = { created: "new-file", changed: "file", deleted: "trash" };
const WAS_LIMIT: TurnEnd[] = ["stepLimit", "tokenBudget", "blocked"];

export function EndingNote({
  ending: { end, outcome, canRetry },
  isLast,
}: {
  ending: Ending;
  isLast: boolean;
}): VNode | null {
  const host = useHost();
  if (!outcome) return null;
  const retry = (label: string, style = "secondary"): VNode => (
    <button class={style} onClick={() => host.doAndFocusBox("command", { type: "retry" })}>
      {label}
    </button>
  );
  if (end === "interrupted") {
    return (
      <div class="working">
        <Icon name="debug-stop" />
        {outcome.text} {isLast && canRetry && retry("Go on", "link")}
      </div>
    );
  }
  return (
    <Callout tone={outcome.tone}>
      <Sentence text={outcome.text} />
      {isLast && canRetry && (
        <div class="actions">
          {end === "keyRefused" && (
            <button class="primary" onClick={() => host.do("askForKey")}>
              Set API key
            </button>
          )}
          {end === "contextLimit" && (
            <button class="primary" onClick={() => host.doAndFocusBox("command", { type: "compact" })}>
              Compact
            </button>
          )}
          {retry(WAS_LIMIT.includes(end) ? "Go on" : "Retry")}
          {end === "contextLimit" && (
            <button class="link" onClick={() => host.do("askForContextSize")}>
              Correct the window's size
            </button>
          )}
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

export function Changes({ ending: { changed, notes, kept, isUndone, keptFiles } }: { ending: Ending }): VNode {
  const host = useHost();
  const isBusy = useContext(BusyContext);
  const [isConfirming, setConfirming] = useState(false);
  const noteLines = notes.map(({ tone, text }) => (
    <p key={text} class={tone === "error" ? "removed" : "quiet"}>
      {text}
    </p>
  ));
  if (changed.length === 0) return <>{noteLines}</>;
  const files = `${changed.length} ${changed.length === 1 ? "file" : "files"}`;
  return (
    <div class="changes" role="group" aria-label="Changed files">
      <div class="heading">
        <strong>{files} changed</strong>
        {isUndone ? (
          <span class="quiet">{keptFiles.length > 0 ? `Undone, ${keptFiles.length} kept` : "Undone"}</span>
        ) : (
          kept && (
            <button
              class="link"
              disabled={isBusy}
              title={isBusy ? "Stop the agent first, or wait until it is done" : undefined}
              onClick={() => setConfirming(true)}
            >
              Undo
            </button>
          )
        )}
      </div>
      {isConfirming && kept && !isBusy && (
        <Confirm
          question={`Put ${files} back as before this message?`}
          action="Undo changes"
          onConfirm={() => host.doAndFocusBox("command", { type: "undo", number: kept.number })}
          onClose={() => setConfirming(false)}
        />
      )}
      {changed.map(({ path, kind, added, removed }) => (
        <button
          key={path}
          class={`row${isUndone && !keptFiles.includes(path) ? " undone" : ""}`}
          disabled={isUndone || !kept}
          title={`Open the diff of ${path}`}
          onClick={() => kept && host.do("openChange", kept.turn, path)}
        >
          <Icon name={ICONS[kind]} />
          <span class="for-readers">{kind}:</span>
          <PathLabel path={path} />
          {keptFiles.includes(path) && <span class="summary">kept</span>}
          {added + removed > 0 && (
            <span class="summary">
              <Size added={added} removed={removed} />
            </span>
          )}
        </button>
      ))}
      {noteLines}
    </div>
  );
}
