//! What a turn really did, taken from the gate's records and never from the model's word.

use helve_gate::WrittenFile;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub changed: Vec<ChangedFile>,
    /// Without those whose file a later call did change.
    pub failed: Vec<FailedChange>,
    /// How many commands the model ran. What they changed is not listed, and cannot be undone.
    pub commands: u32,
    /// Whether `checkCommand` passed the last time, if it was due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check_passed: Option<bool>,
}

/// The line counts are summed over the turn's writes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub kind: ChangeKind,
    pub added: usize,
    pub removed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Created,
    Changed,
    Deleted,
}

impl ChangeKind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Created => "Created",
            Self::Changed => "Changed",
            Self::Deleted => "Deleted",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailedChange {
    pub tool: String,
    /// Empty if the call was too broken to tell.
    pub path: String,
    pub reason: String,
}

impl Account {
    pub(crate) fn record_write(&mut self, written: &WrittenFile) {
        let kind = match (written.before, written.after) {
            (_, None) => ChangeKind::Deleted,
            (None, _) => ChangeKind::Created,
            _ => ChangeKind::Changed,
        };
        self.record_change(ChangedFile {
            path: written.path.to_string(),
            kind,
            added: written.added,
            removed: written.removed,
        });
    }

    /// Adds what a subagent, or a later attempt, did.
    pub fn absorb(&mut self, other: &Self) {
        other.changed.iter().for_each(|change| self.record_change(change.clone()));
        other.failed.iter().for_each(|failure| self.record_failure(&failure.tool, &failure.path, &failure.reason));
        self.commands += other.commands;
    }

    fn record_change(&mut self, change: ChangedFile) {
        self.failed.retain(|failure| failure.path != change.path);
        let Some(file) = self.changed.iter_mut().find(|file| file.path == change.path) else {
            return self.changed.push(change);
        };
        file.kind = match (file.kind, change.kind) {
            (ChangeKind::Created, ChangeKind::Deleted) => return self.changed.retain(|file| file.path != change.path),
            (ChangeKind::Created, _) => ChangeKind::Created,
            (_, ChangeKind::Deleted) => ChangeKind::Deleted,
            _ => ChangeKind::Changed,
        };
        file.added += change.added;
        file.removed += change.removed;
    }

    /// A call of `tool` has succeeded, which makes up for one that was too broken to name its file.
    pub(crate) fn record_success(&mut self, tool: &str) {
        self.failed.retain(|failure| !(failure.tool == tool && failure.path.is_empty()));
    }

    pub(crate) fn record_failure(&mut self, tool: &str, path: &str, reason: &str) {
        let reason = reason.lines().next().unwrap_or_default().to_owned();
        let failure = FailedChange { tool: tool.to_owned(), path: path.to_owned(), reason };
        if !self.failed.contains(&failure) {
            self.failed.push(failure);
        }
    }
}
