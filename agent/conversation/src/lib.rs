//! The agent: a conversation in which a model calls tools until it can answer.
//!
//! A front end starts a [`Conversation`], sends it [`Command`]s and shows its [`Event`]s. It sees nothing else.

mod account;
mod agents;
mod approvals;
mod board;
mod compact;
mod context;
mod conversation;
mod door;
mod environment;
mod event;
mod halt;
mod history;
pub mod mentions;
mod prompt;
mod replay;
mod restore;
mod role;
mod seen;
mod session;
mod slash;
mod state;
mod tally;
mod turn;
mod workflow;

pub use account::{Account, ChangeKind, ChangedFile, FailedChange};
pub use agents::{Agent, AgentDefinition, Agents, BUILD, Mode, Source};
pub use board::{Board, BoardRow, Report, Standing, TeamMessage};
pub use context::ContextUse;
pub use conversation::{Command, Conversation, UserMessage};
pub use environment::{Check, Environment, Limits, ModelWish, Settings};
pub use event::{Event, EventKind, Level, Mention, TurnEnd};
pub use halt::Halt;
pub use history::{History, HistoryError, Journal, Record, Saved, Summary};
pub use prompt::tool_set;
pub use restore::{ChangedSince, Restored, undo_last_turn};
pub use slash::{SlashCommand, slash_commands};
pub use workflow::{Crew, Departure, GoalKind, Member, Order, Post, Stage, Supervisor, WORKFLOW_GROUP, Workflows};
