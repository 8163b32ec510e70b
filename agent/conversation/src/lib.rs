//! The agent: a conversation in which a model calls tools until it can answer.
//!
//! A [`Conversation`] runs one [`Request`] at a time, and its [`Driver`] receives the [`Event`]s.

mod account;
mod agents;
mod approvals;
mod conversation;
mod dispatch;
mod driver;
mod environment;
mod event;
mod events;
mod examples;
mod goal_status;
mod halt;
mod history;
mod intent;
mod items;
mod memory;
pub mod mentions;
mod primary;
mod project_facts;
mod prompt;
mod reduction;
mod replay;
mod request;
mod restore;
mod role;
mod seen;
mod shown_call;
mod slash;
mod state;
mod subagent;
mod summary;
mod supervisor;
mod tool_set;
mod totals;
mod turn;
mod turn_io;
mod window;
mod workflow;

pub use account::{Account, ChangeKind, ChangedFile, FailedChange};
pub use agents::{Agent, AgentDefinition, Agents, BUILD, Mode, Source};
pub use conversation::Conversation;
pub use driver::Driver;
pub use environment::{Check, Environment, Limits, ModelWish, Settings};
pub use event::{ApprovalId, ChangeSize, Event, EventKind, Level, Mention};
pub use goal_status::{GoalStatus, Report, Standing, StatusRow, TeamMessage};
pub use halt::{Halt, TurnEnd};
pub use history::{History, HistoryError, Journal, Record, Saved, Summary};
pub use request::{Action, OnConflict, Request, Restore, Target, UserMessage};
pub use restore::{ChangedSince, Restored, undo_last_turn};
pub use slash::{SlashCommand, slash_commands};
pub use supervisor::{AgentSpec, NextStep, Supervisor, WORKFLOW_GROUP};
pub use tool_set::tool_set;
pub use window::ContextUse;
pub use workflow::{AgentRunner, GoalChat, GoalKind, GoalRequest, Worker, WorkerResult, Workflows};
