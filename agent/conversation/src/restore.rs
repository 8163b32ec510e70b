//! Undo and rewind. A file that someone has changed since is never overwritten unasked.

mod commands;
mod questions;

use std::collections::HashSet;
use std::fmt;
use std::mem::take;
use std::path::PathBuf;

use helve_gate::{Decision, Gate, Period};
use helve_workspace::stored::StoredError;
use helve_workspace::{FileChange, Restoration, Risk, TextFile, TurnId, UndoStore};

pub(crate) use self::commands::{rewind, undo};
pub use self::questions::ChangedSince;
use self::questions::reason_to_keep;
use crate::{History, Journal, Record, Summary};

/// A command may have changed thousands of files, which the model need not all be told.
const MAX_NOTE_CHARS: usize = 2000;

#[derive(Debug, Default)]
pub struct Restored {
    lines: Vec<String>,
    paths: Vec<String>,
    /// The files that were not restored.
    kept: Vec<String>,
    /// `None` if there was none to undo.
    turn: Option<TurnId>,
    /// Something was left that the user has not chosen to leave. The turn can be undone again.
    pub is_unfinished: bool,
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lines.is_empty() {
            return f.write_str(match self.turn {
                Some(_) => "That turn's files are already as they were before it.",
                None => "There are no file changes to undo.",
            });
        }
        f.write_str(&self.lines.join("\n"))
    }
}

/// Undoes the workspace's latest turn that changed files, whichever conversation or client made it.
pub async fn undo_last_turn(gate: &Gate, changed_since: ChangedSince) -> Result<Restored, StoredError> {
    undo_turn(gate, last_turn(gate).await?, changed_since).await
}

async fn last_turn(gate: &Gate) -> Result<Option<TurnId>, StoredError> {
    gate.background_commands().record_changes(Period::Undoing).await;
    Ok(gate.undo().map(UndoStore::last_turn).transpose()?.flatten())
}

/// The saved conversation that `turn` belongs to.
fn maker_of(turn: &TurnId, history: &History) -> Option<Summary> {
    let has_turn = |record: &Record| matches!(record, Record::User { turn: own, .. } if own == turn);
    let mut all = history.list().unwrap_or_default().into_iter();
    all.find(|summary| history.read(&summary.id).is_ok_and(|saved| saved.records.iter().any(has_turn)))
}

/// A unified diff for each file that `turns` changed, from before them to now.
pub fn changes_of(gate: &Gate, turns: &[TurnId]) -> Result<Vec<String>, StoredError> {
    let Some(store) = gate.undo() else { return Ok(Vec::new()) };
    let mut files = store.plan(gate.workspace(), turns)?.files;
    files.sort_by_cached_key(|file| file.change.path.absolute());
    let diff_of = |FileChange { path, before: now, after: then, .. }| {
        if [&now, &then].into_iter().flatten().any(|bytes| TextFile::decode(bytes).is_none()) {
            return format!("--- {path}\n+++ {path}\n\\ A binary file\n");
        }
        FileChange::new(path, then, now).diff().unified
    };
    Ok(files.into_iter().map(|file| diff_of(file.change)).collect())
}

async fn undo_turn(gate: &Gate, turn: Option<TurnId>, changed_since: ChangedSince) -> Result<Restored, StoredError> {
    gate.background_commands().record_changes(Period::Undoing).await;
    let turn = turn.filter(|turn| gate.undo().is_some_and(|store| store.has(turn)));
    Ok(Restored { turn: turn.clone(), ..restore(gate, turn.as_slice(), changed_since).await? })
}

impl Restored {
    /// Tells the conversation that made the changes, if it is saved and not open, so that its model is not misled.
    pub fn tell_conversation(&self, history: &History) {
        if let Some(made_it) = self.turn.as_ref().and_then(|turn| maker_of(turn, history)) {
            let _ = Journal::reopen(history.clone(), &made_it.id)
                .and_then(|mut journal| self.records().try_for_each(|record| journal.append(record)));
        }
    }

    fn add(&mut self, done: &str, path: String) {
        self.lines.push(format!("{done} {path}"));
        self.paths.push(path);
    }

    fn leave(&mut self, reason: String) {
        self.is_unfinished = true;
        self.lines.push(reason);
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        let paths = helve_wording::clip(&self.paths.join(", "), MAX_NOTE_CHARS);
        let note = (!paths.is_empty())
            .then(|| Record::Note { content: format!("[The user has undone the latest changes to {paths}.]").into() });
        note.into_iter().chain(self.undone_turn().cloned().map(|turn| Record::Undone { turn, kept: self.kept.clone() }))
    }

    fn undone_turn(&self) -> Option<&TurnId> {
        self.turn.as_ref().filter(|_| !self.is_unfinished)
    }
}

async fn restore(gate: &Gate, turns: &[TurnId], changed_since: ChangedSince) -> Result<Restored, StoredError> {
    let Some(store) = gate.undo() else { return Ok(Restored::default()) };
    gate.background_commands().record_changes(Period::Undoing).await;
    let (folders, readable) =
        store.reopen(gate.workspace(), if gate.policy().read_only.is_some() { &[] } else { turns })?;
    let mut plan = store.plan(gate.workspace(), turns)?;
    let mut restored = Restored { lines: plan.notes.clone(), ..Restored::default() };
    for file in readable {
        restored.add("Restored the permissions of", file.to_string());
    }
    let extent = take(&mut plan.extent);
    let tried: HashSet<PathBuf> = plan.files.iter().map(|file| file.change.path.absolute()).collect();
    restore_files(gate, take(&mut plan.files), &changed_since, &mut restored).await;
    for folder in folders.iter().filter(|folder| folder.remove_if_new()) {
        restored.add("Removed", format!("{}/", folder.path));
    }
    // Where a file became a folder or the other way round, the old one can come back only once the new one has gone.
    if !plan.problems.is_empty() && !restored.paths.is_empty() {
        plan = store.plan(gate.workspace(), turns)?;
        plan.files.retain(|file| !tried.contains(&file.change.path.absolute()));
        restore_files(gate, plan.files, &changed_since, &mut restored).await;
    }
    for folder in folders {
        match folder.finish() {
            Ok(true) => restored.add("Restored", format!("{}/", folder.path)),
            Ok(false) => {}
            Err(error) => restored.leave(error.to_string()),
        }
    }
    for (path, problem) in plan.problems {
        restored.kept.extend(path);
        restored.leave(problem);
    }
    restored.is_unfinished &= !matches!(changed_since, ChangedSince::Keep);
    store.conclude(gate.workspace(), &extent, !restored.is_unfinished)?;
    Ok(restored)
}

async fn restore_files(gate: &Gate, files: Vec<Restoration>, changed_since: &ChangedSince, restored: &mut Restored) {
    // Every question comes before any write, so that a stop in the middle of them changes nothing.
    let mut accepted = Vec::new();
    restored.kept.extend(files.iter().map(|file| file.change.path.to_string()));
    let for_doubtful = changed_since.for_doubtful(&files).await;
    for mut file in files {
        let path = file.change.path.to_string();
        if let Some(reason) = gate.policy().read_only {
            restored.leave(format!("Left {path}: {reason}."));
            continue;
        }
        if let Err(unsaved) = gate.check_saved(&file.change.path).await {
            restored.leave(unsaved.to_string());
            continue;
        }
        let terms = if file.risk == Some(Risk::Doubtful) { &for_doubtful } else { changed_since };
        let reason = reason_to_keep(&file);
        match terms.decide(&file).await {
            Decision::Accept => accepted.push(file),
            Decision::Amend(text) => match file.change.amended(&text) {
                Ok(change) => {
                    file.change = change;
                    accepted.push(file);
                }
                Err(error) => restored.leave(error.to_string()),
            },
            Decision::Unanswered => restored.leave(format!(
                "Left {path}, which {reason}. Add --force to restore it anyway, or --keep to go on without it."
            )),
            _ => restored.lines.push(format!("Kept {path}, which {reason}.")),
        }
    }
    for file in accepted {
        let path = file.change.path.to_string();
        let verb = if file.change.after.is_some() { "Restored" } else { "Removed" };
        if let Err(error) = file.apply() {
            restored.leave(error.to_string());
            continue;
        }
        restored.add(verb, path);
    }
    let done: HashSet<&String> = restored.paths.iter().collect();
    restored.kept.retain(|path| !done.contains(path));
}
