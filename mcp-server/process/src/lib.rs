//! Child processes: starting them, their environment, their sandbox, and ending all that they start.

mod clipped;
mod find;
pub mod platform;
mod program;
mod reaper;
mod sandbox;
mod variables;

pub use clipped::Clipped;
pub use find::find_program;
pub use program::{ProcessEnd, ProcessGroup, Program, RunOptions};
pub use reaper::Reaper;
pub use sandbox::{Access, Mechanism, Sandbox};
pub use variables::{credential_variables, expand, variable_unless_withheld};
