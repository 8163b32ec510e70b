//! The agent: a conversation in which a model calls tools until it can answer.
//!
//! A [`Conversation`] runs one [`Request`] at a time, and its [`Driver`] receives the [`Event`]s.

mod account;
mod agents;
mod approvals;
mod compact;
mod context;
mod conversation;
mod dispatch;
mod driver;
mod environment;
mod event;
mod goal_status;
mod halt;
mod history;
pub mod mentions;
mod prompt;
mod replay;
mod request;
mod restore;
mod role;
mod seen;
mod slash;
mod state;
mod totals;
mod turn;
mod turn_io;
mod workflow;

pub use account::{Account, ChangeKind, ChangedFile, FailedChange};
pub use agents::{Agent, AgentDefinition, Agents, BUILD, Mode, Source};
pub use context::ContextUse;
pub use conversation::Conversation;
pub use driver::Driver;
pub use environment::{Check, Environment, Limits, ModelWish, Settings};
pub use event::{ApprovalId, ChangeSize, Event, EventKind, Level, Mention, TurnEnd};
pub use goal_status::{GoalStatus, Report, Standing, StatusRow, TeamMessage};
pub use halt::Halt;
pub use history::{History, HistoryError, Journal, Record, Saved, Summary};
pub use prompt::tool_set;
pub use request::{Action, OnConflict, Request, Restore, Target, UserMessage};
pub use restore::{ChangedSince, Restored, undo_last_turn};
pub use slash::{SlashCommand, slash_commands};
pub use workflow::{
    AgentRunner, AgentSpec, GoalChat, GoalKind, GoalRequest, Supervisor, WORKFLOW_GROUP, Worker, WorkerResult,
    Workflows,
};
