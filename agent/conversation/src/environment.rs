//! What a conversation needs from whoever hosts it.

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use helve_gate::{Allowed, Arguments, Gate, ToolSpec, arguments_of};
use helve_providers::{Effort, Model, Notify};

use crate::{Agent, Agents, Halt};

/// Asked at each message, so that a change of settings counts from the next one. An error is for the user to read.
pub trait Environment: Send + Sync {
    fn settings(&self, notify: Notify<'_>) -> Result<Settings, String>;

    /// What needs no approval now. It is asked before each call that may need one.
    fn allowed(&self) -> Allowed;

    /// Whether a person is there, also if the settings cannot be read.
    fn is_attended(&self) -> bool;

    /// Separate from the settings, because undoing needs no model.
    fn model<'a>(&'a self, wish: ModelWish<'a>, notify: Notify<'a>) -> BoxFuture<'a, Result<Arc<Model>, Halt>>;

    /// Every tool that Helve comes with, for showing the calls of a saved conversation.
    fn built_in_tools(&self) -> Vec<ToolSpec>;

    /// The conversation has changed the primary agent by itself, as when a plan is approved.
    fn choose_agent(&self, name: &str);

    /// Ends what tools have kept going for a chat that has been closed.
    fn end_chat<'a>(&'a self, chat: &'a str) -> BoxFuture<'a, ()>;
}

/// Which model an agent would like.
#[derive(Clone, Copy, Debug)]
pub enum ModelWish<'a> {
    Any,
    /// This one, unless the user has chosen another by a flag or a picker.
    UnlessChosen(&'a str),
    Exactly(&'a str),
}

/// Fixed for the length of a turn.
#[derive(Clone)]
pub struct Settings {
    pub gate: Gate,
    pub agents: Agents,
    /// The name of the primary agent.
    pub agent: String,
    /// Where package managers keep sources, which every agent may read.
    pub dependency_folders: Vec<PathBuf>,
    pub limits: Limits,
    pub allowed: Allowed,
    /// From a flag or a picker. It wins over an agent's own, which wins over `effort`.
    pub chosen_effort: Option<Effort>,
    pub effort: Option<Effort>,
    pub check: Check,
    /// Someone is there to answer. If not, whatever needs approval is refused.
    pub is_attended: bool,
}

impl Settings {
    /// The efforts that are set for `agent`, highest priority first.
    pub(crate) fn efforts<'a>(&'a self, agent: &'a Agent) -> impl Iterator<Item = &'a Effort> {
        [&self.chosen_effort, &agent.effort, &self.effort].into_iter().flatten()
    }

    pub(crate) fn is_ultra(&self) -> bool {
        self.agents.primary(&self.agent).is_ok_and(|agent| self.efforts(agent).next().is_some_and(Effort::is_ultra))
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.gate.policy().read_only.is_some()
            || self.agents.primary(&self.agent).is_ok_and(|agent| agent.permissions.read_only)
    }
}

/// A command that judges the files after the model has changed them.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// The user's own, or the project's if they have approved it.
    pub command: Option<String>,
    /// The project's, which replaces `command` once it is approved.
    pub unapproved: Option<String>,
}

impl Check {
    pub const TIME_LIMIT_SECONDS: u64 = 600;
    pub const NOT_APPROVED: &str = "The project's `checkCommand` is not run, as you have not approved it. You are asked \
        after an ordinary turn with edits, on a terminal or in the editor. Or put it in your own settings.";

    /// The arguments with which `run_command` runs a check.
    pub fn arguments(command: &str, seconds: u64) -> Arguments {
        arguments_of([("command", command.into()), ("timeout_seconds", seconds.into())])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A step is one reply, with the calls in it.
    pub max_steps: u32,
    /// New tokens in one turn, not counting what each request resends. 0 is no limit.
    pub token_budget: u64,
    /// Tokens of reasoning in one reply. 0 is no limit.
    pub reasoning_limit: u64,
    /// Whether room is made when the window is full. If not, the turn ends.
    pub auto_compact: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_steps: 50, token_budget: 200_000, reasoning_limit: 20_000, auto_compact: true }
    }
}
