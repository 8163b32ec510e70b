//! The agent: a conversation in which a model calls tools until it can answer.
//!
//! A front end starts a [`Conversation`], sends it [`Command`]s and shows its [`Event`]s. It sees nothing else.

mod account;
mod approvals;
mod conversation;
mod environment;
mod event;
mod prompt;
mod seen;
mod state;
mod turn;

pub use account::{Account, ChangedFile, FailedChange};
pub use conversation::{Command, Conversation};
pub use environment::{Environment, Limits, TurnSetup};
pub use event::{Event, EventKind, Level, TurnEnd};
pub use prompt::tool_set;
