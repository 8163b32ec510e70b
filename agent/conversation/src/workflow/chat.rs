//! The user's conversation, while a workflow has it.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::request::GoalRequest;
use super::runner::{AgentRunner, WorkerResult, instruct};
use crate::intent::Intent;
use crate::shown_call::WORKER;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn::{Shared, supervision};
use crate::turn_io::TurnIo;
use crate::{AgentSpec, Environment, Halt, Record, Settings, UserMessage};

pub trait Workflows: Send + Sync {
    /// Returns Helve's own conclusion, once the work is verified.
    fn run<'a>(&'a self, asked: GoalRequest, chat: &'a mut GoalChat<'_>) -> BoxFuture<'a, Result<String, Halt>>;
}

pub struct GoalChat<'a> {
    runner: AgentRunner,
    state: &'a mut State,
    totals: &'a mut TurnTotals,
    /// Until it is recorded. `/retry` brings none.
    message: Option<UserMessage>,
}

impl<'a> GoalChat<'a> {
    pub(crate) fn new(
        environment: &Arc<dyn Environment>,
        mut settings: Settings,
        state: &'a mut State,
        io: &TurnIo,
        totals: &'a mut TurnTotals,
    ) -> Result<Self, Halt> {
        let agent = Arc::clone(settings.agents.primary(&settings.agent).map_err(Halt::failed)?);
        let policy = agent.widen(settings.gate.policy().clone());
        settings.gate = settings.gate.with_policy(agent.restrict(policy)).for_new_goal();
        if let Some(reason) = settings.gate.policy().read_only {
            return Err(Halt::failed(format!("A goal must run checks, and cannot: {reason}. Use the build agent.")));
        }
        let shared = Shared::new(environment, &mut settings, io);
        let runner = AgentRunner {
            shared,
            settings,
            agent,
            io: io.clone(),
            writer: state.writer(),
            status: Arc::default(),
            unsaved_board: Arc::clone(&state.unsaved_board),
            check_changes: Arc::default(),
        };
        Ok(Self { runner, state, totals, message: None })
    }

    pub(crate) async fn run(
        mut self,
        workflows: &dyn Workflows,
        asked: GoalRequest,
        message: UserMessage,
    ) -> Result<String, Halt> {
        if asked.kind.is_some() || !asked.request.is_empty() {
            self.message = Some(message);
        } else if let Some((turn, _)) = self.state.messages().last() {
            // A retry belongs to the last turn.
            self.runner.shared.id = turn.clone();
            self.totals.is_recorded = true;
        }
        let result = workflows.run(asked, &mut self).await;
        self.save_status();
        // If its message was never recorded, it belongs to no turn.
        self.state.unsaved_board = Arc::default();
        result.inspect(|conclusion| self.state.answer_without_model(conclusion))
    }

    pub fn runner(&self) -> AgentRunner {
        self.runner.clone()
    }

    /// Puts the user's message into the conversation, worded as `request` and with what it mentions.
    pub async fn open(&mut self, spec: &AgentSpec, request: String) -> Result<(), Halt> {
        self.runner.io.events.speak_as(&spec.name);
        let cx = self.runner.context_for(spec, false, self.state, self.totals).await?;
        supervision::open(cx, self.message.take(), &Intent::Reworded(request)).await
    }

    /// One turn in the user's conversation.
    pub async fn lead(&mut self, spec: &AgentSpec, instruction: String) -> Result<String, Halt> {
        self.save_status();
        instruct(self.runner.context_for(spec, false, self.state, self.totals).await?, instruction).await
    }

    /// Makes a worker's work part of this conversation.
    pub fn absorb(&mut self, WorkerResult { name, transcript, totals, outcome }: WorkerResult) {
        self.totals.tokens += totals.tokens;
        self.totals.absorb(&totals.account, transcript, self.state);
        self.state.record(Record::own_result(WORKER, &name, &outcome, &format!("{name}: {}", outcome.output.text)));
        self.save_status();
    }

    /// So that a reopened conversation knows its goal, how far that got, and what its checks changed.
    pub fn save_status(&mut self) {
        for changes in std::mem::take(&mut *self.runner.check_changes.lock()) {
            self.totals.add_command_changes(&changes, self.state);
        }
        if self.totals.is_recorded {
            self.state.save_board();
        }
    }
}
