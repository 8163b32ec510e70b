// The scrolling list of turns. It follows a reply only while the reader is at its end.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Approval } from "../common/channel";
import type { Turn } from "../common/transcript";
import { ApprovalCard } from "./approval-card";
import { useSignals } from "./host";
import { Icon } from "./parts";
import { PlanCard } from "./plan-card";
import { TurnView } from "./turn-view";

/** A long chat opens with its latest turns, and draws earlier ones as the reader scrolls up to them. */
const TURNS_AT_A_TIME = 12;
const NEAR_END_PX = 24;
const NEAR_START_PX = 600;

interface Props {
  turns: Turn[];
  approvals: Approval[];
  isBusy: boolean;
  isHidden: boolean;
}

export function TranscriptView({ turns, approvals, isBusy, isHidden }: Props): VNode {
  const [scroller, content] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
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
  const lastSent = turns.findLast((turn) => turn.text !== null);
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
              isLast={turn === lastSent}
              isWaiting={turn === lastSent && approvals.length > 0}
            />
          ))}
          {approvals.map((approval) =>
            approval.plan === null ? (
              <ApprovalCard key={approval.job} approval={approval} />
            ) : (
              <PlanCard key={approval.job} job={approval.job} plan={approval.plan} />
            ),
          )}
        </div>
      </div>
      {!isFollowing && (isBusy || start < latestPage) && (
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
  if (!turn?.text) return "";
  return turn.ending ? turn.ending.message.slice(0, 1000) : "Working.";
}
