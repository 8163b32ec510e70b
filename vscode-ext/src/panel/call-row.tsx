import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { Call, EntryId, Status } from "../common/protocol.generated";
import { useHost } from "./host";
import { LongText } from "./long-text";
import { Size, StatusIcon } from "./parts";

const MAX_RESULT_CHARS = 100_000;
const LIVE_LINES = 8;
/** A longer summary is a sentence, and goes below the row. */
const MAX_INLINE_SUMMARY_CHARS = 24;
const NO_RESULT = "The call was stopped before it had a result.";
const OUTCOMES: Record<Status, { icon: string; word: string }> = {
  done: { icon: "check", word: "Done" },
  pending: { icon: "bell", word: "Pending" },
  failed: { icon: "error", word: "Failed" },
  refused: { icon: "circle-slash", word: "Refused" },
  cancelled: { icon: "circle-slash", word: "Cancelled" },
};

export function outcomeOf(status?: Status): { icon: string; word: string } {
  return status ? OUTCOMES[status] : { icon: "loading", word: "Running" };
}

interface Props {
  id: EntryId;
  call: Call;
  isWaiting: boolean;
}

export function CallRow({ id, call: { tool, verb, subject, output, end }, isWaiting }: Props): VNode {
  const host = useHost();
  const [isOpen, setOpen] = useState(false);
  const [result, setResult] = useState<string>();
  useEffect(() => {
    if (isOpen && end) host.call("resultOf", id).then((text) => setResult(text ?? NO_RESULT), host.report);
  }, [host, isOpen, end, id]);

  const { icon, word } = isWaiting && !end ? { icon: "bell", word: "Waiting for you" } : outcomeOf(end?.status);
  const summary = end?.summary.replace(/^exit status /, "exit ") ?? "";
  const isInline = summary.length <= MAX_INLINE_SUMMARY_CHARS;
  const live = plain(output)
    .trimEnd()
    .split("\n")
    .slice(isOpen ? 0 : -LIVE_LINES)
    .join("\n");
  return (
    <div class={`call ${end?.status ?? "running"}`}>
      <button
        class="row"
        aria-expanded={isOpen}
        title={`${tool} ${subject.slice(0, 1000)}`}
        onClick={() => setOpen(!isOpen)}
      >
        <StatusIcon icon={icon} word={word} />
        <span class="tool">{verb}</span>
        <span class="subject">{subject.slice(0, 300)}</span>
        {isInline && <span class="summary">{end?.size ? <Size {...end.size} /> : summary}</span>}
      </button>
      {end?.isAutoApproved && <div class="below">auto-approved</div>}
      {!isInline && !isOpen && <div class="below">{summary.slice(0, 600)}</div>}
      {live && (
        <pre class="output" tabIndex={0} aria-label="Output so far">
          {live}
        </pre>
      )}
      {isOpen && result !== undefined && (
        <div class="result">
          {/\s/.test(subject) && (
            <pre class="output" tabIndex={0}>
              {subject.slice(0, MAX_RESULT_CHARS)}
            </pre>
          )}
          <LongText text={result} limit={MAX_RESULT_CHARS}>
            {(shown) => (
              <pre class="output" tabIndex={0} role="region" aria-label={`What the model received from call ${id}`}>
                {shown}
              </pre>
            )}
          </LongText>
        </div>
      )}
    </div>
  );
}

/** Without colour codes, and with only the last state of a line that redraws itself. */
function plain(output: string): string {
  // eslint-disable-next-line no-control-regex
  const lines = output.replace(/\x1b\[[\d;?]*[A-Za-z]/g, "").split(/\r?\n/);
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}
