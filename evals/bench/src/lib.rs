//! Gives a model small tasks through the real `helve` binary, and judges the files and the answer that come of it.

mod aider;
mod attempt;
mod bugs;
mod case;
mod dice;
mod events;
mod helve;
mod judge;
mod options;
mod report;
mod run;
mod scratch;
mod settings;
mod task;
mod tasks;

pub use crate::judge::Failure;
pub use crate::options::Options;
pub use crate::report::Report;
pub use crate::run::run;
pub use crate::task::{Instance, Task, Wordings};
pub use crate::tasks::TASKS;
