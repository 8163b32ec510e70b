//! Processes: starting them, their environment, their sandbox, and ending all that they start. Also the signals and the
//! terminal of Helve's own process.

mod clipped;
mod find;
mod git;
mod helper;
mod interrupts;
mod log;
mod network;
mod own_program;
pub mod platform;
mod program;
mod reaper;
mod report;
mod running;
mod sandbox;
mod screen;
#[cfg(unix)]
mod supervisor;
mod trace;
#[cfg_attr(unix, path = "tree/unix.rs")]
#[cfg_attr(windows, path = "tree/windows.rs")]
mod tree;
mod variables;

pub use clipped::Clipped;
pub use find::find_program;
pub use git::{QUIET_GIT, ask_git};
pub use helper::run_if_helper;
pub use interrupts::Interrupts;
pub use log::Log;
pub use network::PrivateNetwork;
pub use own_program::own_program;
pub use program::{ProcessGroup, Program};
pub use reaper::Reaper;
pub use report::{Ending, ProcessEnd};
pub use running::{Progress, RunOptions, Running};
pub use sandbox::{Access, Mechanism, Network, Sandbox};
pub use trace::{Author, Trace};
pub use variables::{
    MIN_SECRET_BYTES, TOKEN_STARTS, credential_variables, expand, is_secret, variable_unless_withheld,
};
