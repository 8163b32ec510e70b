// The panel's outline, and the state that the host sends it.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { INITIAL_STATE } from "../common/channel";
import type { ContextUse } from "../common/protocol.generated";
import { EMPTY_TRANSCRIPT, fold } from "../common/transcript";
import { ApprovalCard } from "./approval-card";
import { Banners } from "./banners";
import { Composer } from "./composer";
import { GoalPanel } from "./goal-panel";
import { Header, type Page } from "./header";
import { History } from "./history";
import { useHost, useSignals } from "./host";
import { SetUp } from "./set-up";
import { TranscriptView, announcementOf } from "./transcript-view";
import { Welcome } from "./welcome";

export function App(): VNode {
  const host = useHost();
  const [state, setState] = useState(INITIAL_STATE);
  const [page, setPage] = useState<Page>("chat");
  const [transcript, setTranscript] = useState(EMPTY_TRANSCRIPT);
  // A size that the user has just set, for a measurement that was made with an assumed one.
  const [resized, setResized] = useState<{ of?: ContextUse; size: number }>();
  const latest = useRef(transcript);
  const measured = transcript.turns.findLast((turn) => turn.context)?.context;

  useSignals((signal) => {
    if (signal.type === "state") setState((state) => ({ ...state, ...signal.state }));
    else if (signal.type === "setUp") setPage("setUp");
    else if (signal.type === "focus" || signal.type === "selection") setPage("chat");
    else if (signal.type === "contextSize") setResized({ of: measured, size: signal.size });
    else if (signal.type === "events") {
      const earlier = signal.isWhole ? EMPTY_TRANSCRIPT : latest.current;
      const rewound = signal.events.find((event) => event.type === "rewound");
      const { text, mentions = [] } =
        (rewound && earlier.turns.find((turn) => turn.kept?.number === rewound.number)) ?? {};
      if (text) host.emit({ type: "draft", message: { text, picked: mentions.map(({ path }) => path) } });
      setTranscript((latest.current = fold(earlier, signal.events)));
    }
  });
  useLayoutEffect(() => {
    const tellFocus = (): void => host.channel.post({ type: "focus", hasFocus: document.hasFocus() });
    for (const change of ["focus", "blur"]) addEventListener(change, tellFocus);
    tellFocus();
    host.channel.post({ type: "ready" });
  }, [host]);

  const { approvals, models } = state;
  const context =
    measured && resized?.of === measured ? { ...measured, size: resized.size, isAssumed: false } : measured;
  const goal = transcript.turns.findLast((turn) => turn.text !== null)?.goal;
  const isEmpty = transcript.turns.length === 0;
  const shown = page === "chat" && isEmpty && models?.providers.length === 0 ? "setUp" : page;
  const [own, outside] = [approvals.filter((one) => one.sessionId), approvals.filter((one) => !one.sessionId)];
  return (
    <div class="app" data-ready={state.chatId !== null}>
      <Header models={models} context={context} page={page} onPage={setPage} />
      <Banners state={state} lacksModel={shown !== "setUp" && models?.providers.length === 0} />
      <main>
        {shown === "history" && <History state={state} onClose={() => setPage("chat")} />}
        {shown === "setUp" && <SetUp models={models} isFirst={page === "chat"} onDone={() => setPage("chat")} />}
        {shown === "chat" && isEmpty && <Welcome models={models} />}
        {!isEmpty && (
          <TranscriptView
            key={state.chatId}
            turns={transcript.turns}
            approvals={own}
            isBusy={state.isBusy}
            isHidden={shown !== "chat"}
          />
        )}
        {outside[0] && (
          <div class="outside">
            <ApprovalCard key={outside[0].job} approval={outside[0]} behind={outside.length - 1} />
          </div>
        )}
      </main>
      {shown === "chat" && goal?.standing === "running" && <GoalPanel board={goal} />}
      <Composer
        state={state}
        question={own.find((one) => one.choices)}
        tokens={transcript.tokens}
        isHidden={shown !== "chat"}
      />
      <div class="for-readers" role="status">
        {approvals[0] ? `Waiting for you: ${approvals[0].title}` : announcementOf(transcript.turns.at(-1))}
      </div>
    </div>
  );
}
