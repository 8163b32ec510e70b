//! What Helve asks of a command's supervisor, and what it hears back.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// The argument that makes Helve's binary a supervisor.
#[cfg(unix)]
pub(crate) const SUPERVISE: &str = "--supervise";

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) time_limit: Option<Duration>,
    /// Changes to files are traced below these folders.
    pub(crate) traced: Vec<String>,
    /// The command has no use for a setuid program such as `sudo`. Unless Helve is root, tracing disables those.
    pub(crate) is_unprivileged: bool,
}

/// One line of JSON each.
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    Started {
        id: u32,
        is_traced: bool,
    },
    NotStarted(String),
    Touched(Touch),
    /// A file was closed after writing, or moved into place, in a folder where the command has done so.
    Saved {
        path: PathBuf,
        time: SystemTime,
        is_own: bool,
    },
    /// The command has made a call that could not be read.
    TraceLost,
    Ended(Ending),
}

/// The command is about to write, create, remove or rename a path.
#[derive(Serialize, Deserialize)]
pub(crate) struct Touch {
    pub(crate) path: PathBuf,
    pub(crate) time: SystemTime,
    /// A rename touches all that is below the path too.
    pub(crate) is_rename: bool,
    /// The file had changed since the command began.
    pub(crate) was_changed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub end: ProcessEnd,
    /// The names of the processes that it left running when it exited. They have been ended.
    pub leftovers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProcessEnd {
    Exited(i32),
    /// By this signal, which did not come from Helve.
    Killed(i32),
    TimedOut,
    Cancelled,
}

impl From<ProcessEnd> for Ending {
    fn from(end: ProcessEnd) -> Self {
        Self { end, leftovers: Vec::new() }
    }
}
