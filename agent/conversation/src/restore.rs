//! Undo and rewind. A file that someone has changed since is never overwritten unasked.

mod commands;

use std::fmt;
use std::sync::Arc;

use helve_gate::{Approver, Decision, Detail, Gate, JobHandle, Proposal};
use helve_workspace::stored::StoredError;
use helve_workspace::{Restoration, TurnId, UndoStore};

pub(crate) use self::commands::{rewind, undo};
use crate::{History, Journal, Record};

const COMMANDS_NOTE: &str = "Undo does not restore what shell commands changed.";

/// What to do with a file that has changed since Helve wrote it.
#[derive(Clone)]
pub enum ChangedSince {
    /// With nobody to ask, it is left, and the undo counts as unfinished.
    Ask(Option<Arc<dyn Approver>>),
    Overwrite,
    Keep,
}

#[derive(Debug, Default)]
pub struct Restored {
    lines: Vec<String>,
    paths: Vec<String>,
    turn: Option<TurnId>,
    /// Something was left that the user has not chosen to leave. The turn can be undone again.
    pub is_unfinished: bool,
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lines.is_empty() {
            return write!(f, "There are no file changes to undo. {COMMANDS_NOTE}");
        }
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        f.write_str(COMMANDS_NOTE)
    }
}

/// Undoes the workspace's latest turn that changed files, whichever conversation or client made it.
pub async fn undo_last_turn(gate: &Gate, changed_since: ChangedSince) -> Result<Restored, StoredError> {
    undo_turn(gate, gate.undo().map(UndoStore::last_turn).transpose()?.flatten(), changed_since).await
}

async fn undo_turn(gate: &Gate, turn: Option<TurnId>, changed_since: ChangedSince) -> Result<Restored, StoredError> {
    Ok(Restored { turn: turn.clone(), ..restore(gate, turn.as_slice(), changed_since).await? })
}

impl Restored {
    /// Tells the conversation that made the changes, if it is saved and not open, so that its model is not misled.
    pub fn tell_conversation(&self, history: &History) {
        let has_turn =
            |record: &Record| matches!(record, Record::User { turn, .. } if Some(turn) == self.turn.as_ref());
        if !self.paths.is_empty()
            && let Some(made_it) = history
                .list()
                .unwrap_or_default()
                .iter()
                .find(|summary| history.read(&summary.id).is_ok_and(|saved| saved.records.iter().any(has_turn)))
        {
            let _ = Journal::reopen(history.clone(), &made_it.id)
                .and_then(|mut journal| self.records().try_for_each(|record| journal.append(record)));
        }
    }

    fn leave(&mut self, reason: String) {
        self.is_unfinished = true;
        self.lines.push(reason);
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        let paths = self.paths.join(", ");
        let note = (!paths.is_empty())
            .then(|| Record::Note { content: format!("[The user has undone the latest changes to {paths}.]").into() });
        note.into_iter().chain(self.undone_turn().cloned().map(|turn| Record::Undone { turn }))
    }

    fn undone_turn(&self) -> Option<&TurnId> {
        self.turn.as_ref().filter(|_| !self.is_unfinished && !self.paths.is_empty())
    }
}

async fn restore(gate: &Gate, turns: &[TurnId], changed_since: ChangedSince) -> Result<Restored, StoredError> {
    let Some(store) = gate.undo() else { return Ok(Restored::default()) };
    let plan = store.plan(gate.workspace(), turns)?;
    let mut restored = Restored {
        is_unfinished: !plan.problems.is_empty(),
        lines: [plan.problems, plan.notes].concat(),
        ..Restored::default()
    };
    // Every question comes before any write, so that a stop in the middle of them changes nothing.
    let mut accepted = Vec::new();
    for mut file in plan.files {
        let path = file.change.path.to_string();
        if let Some(reason) = gate.policy().read_only {
            restored.leave(format!("Left {path}: {reason}."));
            continue;
        }
        if let Err(unsaved) = gate.check_saved(&file.change.path).await {
            restored.leave(unsaved.to_string());
            continue;
        }
        match decide(&file, &changed_since).await {
            Decision::Accept => accepted.push(file),
            Decision::Amend(text) => match file.change.amended(&text) {
                Ok(change) => {
                    file.change = change;
                    accepted.push(file);
                }
                Err(error) => restored.leave(error.to_string()),
            },
            Decision::Unanswered => restored.leave(format!(
                "Left {path}, which has changed since. Add --force to restore it anyway, or --keep to go on without it."
            )),
            _ => restored.lines.push(format!("Kept {path}, which has changed since.")),
        }
    }
    for file in accepted {
        if let Err(error) = file.apply() {
            restored.leave(error.to_string());
            continue;
        }
        let verb = if file.change.after.is_some() { "Restored" } else { "Removed" };
        restored.lines.push(format!("{verb} {}", file.change.path));
        restored.paths.push(file.change.path.to_string());
    }
    restored.is_unfinished &= !matches!(changed_since, ChangedSince::Keep);
    if !restored.is_unfinished {
        store.forget(turns)?;
    }
    Ok(restored)
}

async fn decide(file: &Restoration, changed_since: &ChangedSince) -> Decision {
    match changed_since {
        _ if !file.would_lose_changes => Decision::Accept,
        ChangedSince::Overwrite => Decision::Accept,
        ChangedSince::Keep => Decision::Reject(String::new()),
        ChangedSince::Ask(None) => Decision::Unanswered,
        ChangedSince::Ask(Some(approver)) => {
            let proposal = Proposal {
                job: JobHandle::fresh(),
                caller: String::new(),
                title: format!("Restore {}", file.change.path),
                detail: Detail::of_change(&file.change, file.change.diff().unified),
                caution: Some(
                    "This file has changed since Helve wrote it, and restoring it loses those changes.".to_owned(),
                ),
            };
            approver.decide(Arc::new(proposal)).await
        }
    }
}
