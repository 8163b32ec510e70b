//! One agent of a goal: its tools, its prompt, and what Helve tells it between steps.

mod checks;
mod interceptor;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use helve_conversation::{AgentSpec, Halt, NextStep, Supervisor};
use helve_gate::{Gate, Registry};
use parking_lot::Mutex;

pub(crate) use self::checks::Checked;
use crate::role::GoalRole;
use crate::running::RunningGoal;
use crate::state::{COORDINATOR, EvidenceId};
use crate::view;

pub(crate) struct GoalAgent {
    pub(crate) running: Arc<RunningGoal>,
    pub(crate) role: GoalRole,
    pub(crate) notes: Mutex<Notes>,
}

/// What the gate has seen this agent do.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) latest_evidence: Option<EvidenceId>,
    /// The files, pages and addresses that it has been shown.
    pub(crate) inspected: BTreeSet<String>,
    /// Those that its present reply has asked for. It cannot have seen them yet.
    pub(crate) requested: BTreeSet<String>,
    /// While a check or a reproduction runs, the folder for its runners' results.
    pub(crate) check_folder: Option<PathBuf>,
    /// Why it has given up its component.
    pub(crate) gave_up: Option<String>,
}

impl Notes {
    fn show_requested(&mut self) {
        self.inspected.append(&mut self.requested);
    }
}

pub(crate) enum Failure {
    /// The agent's work is at fault, for this reason. The goal can go on.
    OfWork(String),
    /// The goal must end.
    OfGoal(Halt),
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        Self::OfGoal(halt)
    }
}

impl GoalAgent {
    pub(crate) fn new(running: &Arc<RunningGoal>, role: GoalRole) -> Arc<Self> {
        Arc::new(Self { running: Arc::clone(running), role, notes: Mutex::default() })
    }

    pub(crate) fn name(&self) -> &str {
        match &self.role {
            GoalRole::Tester => "tester",
            GoalRole::Developer => "developer",
            GoalRole::Coordinator => COORDINATOR,
            GoalRole::Worker(id) => id,
            GoalRole::Reviewer => "reviewer",
        }
    }

    pub(crate) fn spec(self: &Arc<Self>, tools: Registry) -> AgentSpec {
        let prompt = match self.role {
            GoalRole::Tester => include_str!("prompts/tester.md"),
            GoalRole::Developer => include_str!("prompts/developer.md"),
            GoalRole::Coordinator => include_str!("prompts/coordinator.md"),
            GoalRole::Worker(_) => include_str!("prompts/worker.md"),
            GoalRole::Reviewer => include_str!("prompts/reviewer.md"),
        };
        let role = self.role.clone();
        let gate = self.gate().limited_to(move |tool| role.has(tool), &format!("it is not for the {}", self.name()));
        let gate = gate.with_tools(tools);
        AgentSpec { name: self.name().to_owned(), prompt, gate, supervisor: Arc::clone(self) as _ }
    }

    fn gate(self: &Arc<Self>) -> Gate {
        self.running.runner.settings().gate.clone().with_interceptor(Arc::clone(self) as _)
    }
}

impl Supervisor for GoalAgent {
    fn before_step(&self) -> Result<NextStep, Halt> {
        if let Some(reason) = self.notes.lock().gave_up.clone() {
            return Ok(NextStep::Finish(reason));
        }
        self.running.take_step()?;
        self.notes.lock().show_requested();
        if self.running.read(|goal| goal.plan.unread(self.name()).next().is_none()) {
            return Ok(NextStep::Take(None));
        }
        let messages = self.running.change(|goal| goal.plan.deliver(self.name()));
        let lines = messages
            .iter()
            .map(|message| format!("[A message from {}, not from the user] {}", message.from, message.text));
        Ok(NextStep::Take(Some(lines.collect::<Vec<_>>().join("\n"))))
    }

    fn spend(&self, tokens: u64) {
        self.running.spend(tokens);
    }

    fn briefing(&self) -> String {
        self.running.read(|goal| view::briefing(goal, &self.role))
    }
}
