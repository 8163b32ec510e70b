// One message of the user's, and all that came of it.

import type { VNode } from "preact";
import { memo } from "preact/compat";
import { useState } from "preact/hooks";

import type { CallPath } from "../common/channel";
import type { Mention } from "../common/protocol.generated";
import type { Item, Reply, Turn } from "../common/transcript";
import { CallRow } from "./call-row";
import { GoalPanel } from "./goal-panel";
import { useHost } from "./host";
import { LongText } from "./long-text";
import { Markdown } from "./markdown";
import { Callout, Confirm, CopyButton, Icon, IconButton, Sentence } from "./parts";
import { SubagentCard } from "./subagent-card";
import { Changes, EndingNote } from "./turn-end";

const MAX_MESSAGE_CHARS = 4000;
/** What Undo and Rewind send. Its result says all that there is to say. */
const FROM_BUTTON = /^\/(undo|rewind) \d+$/;
const MAX_REPLY_CHARS = 60_000;
const OUTERMOST: CallPath = [];

export const TurnView = memo(function TurnView({
  turn,
  isLast,
  isWaiting,
}: {
  turn: Turn;
  isLast: boolean;
  isWaiting: boolean;
}): VNode {
  const { text, items, ending, writing, goal } = turn;
  const last = items.at(-1);
  const showsProgress = last?.kind === "call" ? !last.end : last?.kind === "reply" && last.isOpen && !writing;
  return (
    <article class="turn">
      {text !== null && !FROM_BUTTON.test(text) && (
        <UserMessage text={text} mentions={turn.mentions} number={turn.kept?.number} />
      )}
      {items.map((item, index) => (
        <ItemView key={index} item={item} within={OUTERMOST} isWaiting={isWaiting && item === last} />
      ))}
      {goal && goal.standing !== "running" && <GoalPanel board={goal} />}
      {text !== null && !ending && !showsProgress && !isWaiting && (
        <div class="working">
          <Icon name="loading" spins />
          {writing ? `Preparing ${writing}…` : "Working…"}
        </div>
      )}
      {ending && <EndingNote turn={turn} ending={ending} isLast={isLast} />}
      {ending && turn.kept && <Changes turn={turn} kept={turn.kept} account={ending.account} />}
    </article>
  );
});

interface ItemProps {
  item: Item;
  within: CallPath;
  isWaiting: boolean;
}

const ItemView = memo(function ItemView({ item, within, isWaiting }: ItemProps): VNode {
  switch (item.kind) {
    case "reply":
      return <ReplyView reply={item} />;
    case "call":
      return item.subagent ? (
        <SubagentCard call={item} turn={item.subagent}>
          <SubagentTurn turn={item.subagent} within={[...within, item.number]} />
        </SubagentCard>
      ) : (
        <CallRow call={item} within={within} isWaiting={isWaiting} />
      );
    case "notice":
      return (
        <Callout tone={item.level}>
          <Sentence text={item.message} />
        </Callout>
      );
  }
});

function SubagentTurn({ turn: { text, mentions, items, ending }, within }: { turn: Turn; within: CallPath }): VNode {
  return (
    <>
      <UserMessage text={text ?? ""} mentions={mentions} label="Its task" />
      {items.map((item, index) => (
        <ItemView key={index} item={item} within={within} isWaiting={false} />
      ))}
      {ending && ending.end !== "answered" && (
        <Callout tone="warning">
          <Sentence text={ending.message} />
        </Callout>
      )}
    </>
  );
}

interface MessageProps {
  text: string;
  mentions: Mention[];
  number?: number;
  label?: string;
}

function UserMessage({ text, mentions, number, label = "Your message" }: MessageProps): VNode {
  const [host, [isConfirming, setConfirming]] = [useHost(), useState(false)];
  return (
    <div class="user" role="group" aria-label={label}>
      <LongText text={text} limit={MAX_MESSAGE_CHARS}>
        {(shown) => <div class="typed">{withCodeBlocks(shown)}</div>}
      </LongText>
      {mentions.length > 0 && (
        <ul class="chips">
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
      {isConfirming && (
        <Confirm
          question="Take the files and the chat back to just before this message?"
          action="Rewind"
          onConfirm={() =>
            void host
              .call("stop")
              .then(() => host.doAndReturn("send", { text: `/rewind ${number ?? ""}`, picked: [] }), host.report)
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

function ReplyView({ reply: { text, reasoning, isOpen } }: { reply: Reply }): VNode {
  const [showsReasoning, setShowsReasoning] = useState(false);
  const isThinking = isOpen && !text.trim();
  return (
    <>
      {reasoning.trim() && (
        <div class="reasoning">
          <button class="row" aria-expanded={showsReasoning} onClick={() => setShowsReasoning(!showsReasoning)}>
            <Icon name={isThinking ? "loading" : "lightbulb"} spins={isThinking} />
            {isThinking ? "Thinking…" : "Reasoning"}
            <Icon name={showsReasoning ? "chevron-down" : "chevron-right"} />
          </button>
          {showsReasoning && (
            <LongText text={reasoning.trim()} limit={MAX_REPLY_CHARS}>
              {(shown) => <p class="thoughts">{shown}</p>}
            </LongText>
          )}
        </div>
      )}
      {text.trim() && (
        <div class="reply" role="group" aria-label="Helve's reply">
          <LongText text={text} limit={MAX_REPLY_CHARS}>
            {(shown) => <Markdown text={shown} />}
          </LongText>
          {!isOpen && (
            <div class="hover-actions">
              <CopyButton text={text} label="Copy reply" />
            </div>
          )}
        </div>
      )}
    </>
  );
}
