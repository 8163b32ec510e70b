//! The latest run of each check, so that none is run again while nothing has changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use helve_workspace::Digest;
use parking_lot::Mutex;

use crate::state::EvidenceId;

type Slot = Arc<tokio::sync::Mutex<Option<Run>>>;

/// It lasts for one run of a goal, since more than files may change between two.
#[derive(Default)]
pub(crate) struct LatestChecks {
    by_command: Mutex<HashMap<String, Slot>>,
    other_commands: AtomicU64,
}

#[derive(Clone, Copy)]
pub(crate) struct Run {
    evidence: EvidenceId,
    /// All of the workspace's, since a check may read any of them.
    files: Digest,
    other_commands: u64,
}

impl LatestChecks {
    /// Whoever runs the command holds the lock, so that others who want it wait for the result.
    pub(crate) fn of(&self, command: &str) -> Slot {
        Arc::clone(self.by_command.lock().entry(command.to_owned()).or_default())
    }

    pub(crate) fn note_other_command(&self) {
        self.other_commands.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn run(&self, evidence: EvidenceId, files: Digest) -> Run {
        Run { evidence, files, other_commands: self.other_commands.load(Ordering::Relaxed) }
    }

    /// Another command may have changed what is not among the files: a build, a package or a server.
    pub(crate) fn still_holding(&self, run: Run, files: Digest) -> Option<EvidenceId> {
        (run.files == files && run.other_commands == self.other_commands.load(Ordering::Relaxed))
            .then_some(run.evidence)
    }
}
