//! The user's conversation, while a workflow has it.

use std::sync::Arc;

use helve_text_calls::render_result;

use super::{AgentRunner, AgentSpec, GoalRequest, WorkerResult};
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn::{self, Shared};
use crate::turn_io::TurnIo;
use crate::{Environment, EventKind, GoalStatus, Halt, Record, Settings, UserMessage};

pub struct GoalChat<'a> {
    runner: AgentRunner,
    state: &'a mut State,
    totals: &'a mut TurnTotals,
    /// Until it is recorded. `/retry` brings none.
    message: Option<UserMessage>,
    saved_status: Option<Arc<GoalStatus>>,
}

pub(crate) async fn run(
    asked: GoalRequest,
    environment: &Arc<dyn Environment>,
    mut settings: Settings,
    (state, totals): (&mut State, &mut TurnTotals),
    io: &TurnIo,
    message: UserMessage,
) -> Result<String, Halt> {
    let agent = Arc::clone(settings.agents.primary(&settings.agent).map_err(Halt::failed)?);
    let policy = agent.widen(settings.gate.policy().clone());
    settings.gate = settings.gate.with_policy(agent.restrict(policy)).for_new_goal();
    if let Some(reason) = settings.gate.policy().read_only {
        return Err(Halt::failed(format!("A goal must run checks, and cannot: {reason}. Use the build agent.")));
    }
    let message = (asked.kind.is_some() || !asked.request.is_empty()).then_some(message);
    let mut shared = Shared::new(environment, &mut settings, io);
    if let (None, Some((turn, _))) = (&message, state.messages().last()) {
        shared.id = turn.clone();
        totals.is_recorded = true;
    }
    let workflows = Arc::clone(&settings.workflows);
    let runner =
        AgentRunner { shared, settings, agent, io: io.clone(), writer: state.writer(), status: Arc::default() };
    let mut chat = GoalChat { runner, state, totals, message, saved_status: None };
    let result = workflows.run(asked, &mut chat).await;
    chat.save_status();
    result.inspect(|conclusion| chat.say(conclusion))
}

impl GoalChat<'_> {
    pub fn runner(&self) -> AgentRunner {
        self.runner.clone()
    }

    /// Puts the user's message into the conversation, worded as `request` and with what it mentions.
    pub async fn open(&mut self, spec: &AgentSpec, request: String) -> Result<(), Halt> {
        self.runner.io.events.speak_as(&spec.name);
        let turn = self.runner.turn(spec, false, self.state, self.totals).await?;
        turn.open(self.message.take(), &turn::Intent::Reworded(request)).await
    }

    /// One turn in the user's conversation.
    pub async fn lead(&mut self, spec: &AgentSpec, instruction: String) -> Result<String, Halt> {
        self.save_status();
        self.runner.turn(spec, false, self.state, self.totals).await?.go_on(instruction).await
    }

    /// Makes a worker's work part of this conversation.
    pub fn absorb(&mut self, WorkerResult { name, transcript, totals, outcome }: WorkerResult) {
        self.totals.tokens += totals.tokens;
        self.totals.account.absorb(&totals.account);
        let changed = self.totals.account.changed.iter();
        for file in changed.filter(|file| totals.account.changed.iter().any(|own| own.path == file.path)) {
            self.state.record(Record::Changed(file.clone()));
        }
        self.state.record(transcript);
        self.state.record(Record::Result {
            tool: super::runner::WORKER.to_owned(),
            content: render_result(&format!("{name}: {}", outcome.output.text)),
            subject: name,
            status: outcome.status,
            summary: outcome.output.summary,
            is_auto_approved: false,
            images: Vec::new(),
        });
        self.save_status();
    }

    /// So that a reopened conversation shows it, and knows which goal it had.
    pub fn save_status(&mut self) {
        let latest = self.runner.status.lock().clone();
        if let Some(status) =
            latest.filter(|status| self.totals.is_recorded && self.saved_status.as_ref() != Some(status))
        {
            self.saved_status = Some(Arc::clone(&status));
            self.state.record(Record::Board(status));
        }
    }

    fn say(&mut self, text: &str) {
        let (content, reasoning) = (text.to_owned(), String::new());
        self.state.record(Record::Reply { content, text: text.to_owned(), reasoning, calls: 0, stopped: false });
        self.runner.io.events.emit(EventKind::Text { text: text.to_owned() });
        self.runner.io.events.emit(EventKind::ReplyEnded { text: text.to_owned(), is_final: true });
    }
}
