//! Long work that ends only when it is verified or blocked: Tester, Developer and Ultra.
//!
//! Helve holds the state and decides what is verified, and a model's word is never enough. `state` has those rules, as
//! pure state machines. The rest runs agents, feeds the machines what the gate saw, and saves them after each change.

mod agent;
mod drive;
mod latest_checks;
mod publish;
mod role;
mod runners;
mod running;
mod scanner;
mod settings;
mod start;
mod state;
mod store;
mod tools;
mod view;

pub use crate::drive::run;
pub use crate::settings::GoalSettings;
pub use crate::tools::specs as tool_specs;
