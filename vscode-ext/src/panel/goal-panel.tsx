// A goal's live tree, its team's messages, and at the end its report.

import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { GoalStatus, StatusRow, Report, Standing } from "../common/protocol.generated";
import { useHost } from "./host";
import { LongText } from "./long-text";
import { Markdown } from "./markdown";
import { Icon, StatusIcon } from "./parts";

const MAX_REPORT_CHARS = 60_000;
const MAX_INDENT = 5;
const MARKS: Record<Standing, { icon: string; word: string }> = {
  waiting: { icon: "circle-large", word: "Waiting" },
  running: { icon: "loading", word: "Running" },
  verified: { icon: "pass", word: "Verified" },
  failed: { icon: "error", word: "Failed" },
  interrupted: { icon: "debug-pause", word: "Interrupted" },
  uncovered: { icon: "circle-slash", word: "Not covered" },
};

export function GoalPanel({
  board: { title, standing, summary, rows, messages, report },
}: {
  board: GoalStatus;
}): VNode {
  const [isOpen, setOpen] = useState(true);
  return (
    <section class="goal" aria-label={`${title} goal`}>
      <button class={`row ${standing}`} aria-expanded={isOpen} title={summary} onClick={() => setOpen(!isOpen)}>
        <StatusIcon {...MARKS[standing]} />
        <strong>{title}</strong>
        <span class="path quiet">{summary}</span>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
      </button>
      {isOpen && (
        <div class="body" tabIndex={standing === "running" ? 0 : undefined}>
          <ul class="tree" aria-label="Progress">
            {rows.map((row) => (
              <Row key={row.name} row={row} />
            ))}
          </ul>
          {messages.length > 0 && (
            <ul class="messages" aria-label="Team messages">
              {messages.map(({ from, to, text }, index) => (
                <li key={index}>
                  <span class="quiet">
                    {from} → {to}:
                  </span>{" "}
                  {text}
                </li>
              ))}
            </ul>
          )}
          {report && <ReportView report={report} />}
        </div>
      )}
    </section>
  );
}

function Row({ row: { depth, name, standing, detail } }: { row: StatusRow }): VNode {
  return (
    <li class={standing} aria-level={depth + 1} title={detail} style={{ marginLeft: 16 * Math.min(depth, MAX_INDENT) }}>
      <StatusIcon {...MARKS[standing]} />
      <span class="name">{name}</span>
      <span class="path quiet">{detail}</span>
    </li>
  );
}

function ReportView({ report: { path, markdown } }: { report: Report }): VNode {
  const host = useHost();
  const [isShown, setShown] = useState(false);
  return (
    <>
      <div class="actions">
        <button class="link" aria-expanded={isShown} onClick={() => setShown(!isShown)}>
          {isShown ? "Hide report" : "Show report"}
        </button>
        {path && (
          <button class="link" title={path} onClick={() => host.do("openFile", path)}>
            Open its file
          </button>
        )}
      </div>
      {isShown && (
        <div role="region" aria-label="Report">
          <LongText text={markdown} limit={MAX_REPORT_CHARS}>
            {(shown) => <Markdown text={shown} />}
          </LongText>
        </div>
      )}
    </>
  );
}
