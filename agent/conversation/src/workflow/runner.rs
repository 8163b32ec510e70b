//! What a workflow can do beside the user's conversation: run other agents, make calls of its own, and show things.

use std::sync::Arc;

use helve_gate::{Arguments, Caller, CommandChanges, Effect, Gate, Outcome, Question, ToolError};
use helve_providers::Model;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::history::Writer;
use crate::intent::Intent;
use crate::role::Role;
use crate::shown_call::{CHECK, ShownCall, WORKER};
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn::{Shared, Turn, TurnContext, opening};
use crate::turn_io::TurnIo;
use crate::{
    Agent, AgentSpec, Check, EventKind, GoalStatus, Halt, Journal, Level, Record, Settings, UserMessage, role,
};

#[derive(Clone)]
pub struct AgentRunner {
    pub(super) shared: Shared,
    pub(super) settings: Settings,
    /// The primary agent, whose model and limits all of the goal's agents have.
    pub(super) agent: Arc<Agent>,
    pub(super) io: TurnIo,
    pub(super) writer: Writer,
    pub(super) status: Arc<Mutex<Option<Arc<GoalStatus>>>>,
    pub(super) unsaved_board: Arc<Mutex<Option<Arc<GoalStatus>>>>,
    /// What checks have changed that is not yet in the turn's account.
    pub(super) check_changes: Arc<Mutex<Vec<CommandChanges>>>,
}

/// An agent with a conversation of its own, which is shown as a card.
pub struct Worker {
    /// What is done through it shows inside the card.
    pub runner: AgentRunner,
    spec: AgentSpec,
    card: Arc<ShownCall>,
    state: State,
    totals: TurnTotals,
}

/// What a finished worker adds to the user's conversation.
pub struct WorkerResult {
    pub(super) name: String,
    pub(super) transcript: Record,
    pub(super) totals: TurnTotals,
    pub(super) outcome: Outcome,
}

impl AgentRunner {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn stop(&self) -> &CancellationToken {
        &self.io.stop
    }

    /// A runner that can be stopped by itself.
    pub fn with_own_stop(&self) -> Self {
        Self { io: TurnIo { stop: self.io.stop.child_token(), ..self.io.clone() }, ..self.clone() }
    }

    pub async fn model(&self) -> Result<Arc<Model>, Halt> {
        role::primary_model(&self.agent, &*self.shared.environment, &self.io).await
    }

    pub fn show(&self, status: GoalStatus) {
        let status = Arc::new(status);
        if self.status.lock().replace(Arc::clone(&status)).as_ref() != Some(&status) {
            *self.unsaved_board.lock() = Some(Arc::clone(&status));
            self.io.events.unnested().emit(EventKind::Goal { board: status });
        }
    }

    pub fn tell(&self, level: Level, message: String) {
        self.io.events.emit(EventKind::Notice { level, message });
    }

    pub fn warn_once(&self, message: String) {
        self.io.events.warn_once(message);
    }

    /// For an effect of the workflow's own. The user sees `asker` as who asks.
    pub async fn permit(&self, asker: &str, effect: Effect<'_>, question: Question) -> Result<(), ToolError> {
        let caller = Caller { name: asker.to_owned(), ..self.caller() };
        self.settings.gate.permit(caller, effect, question, &self.io.stop).await.map(drop)
    }

    /// A call of Helve's own, under the user's permissions. It is shown as a check of `subject`.
    pub async fn check(&self, gate: &Gate, tool: &str, subject: &str, arguments: Arguments) -> Outcome {
        let shown = ShownCall::start(&self.io.events, CHECK, None, subject, &arguments);
        let caller = Caller { turn: Some(self.shared.id.clone()), ..self.caller() };
        let outcome = shown.run(gate, caller, tool, arguments, &self.io.stop).await;
        self.check_changes.lock().push(outcome.command_changes.clone());
        outcome
    }

    /// The user can switch the approval mode while a goal runs.
    fn caller(&self) -> Caller {
        Caller { allowed: self.shared.environment.allowed(), ..self.io.caller(&self.settings) }
    }

    pub fn start_worker(&self, spec: AgentSpec) -> Worker {
        let card = ShownCall::start(&self.io.events, WORKER, None, &spec.name, &Arguments::new());
        let io = self.io.below(card.number, &spec.name);
        let state = State::new(Journal::below(&self.writer, &spec.name), io.events.clone());
        Worker { runner: Self { io, ..self.clone() }, spec, card, state, totals: TurnTotals::default() }
    }

    pub(super) async fn context_for<'a>(
        &'a self,
        spec: &AgentSpec,
        is_worker: bool,
        state: &'a mut State,
        totals: &'a mut TurnTotals,
    ) -> Result<TurnContext<'a>, Halt> {
        // The workflow decides when checks run.
        let settings = Settings { gate: spec.gate.clone(), check: Check::default(), ..self.settings.clone() };
        let role = Role::in_goal(&self.agent, spec, is_worker, &settings, &*self.shared.environment, &self.io).await?;
        Ok(TurnContext::new(self.shared.clone(), settings, role, state, &self.io, totals))
    }
}

impl Worker {
    /// One turn. The first instruction is its task.
    pub async fn ask(&mut self, text: String) -> Result<String, Halt> {
        let is_first = !self.totals.is_recorded;
        if is_first {
            self.runner.io.events.emit(EventKind::Message { text: text.clone() });
        }
        let mut cx = self.runner.context_for(&self.spec, true, &mut self.state, &mut self.totals).await?;
        if !is_first {
            return instruct(cx, text).await;
        }
        opening::begin(&mut cx, UserMessage { text, ..UserMessage::default() }, &Intent::Task).await?;
        run(cx).await
    }

    /// `result` is what its card and the user's conversation say of its work.
    pub fn finish(mut self, result: &Result<helve_gate::Output, Halt>) -> WorkerResult {
        let ended = result.as_ref().map(|output| output.text.clone()).map_err(Halt::clone);
        self.totals.conclude(&ended, &mut self.state, &self.runner.io);
        let outcome = result.clone().map_err(Halt::into_tool_error).into();
        self.card.end(&outcome);
        let transcript = self.state.into_transcript(&self.spec.name);
        WorkerResult { name: self.spec.name, transcript, totals: self.totals, outcome }
    }
}

/// A turn that starts with Helve's own words, in a conversation that is under way.
pub(super) async fn instruct(mut cx: TurnContext<'_>, instruction: String) -> Result<String, Halt> {
    opening::take_over(&mut cx).await;
    cx.state.note(instruction);
    run(cx).await
}

async fn run(mut cx: TurnContext<'_>) -> Result<String, Halt> {
    let answer = Turn::new(&mut cx, None).run().await;
    cx.finish();
    answer
}
