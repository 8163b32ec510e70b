//! What a conversation needs from whoever hosts it.

use std::sync::Arc;

use futures::future::BoxFuture;
use helve_gate::{Allowed, Gate};
use helve_providers::{Effort, Model, Notify};

/// Asked at each message, so that a change of settings counts from the next one. An error is for the user to read.
pub trait Environment: Send + Sync {
    fn settings(&self, notify: Notify<'_>) -> Result<Settings, String>;

    /// Apart from the settings, because undoing needs no model.
    fn model<'a>(&'a self, notify: Notify<'a>) -> BoxFuture<'a, Result<Arc<Model>, String>>;

    /// Remembers that the user has approved exactly this check for this workspace.
    fn trust_check(&self, command: &str) -> Result<(), String>;
}

/// Fixed for the length of a turn.
pub struct Settings {
    pub gate: Gate,
    pub limits: Limits,
    pub allowed: Allowed,
    pub effort: Option<Effort>,
    pub check: Option<Check>,
    /// Someone is there to answer. If not, whatever needs approval is refused.
    pub is_attended: bool,
}

/// A command that judges the files after the model has changed them.
#[derive(Clone, Debug)]
pub struct Check {
    pub command: String,
    /// It is the user's own, or they have approved it.
    pub is_trusted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A step is one reply, with the calls in it.
    pub max_steps: u32,
    /// New tokens in one turn, not counting what each request resends. 0 is no limit.
    pub token_budget: u64,
    /// Tokens of reasoning in one reply. 0 is no limit.
    pub reasoning_limit: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_steps: 50, token_budget: 200_000, reasoning_limit: 20_000 }
    }
}
