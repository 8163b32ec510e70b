import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

import type { CallPath } from "../common/channel";
import type { Status } from "../common/protocol.generated";
import type { Call } from "../common/transcript";
import { useHost } from "./host";
import { LongText } from "./long-text";
import { Icon, Size } from "./parts";

const MAX_RESULT_CHARS = 100_000;
const LIVE_LINES = 8;
/** A longer summary is a sentence, and goes below the row. */
const MAX_INLINE_SUMMARY_CHARS = 24;
/** In a narrow panel the argument needs the room more than the tool's full name does. */
const VERBS = new Map(
  Object.entries({
    read_file: "Read",
    list_files: "List",
    search: "Search",
    write_file: "Write",
    edit_file: "Edit",
    move_file: "Move",
    delete_file: "Delete",
    run_command: "Run",
    load_skill: "Skill",
    fetch_url: "Fetch",
    delegate: "Delegate",
    ask_user: "Ask",
    check: "Check",
    load_tools: "Load tools",
    trace_values: "Trace",
    start_debug_session: "Debug",
    restart_debug_session: "Restart",
    stop_debug_session: "Stop debugging",
    get_debugger_state: "Debugger state",
    add_breakpoint: "Breakpoint",
    remove_breakpoint: "Remove breakpoint",
    list_breakpoints: "Breakpoints",
    continue_execution: "Continue",
    step_over: "Step over",
    step_into: "Step into",
    step_out: "Step out",
    pause_execution: "Pause",
    get_stack_trace: "Stack",
    inspect_variables: "Variables",
    expand_variable: "Value",
    read_source: "Read",
    propose_code_fix: "Fix",
    screenshot_page: "Screenshot",
    test_tool: "Test tool",
    search_servers: "Find servers",
    add_server: "Add server",
    map_layers: "Map layers",
    record_check: "Record check",
    record_gap: "Record gap",
    record_bug: "Record bug",
    withdraw_bug: "Withdraw",
    record_fix: "Record fix",
    report_blocked: "Blocked",
    set_plan: "Plan",
    set_art_direction: "Art direction",
    resume_component: "Resume",
    send_message: "Message",
    answer_question: "Answer",
    submit_review: "Review",
  }),
);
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

export function describeCall({ tool, subject }: Call): string {
  return `${VERBS.get(tool) ?? tool} ${subject}`;
}

export function CallRow({
  call: { number, tool, subject, output, end },
  within,
  isWaiting,
}: {
  call: Call;
  within: CallPath;
  isWaiting: boolean;
}): VNode {
  const host = useHost();
  const [[isOpen, setOpen], [result, setResult]] = [useState(false), useState<string>()];
  useEffect(() => {
    if (isOpen && end) host.call("resultOf", [...within, number]).then(setResult, host.report);
  }, [host, isOpen, end, number]);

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
        <Icon name={icon} spins={icon === "loading"} />
        <span class="for-readers">{word}:</span>
        <span class="tool">{VERBS.get(tool) ?? tool}</span>
        <span class="subject">{subject.slice(0, 300)}</span>
        {isInline && (
          <span class="summary">
            <Size text={summary} />
          </span>
        )}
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
          {/[\s]/.test(subject) && (
            <pre class="output full-subject" tabIndex={0}>
              {subject.slice(0, MAX_RESULT_CHARS)}
            </pre>
          )}
          <LongText text={result} limit={MAX_RESULT_CHARS}>
            {(shown) => (
              <pre class="output" tabIndex={0} role="region" aria-label={`What the model received from call ${number}`}>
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
