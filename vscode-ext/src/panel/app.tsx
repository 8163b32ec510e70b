// The panel's outline, and the state that the host sends it.

import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

import { INITIAL_STATE } from "../common/channel";
import type { ContextUse } from "../common/protocol.generated";
import { type Turn, applyChanges } from "../common/transcript";
import { useAgents } from "./agent-picker";
import { ApprovalCard } from "./approval-card";
import { BackgroundList } from "./background-list";
import { Banners } from "./banners";
import { Composer } from "./composer";
import { GoalPanel } from "./goal-panel";
import { Header, type Page } from "./header";
import { History } from "./history";
import { BusyContext, useHost, useSignals } from "./host";
import { Permissions } from "./permissions";
import { SetUp } from "./set-up";
import { Settings } from "./settings";
import { TodoList } from "./todo-list";
import { TranscriptView, announcementOf } from "./transcript-view";
import { Welcome } from "./welcome";

export function App(): VNode {
  const host = useHost();
  const [state, setState] = useState(INITIAL_STATE);
  const [page, setPage] = useState<Page>("chat");
  const [turns, setTurns] = useState<Turn[]>([]);
  // How often a command has asked for the settings page to invite a browser.
  const [invitations, setInvitations] = useState(0);
  // A size that the user has just set, for a measurement that was made with another.
  const [resized, setResized] = useState<{ of: ContextUse | null; size: number }>();
  const { activity, context: measured, goal, todos } = state.status;

  useSignals((signal) => {
    if (signal.type === "state") setState((state) => ({ ...state, ...signal.state }));
    else if (signal.type === "setUp" || signal.type === "permissions" || signal.type === "settings")
      setPage(signal.type);
    else if (signal.type === "focus" || signal.type === "selection") setPage("chat");
    else if (signal.type === "contextSize") setResized({ of: measured, size: signal.size });
    else if (signal.type === "transcript") setTurns((turns) => applyChanges(turns, signal.changes));
    else if (signal.type === "chat") {
      setState((state) => ({ ...state, chatId: signal.chatId }));
      setTurns(applyChanges([], signal.changes));
    }
    if (signal.type === "settings" && signal.invites) setInvitations((count) => count + 1);
  });
  useLayoutEffect(() => {
    const tellFocus = (): void => host.channel.post({ type: "focus", hasFocus: document.hasFocus() });
    for (const change of ["focus", "blur"]) addEventListener(change, tellFocus);
    tellFocus();
    host.channel.post({ type: "ready" });
  }, [host]);

  const agents = useAgents(state.agent, state.chatId);
  const { approvals, background, models } = state;
  const context =
    measured && resized?.of?.tokens === measured.tokens && resized.of.size === measured.size
      ? { ...measured, size: resized.size, isAssumed: false }
      : measured;
  const isEmpty = turns.length === 0;
  const shown = page === "chat" && isEmpty && models?.providers.length === 0 ? "setUp" : page;
  const own = approvals.filter((one) => one.sessionId);
  const outside = approvals.filter((one) => !one.sessionId);
  return (
    <div class="app" data-ready={state.chatId !== null}>
      <Header models={models} agent={agents.current} context={context ?? undefined} page={page} onPage={setPage} />
      <Banners state={state} lacksModel={shown !== "setUp" && models?.providers.length === 0} />
      <main>
        {shown === "history" && <History state={state} />}
        {shown === "permissions" && <Permissions />}
        {shown === "settings" && <Settings invitations={invitations} />}
        {shown === "setUp" && <SetUp models={models} isFirst={page === "chat"} onDone={() => setPage("chat")} />}
        {shown === "chat" && isEmpty && <Welcome models={models} />}
        {!isEmpty && (
          <BusyContext value={activity !== null}>
            <TranscriptView
              key={state.chatId}
              turns={turns}
              approvals={own}
              activity={activity}
              isHidden={shown !== "chat"}
            />
          </BusyContext>
        )}
        {outside[0] && (
          <div class="outside">
            <ApprovalCard key={outside[0].id} approval={outside[0]} behind={outside.length - 1} />
          </div>
        )}
      </main>
      {shown === "chat" && goal && <GoalPanel board={goal} />}
      {shown === "chat" && !goal && todos.length > 0 && <TodoList todos={todos} />}
      {background.length > 0 && <BackgroundList commands={background} />}
      <Composer state={state} agents={agents} question={own.find((one) => one.choices)} isHidden={shown !== "chat"} />
      <div class="for-readers" role="status">
        {approvals[0] ? `Waiting for you: ${approvals[0].title}` : announcementOf(turns.at(-1))}
      </div>
    </div>
  );
}
