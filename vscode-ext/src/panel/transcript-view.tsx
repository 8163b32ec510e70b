// The scrolling list of turns. It follows a reply only while the reader is at its end.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Approval } from "../common/channel";
import type { Activity } from "../common/protocol.generated";
import type { Turn } from "../common/transcript";
import { ApprovalCard } from "./approval-card";
import { useSignals } from "./host";
import { Icon } from "./parts";
import { PlanCard } from "./plan-card";
import { TurnView, Working, endingOf } from "./turn-view";

/** A long chat opens with its latest turns, and draws earlier ones as the reader scrolls up to them. */
const TURNS_AT_A_TIME = 12;
const NEAR_END_PX = 24;
const NEAR_START_PX = 600;

interface Props {
  turns: Turn[];
  approvals: Approval[];
  activity: Activity | null;
  isHidden: boolean;
}

export function TranscriptView({ turns, approvals, activity, isHidden }: Props): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const latestPage = Math.max(turns.length - TURNS_AT_A_TIME, 0);
  const [wantedStart, setStart] = useState(latestPage);
  const [isFollowing, setFollowing] = useState(true);
  const place = useRef({ isFollowing, top: 0, fromEnd: 0 });
  const start = Math.min(wantedStart, latestPage);

  const follow = (isOn: boolean): void => setFollowing((place.current.isFollowing = isOn));
  const keepAtEnd = (): void => {
    if (place.current.isFollowing) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  const jumpToEnd = (): void => {
    follow(true);
    setStart(latestPage);
    keepAtEnd();
  };
  const showEarlier = (): void => {
    if (!scroller.current) return;
    place.current.fromEnd = scroller.current.scrollHeight - scroller.current.scrollTop;
    setStart(Math.max(start - TURNS_AT_A_TIME, 0));
  };
  const onScroll = ({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void => {
    const movedUp = scrollTop < place.current.top;
    place.current.top = scrollTop;
    if (scrollHeight - scrollTop - clientHeight < (movedUp ? 1 : NEAR_END_PX)) follow(true);
    else if (movedUp) follow(false);
    if (movedUp && start > 0 && scrollTop < NEAR_START_PX) showEarlier();
  };

  useLayoutEffect(() => {
    const observer = new ResizeObserver(keepAtEnd);
    for (const element of [scroller.current, content.current]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const { fromEnd } = place.current;
    place.current.fromEnd = 0;
    if (fromEnd && scroller.current) scroller.current.scrollTop = scroller.current.scrollHeight - fromEnd;
  }, [start]);
  useSignals(({ type }) => type === "sent" && jumpToEnd());

  // What the reader opens must stay where it is, and not be pushed up by its own content.
  const onClick = ({ target }: MouseEvent): void => {
    if (target instanceof Element && target.closest('[aria-expanded="false"]')) follow(false);
  };
  const last = turns.at(-1);
  // A command from a button has no entry until it ends.
  const hasEnded = last !== undefined && endingOf(last) !== undefined;
  return (
    <div class="transcript" hidden={isHidden}>
      <div
        class="scroller"
        ref={scroller}
        role="log"
        aria-label="Chat"
        aria-live="off"
        tabIndex={0}
        onScroll={({ currentTarget }) => onScroll(currentTarget)}
        onClickCapture={onClick}
      >
        <div class="turns" ref={content}>
          {start > 0 && (
            <button class="link earlier" onClick={showEarlier}>
              Show earlier messages
            </button>
          )}
          {turns.slice(start).map((turn) => (
            <TurnView
              key={turn.key}
              turn={turn}
              isLast={turn === last}
              activity={turn === last && !hasEnded ? activity : null}
              isWaiting={turn === last && approvals.length > 0}
            />
          ))}
          {activity && hasEnded && approvals.length === 0 && <Working activity={activity} />}
          {approvals.map((approval) =>
            approval.plan === null ? (
              <ApprovalCard key={approval.id} approval={approval} />
            ) : (
              <PlanCard key={approval.id} id={approval.id} plan={approval.plan} />
            ),
          )}
        </div>
      </div>
      {!isFollowing && (activity !== null || start < latestPage) && (
        <button class="primary jump" onClick={jumpToEnd}>
          <Icon name="arrow-down" />
          {approvals.length > 0 ? "Waiting for you" : "Latest"}
        </button>
      )}
    </div>
  );
}

/** For a screen reader, which should not be read each token as it comes. */
export function announcementOf(turn?: Turn): string {
  if (!turn) return "";
  const ending = endingOf(turn);
  if (!ending) return "Working.";
  const replies = turn.entries.flatMap(({ parent, content }) => (!parent && content.type === "reply" ? content : []));
  return ((ending.outcome ?? replies.at(-1))?.text ?? "").slice(0, 1000);
}
