//! How a goal defines and steers each of its agents.

use std::sync::Arc;

use helve_gate::Gate;

use crate::Halt;

/// An agent's name, prompt and tools in a goal. It keeps the primary agent's model and limits.
#[derive(Clone)]
pub struct AgentSpec {
    pub name: String,
    pub prompt: &'static str,
    pub gate: Gate,
    pub supervisor: Arc<dyn Supervisor>,
}

pub trait Supervisor: Send + Sync {
    fn before_step(&self) -> Result<NextStep, Halt>;

    fn spend(&self, tokens: u64);

    /// The task and how it stands, for a model whose context has just been compacted.
    fn briefing(&self) -> String;
}

pub enum NextStep {
    /// With what the model should be told first.
    Take(Option<String>),
    /// The turn ends with no further request, and this is its answer.
    Finish(String),
}
