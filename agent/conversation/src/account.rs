//! What a turn really did, taken from the gate's records and never from the model's word.

use helve_gate::WrittenFile;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub changed: Vec<ChangedFile>,
    /// Without those that a later call made good.
    pub failed: Vec<FailedChange>,
    /// How many more files commands changed than are listed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub more_changed: u32,
    /// How many commands the model ran, other servers' tools and debugged programs included.
    pub commands: u32,
    /// Those of them whose changes are all known, and can be undone.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub watched_commands: u32,
    /// Whether `checkCommand` passed the last time, if it was due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check_passed: Option<bool>,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(number: &u32) -> bool {
    *number == 0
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FailedChange {
    pub tool: String,
    /// Empty if the call was too broken to tell.
    pub path: String,
    pub reason: String,
    /// The text of an edit, for telling a second try from another edit of the same file.
    #[serde(skip)]
    pub(crate) passage: String,
}

impl FailedChange {
    pub(crate) fn new(tool: &str, path: &str, reason: &str) -> Self {
        let reason = reason.lines().next().unwrap_or_default().to_owned();
        Self { tool: tool.to_owned(), path: path.to_owned(), reason, passage: String::new() }
    }

    /// `passage` is empty if the later change was not to a part of the file, or if that is not known.
    fn is_made_good_by(&self, path: &str, passage: &str) -> bool {
        let is_own_line =
            |line: &str| line.contains(char::is_alphanumeric) && self.passage.lines().any(|own| own.trim() == line);
        self.path == path
            && (passage.is_empty()
                || self.passage.is_empty()
                || passage.lines().map(str::trim).any(is_own_line)
                || strsim::sorensen_dice(passage, &self.passage) >= 0.5)
    }
}

impl Account {
    pub(crate) fn record_write(&mut self, written: &WrittenFile, passage: &str) {
        let kind = match (written.before, written.after) {
            (_, None) => ChangeKind::Deleted,
            (None, _) => ChangeKind::Created,
            _ => ChangeKind::Changed,
        };
        let path = written.path.to_string();
        self.record_change(ChangedFile { path, kind, added: written.added, removed: written.removed }, passage);
    }

    /// Adds what a subagent, or a later attempt, did.
    pub fn absorb(&mut self, other: &Self) {
        other.changed.iter().for_each(|change| self.record_change(change.clone(), ""));
        other.failed.iter().for_each(|failure| self.record_failure(failure.clone()));
        self.more_changed += other.more_changed;
        self.commands += other.commands;
        self.watched_commands += other.watched_commands;
    }

    fn record_change(&mut self, change: ChangedFile, passage: &str) {
        self.failed.retain(|failure| !failure.is_made_good_by(&change.path, passage));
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

    pub(crate) fn record_failure(&mut self, failure: FailedChange) {
        let is_same = |known: &FailedChange| {
            (&known.tool, &known.path, &known.reason) == (&failure.tool, &failure.path, &failure.reason)
        };
        if !self.failed.iter().any(is_same) {
            self.failed.push(failure);
        }
    }
}
