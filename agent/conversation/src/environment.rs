//! What a conversation needs from whoever hosts it.

use std::sync::Arc;

use futures::future::BoxFuture;
use helve_gate::{Allowed, Gate};
use helve_providers::Model;

pub trait Environment: Send + Sync {
    /// Called at each message, so that a change of settings counts from the next one. An error is for the user to read.
    fn prepare_turn<'a>(&'a self, notify: &'a (dyn Fn(String) + Sync)) -> BoxFuture<'a, Result<TurnSetup, String>>;
}

/// Fixed for the length of a turn.
pub struct TurnSetup {
    pub gate: Gate,
    pub model: Arc<Model>,
    pub limits: Limits,
    pub allowed: Allowed,
    /// Someone is there to answer. If not, whatever needs approval is refused.
    pub is_attended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A step is one reply, with the calls in it.
    pub max_steps: u32,
    /// New tokens in one turn, not counting what each request resends. 0 is no limit.
    pub token_budget: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_steps: 50, token_budget: 200_000 }
    }
}
