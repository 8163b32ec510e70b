//! What a turn really did to files, taken from the gate's records and never from the model's word.

use helve_gate::WrittenFile;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Account {
    pub changed: Vec<ChangedFile>,
    pub failed: Vec<FailedChange>,
}

/// The line counts are summed over the turn's writes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub created: bool,
    pub added: usize,
    pub removed: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FailedChange {
    pub tool: String,
    /// Empty if the call was too broken to tell.
    pub path: String,
    pub reason: String,
}

impl Account {
    pub(crate) fn record_write(&mut self, written: &WrittenFile) {
        let (path, added, removed) = (written.path.to_string(), written.added, written.removed);
        match self.changed.iter_mut().find(|file| file.path == path) {
            Some(file) => (file.added, file.removed) = (file.added + added, file.removed + removed),
            None => self.changed.push(ChangedFile { path, created: written.before.is_none(), added, removed }),
        }
    }

    pub(crate) fn record_failure(&mut self, tool: &str, path: &str, reason: &str) {
        let reason = reason.lines().next().unwrap_or_default().to_owned();
        let failure = FailedChange { tool: tool.to_owned(), path: path.to_owned(), reason };
        if !self.failed.contains(&failure) {
            self.failed.push(failure);
        }
    }
}
