//! How a goal runs the loop from outside.

mod chat;
mod request;
mod runner;

pub use self::chat::{GoalChat, Workflows};
pub use self::request::{GoalKind, GoalRequest};
pub use self::runner::{AgentRunner, Worker, WorkerResult};
