//! What a turn really did, taken from the gate's records and never from the model's word.

use helve_gate::WrittenFile;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub changed: Vec<ChangedFile>,
    pub failed: Vec<FailedChange>,
    /// How many commands the model ran. What they changed is not listed, and cannot be undone.
    pub commands: u32,
    /// Whether `checkCommand` passed the last time, if it ran.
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailedChange {
    pub tool: String,
    /// Empty if the call was too broken to tell.
    pub path: String,
    pub reason: String,
}

impl Account {
    pub(crate) fn record_write(&mut self, written: &WrittenFile) {
        let (path, added, removed) = (written.path.to_string(), written.added, written.removed);
        let earlier = self.changed.iter().position(|file| file.path == path);
        let is_new = earlier.map_or(written.before.is_none(), |index| self.changed[index].kind == ChangeKind::Created);
        let kind = match (is_new, written.after) {
            (true, None) => return self.changed.retain(|file| file.path != path),
            (true, Some(_)) => ChangeKind::Created,
            (false, Some(_)) => ChangeKind::Changed,
            (false, None) => ChangeKind::Deleted,
        };
        match earlier.map(|index| &mut self.changed[index]) {
            Some(file) => (file.kind, file.added, file.removed) = (kind, file.added + added, file.removed + removed),
            None => self.changed.push(ChangedFile { path, kind, added, removed }),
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
