// One message of the user's, and all that came of it.

import type { VNode } from "preact";
import { memo } from "preact/compat";
import { useEffect, useState } from "preact/hooks";

import type { Activity, Ending, Entry, EntryId, Mention } from "../common/protocol.generated";
import type { Turn } from "../common/transcript";
import { CallRow } from "./call-row";
import { GoalPanel } from "./goal-panel";
import { useHost } from "./host";
import { LongText } from "./long-text";
import { Markdown } from "./markdown";
import { Callout, Confirm, CopyButton, Icon, IconButton, Sentence } from "./parts";
import { SubagentCard } from "./subagent-card";
import { Changes, EndingNote } from "./turn-end";

const MAX_MESSAGE_CHARS = 4000;
const MAX_REPLY_CHARS = 60_000;

interface TurnProps {
  turn: Turn;
  isLast: boolean;
  /** Set while the turn runs. */
  activity: Activity | null;
  isWaiting: boolean;
}

export const TurnView = memo(function TurnView({ turn: { entries }, isLast, activity, isWaiting }: TurnProps): VNode {
  const last = entries.findLast(({ parent }) => parent === null)?.content;
  const isStreaming = last?.type === "reply" && last.isStreaming && activity?.type !== "preparing";
  const showsProgress = isStreaming || (last?.type === "call" && !last.end);
  return (
    <article class="turn">
      <Entries all={entries} parent={null} isLast={isLast} isWaiting={isWaiting} />
      {activity && !showsProgress && !isWaiting && <Working activity={activity} />}
    </article>
  );
});

export function endingOf({ entries }: Turn): Ending | undefined {
  const content = entries.findLast(({ parent, content }) => parent === null && content.type === "ending")?.content;
  return content?.type === "ending" ? content : undefined;
}

function Retrying({ cause, until }: { cause: string; until: number }): VNode {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.ceil((until - now) / 1000);
  return (
    <Callout tone="warning">
      <Sentence text={`${cause}\n${seconds > 0 ? `Trying again in ${seconds} s.` : "Trying again…"}`} />
    </Callout>
  );
}

export function Working({ activity }: { activity: Activity }): VNode {
  if (activity.type === "retrying") return <Retrying cause={activity.cause} until={activity.until} />;
  return (
    <div class="working">
      <Icon name="loading" />
      {activity.type === "preparing" ? `Preparing ${activity.tool}…` : "Working…"}
    </div>
  );
}

interface EntriesProps {
  /** All of the turn's. Only those of `parent` are drawn. */
  all: Entry[];
  parent: EntryId | null;
  isLast?: boolean;
  isWaiting?: boolean;
}

function Entries({ all, parent, isLast = false, isWaiting = false }: EntriesProps): VNode {
  const own = all.filter((entry) => entry.parent === parent);
  const draw = (entry: Entry, index: number): VNode => {
    const { id, content } = entry;
    if (content.type === "call" && content.subagent)
      return (
        <SubagentCard key={id} call={content} subagent={content.subagent}>
          <Entries all={all} parent={id} />
        </SubagentCard>
      );
    const next = own[index + 1]?.content;
    if (content.type === "reasoning") {
      const hasReplied = next?.type === "reply" && next.text.trim() !== "";
      return <Reasoning key={id} text={content.text} isThinking={content.isStreaming && !hasReplied} />;
    }
    return <EntryView key={id} entry={entry} isInLastTurn={isLast} isWaiting={isWaiting && !next} />;
  };
  return <>{own.map(draw)}</>;
}

interface EntryProps {
  entry: Entry;
  isInLastTurn: boolean;
  isWaiting: boolean;
}

const EntryView = memo(function EntryView({
  entry: { id, parent, content },
  isInLastTurn,
  isWaiting,
}: EntryProps): VNode | null {
  switch (content.type) {
    case "message":
      return parent === null ? (
        <UserMessage
          text={content.text}
          mentions={content.mentions}
          images={content.images}
          number={content.kept?.number}
        />
      ) : (
        <UserMessage text={content.text} mentions={content.mentions} label="Its task" />
      );
    case "reply":
      return <Reply text={content.text} isStreaming={content.isStreaming} />;
    case "call":
      return <CallRow id={id} call={content} isWaiting={isWaiting} />;
    case "notice":
      return (
        <Callout tone={content.tone}>
          <Sentence text={content.text} />
        </Callout>
      );
    case "goal":
      return <GoalPanel board={content.board} />;
    case "ending":
      return (
        <>
          <EndingNote ending={content} isLast={isInLastTurn} />
          {parent === null && <Changes ending={content} />}
        </>
      );
    case "reasoning":
      return null;
  }
});

interface MessageProps {
  text: string;
  mentions: Mention[];
  images?: number;
  number?: number;
  label?: string;
}

function UserMessage({ text, mentions, images = 0, number, label = "Your message" }: MessageProps): VNode {
  const host = useHost();
  const [isConfirming, setConfirming] = useState(false);
  return (
    <div class="user" role="group" aria-label={label}>
      <LongText text={text} limit={MAX_MESSAGE_CHARS}>
        {(shown) => <div class="typed">{withCodeBlocks(shown)}</div>}
      </LongText>
      {mentions.length + images > 0 && (
        <ul class="chips">
          {images > 0 && (
            <li class="chip">
              <Icon name="file-media" />
              {images === 1 ? "1 image" : `${images} images`}
            </li>
          )}
          {mentions.map((mention) => (
            <MentionChip key={mention.path} mention={mention} />
          ))}
        </ul>
      )}
      {number !== undefined && (
        <div class="hover-actions">
          <IconButton icon="discard" label="Rewind to here" onClick={() => setConfirming(true)} />
        </div>
      )}
      {isConfirming && number !== undefined && (
        <Confirm
          question="Take the files and the chat back to just before this message?"
          action="Rewind"
          onConfirm={() =>
            void host
              .call("command", { type: "stop" })
              .then(() => host.doAndFocusBox("command", { type: "rewind", number }), host.report)
          }
          onClose={() => setConfirming(false)}
        />
      )}
    </div>
  );
}

/** What was typed is shown as it is. Only fenced code, such as an attached selection, is set apart. */
function withCodeBlocks(text: string): (string | VNode)[] {
  const parts = text.split(/\n?^((`{3,})[^`\n]*\n[^]*?\n\2)$\n?/m).filter((_, index) => index % 3 < 2);
  return parts.map((part, index) => (index % 2 ? <Markdown text={part} /> : part));
}

function MentionChip({ mention: { path, isAttached, summary } }: { mention: Mention }): VNode {
  const host = useHost();
  if (!isAttached)
    return (
      <li class="chip refused">
        <Icon name="warning" />
        <span>
          {path} was not attached: {summary}
        </span>
      </li>
    );
  return (
    <li>
      <button class="chip" title={`Attached ${path}: ${summary}`} onClick={() => host.do("openFile", path)}>
        <Icon name={path.endsWith("/") ? "folder" : "file"} />
        <span class="name">{path}</span>
        <span class="quiet">{summary}</span>
      </button>
    </li>
  );
}

function Reasoning({ text, isThinking }: { text: string; isThinking: boolean }): VNode | null {
  const [isOpen, setOpen] = useState(false);
  if (!text.trim()) return null;
  return (
    <div class="reasoning">
      <button class="row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name={isThinking ? "loading" : "lightbulb"} />
        {isThinking ? "Thinking…" : "Reasoning"}
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
      </button>
      {isOpen && (
        <LongText text={text.trim()} limit={MAX_REPLY_CHARS}>
          {(shown) => <p class="thoughts">{shown}</p>}
        </LongText>
      )}
    </div>
  );
}

function Reply({ text, isStreaming }: { text: string; isStreaming: boolean }): VNode | null {
  if (!text.trim()) return null;
  return (
    <div class="reply" role="group" aria-label="Helve's reply">
      <LongText text={text} limit={MAX_REPLY_CHARS}>
        {(shown) => <Markdown text={shown} />}
      </LongText>
      {!isStreaming && (
        <div class="hover-actions">
          <CopyButton text={text} label="Copy reply" />
        </div>
      )}
    </div>
  );
}
