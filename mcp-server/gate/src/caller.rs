//! Who makes a call, and on what terms.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use helve_workspace::Digest;

use crate::{Approver, Arguments, Outcome, ToolSpec};

/// For each absolute path, the version of the file that the caller has seen all of.
pub type KnownFiles = HashMap<PathBuf, Digest>;

/// The effects that the user has approved in advance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    pub writes: bool,
    pub commands: bool,
}

/// The time limits of a caller that cannot wait for long.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// When an undecided call answers "pending".
    pub reply_within: Duration,
    /// When an undecided proposal is withdrawn.
    pub expire_after: Duration,
}

impl Default for Patience {
    /// The least patient MCP clients give up after 60 seconds.
    fn default() -> Self {
        Self { reply_within: Duration::from_secs(45), expire_after: Duration::from_mins(30) }
    }
}

/// Told of a caller's calls as they happen.
pub trait Observer: Send + Sync {
    fn finished(&self, tool: &ToolSpec, arguments: &Arguments, outcome: &Outcome);
}

#[derive(Clone, Default)]
pub struct Caller {
    /// Shown with its proposals.
    pub name: String,
    pub allowed: Allowed,
    /// With none, whatever needs approval is refused.
    pub approver: Option<Arc<dyn Approver>>,
    /// Ends such a refusal: how the user can arrange to be asked.
    pub how_to_be_asked: &'static str,
    /// If set, a file can be replaced whole only in the version listed here.
    pub known_files: Option<Arc<KnownFiles>>,
    /// With none, a call waits for as long as it takes.
    pub patience: Option<Patience>,
    pub observer: Option<Arc<dyn Observer>>,
}
