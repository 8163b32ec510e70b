//! Undo and rewind. A file that someone has changed since is never overwritten unasked.

use std::fmt;
use std::sync::Arc;

use helve_gate::{Approver, Decision, Detail, Gate, JobHandle, Proposal};
use helve_workspace::{Restoration, TurnId, UndoError, UndoStore};

use crate::halt::Halt;
use crate::session::Door;
use crate::state::State;
use crate::{EventKind, History, Journal, Record, Settings};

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
            writeln!(f, "There are no file changes to undo.")?;
        }
        self.lines.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        write!(f, "What commands did is not covered.")
    }
}

/// Undoes the workspace's latest turn that changed files, whichever conversation or client made it.
pub async fn undo_last_turn(gate: &Gate, changed_since: ChangedSince) -> Result<Restored, UndoError> {
    undo_turn(gate, gate.undo().map(UndoStore::last_turn).transpose()?.flatten(), changed_since).await
}

async fn undo_turn(gate: &Gate, turn: Option<TurnId>, changed_since: ChangedSince) -> Result<Restored, UndoError> {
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
                .find(|summary| history.read(&summary.id).is_ok_and(|records| records.iter().any(has_turn)))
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
            .then(|| Record::Note { content: format!("[The user has undone the latest changes to {paths}.]") });
        note.into_iter().chain(self.undone_turn().cloned().map(|turn| Record::Undone { turn }))
    }

    fn undone_turn(&self) -> Option<&TurnId> {
        self.turn.as_ref().filter(|_| !self.is_unfinished && !self.paths.is_empty())
    }
}

async fn restore(gate: &Gate, turns: &[TurnId], changed_since: ChangedSince) -> Result<Restored, UndoError> {
    let Some(store) = gate.undo() else { return Ok(Restored::default()) };
    let plan = store.plan(gate.workspace(), turns)?;
    let mut restored =
        Restored { is_unfinished: !plan.problems.is_empty(), lines: plan.problems, ..Restored::default() };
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

/// Takes `--force` or `--keep` off the end of a command's words.
fn split_choice<'a>(words: &'a str, settings: &Settings, door: &Door) -> (&'a str, ChangedSince) {
    match (words.strip_suffix("--force"), words.strip_suffix("--keep")) {
        (Some(rest), _) => (rest.trim(), ChangedSince::Overwrite),
        (_, Some(rest)) => (rest.trim(), ChangedSince::Keep),
        _ => (words, ChangedSince::Ask(door.approver(settings))),
    }
}

pub(crate) async fn undo(settings: &Settings, state: &mut State, door: &Door, words: &str) -> Result<String, Halt> {
    let (number, changed_since) = split_choice(words, settings, door);
    let chosen = index_of(number).and_then(|index| state.messages().nth(index)).map(|(turn, _)| turn.clone());
    let undoing = async {
        let undone = match chosen {
            Some(turn) => undo_turn(&settings.gate, Some(turn), changed_since).await,
            None if number.is_empty() => undo_last_turn(&settings.gate, changed_since).await,
            None => {
                return Err(Halt::failed(
                    "/undo takes a message's number, which /rewind lists, and --force or --keep.",
                ));
            }
        };
        undone.map_err(|error| Halt::failed(error.to_string()))
    };
    let restored = door.unless_stopped(undoing).await?;
    tell_model(state, &restored);
    if let Some(index) = state.messages().position(|(turn, _)| Some(turn) == restored.undone_turn()) {
        door.events.emit(EventKind::Undone { number: index + 1 });
    }
    if restored.is_unfinished { Err(Halt::failed(restored.to_string())) } else { Ok(restored.to_string()) }
}

pub(crate) async fn rewind(settings: &Settings, state: &mut State, door: &Door, words: &str) -> Result<String, Halt> {
    let (number, changed_since) = split_choice(words, settings, door);
    let messages =
        state.messages().map(|(turn, text)| (turn.clone(), text.lines().next().unwrap_or_default().to_owned()));
    let (turns, texts): (Vec<TurnId>, Vec<String>) = messages.unzip();
    let Some(index) = index_of(number).filter(|&index| index < turns.len()) else {
        let list: Vec<String> = (1..).zip(&texts).map(|(number, text)| format!("\n{number:3}  {text:.100}")).collect();
        let help =
            format!("Send /rewind N to take the files and the chat back to just before message N.{}", list.concat());
        return match (turns.is_empty(), number.is_empty()) {
            (true, _) => {
                Err(Halt::failed("This conversation has no message to go back to. Reopen one with --continue."))
            }
            (_, true) => Ok(help),
            _ => Err(Halt::failed(help)),
        };
    };
    if lacks_undo_data(state, &settings.gate, &turns[index..]) {
        door.events.warn("Some of these changes are undone already, or too old to be undone.".to_owned());
    }
    let restoring = async {
        restore(&settings.gate, &turns[index..], changed_since).await.map_err(|error| Halt::failed(error.to_string()))
    };
    let restored = door.unless_stopped(restoring).await?;
    if restored.is_unfinished {
        tell_model(state, &restored);
        return Err(Halt::failed(format!("The chat has not been rewound yet.\n{restored}")));
    }
    state.record(Record::Rewound { turn: turns[index].clone() });
    door.events.emit(EventKind::Rewound { number: index + 1 });
    Ok(format!("Rewound to just before: {}\n{restored}", texts[index]))
}

fn index_of(number: &str) -> Option<usize> {
    number.parse::<usize>().ok()?.checked_sub(1)
}

fn tell_model(state: &mut State, restored: &Restored) {
    if !state.memory.messages.is_empty() {
        restored.records().for_each(|record| state.record(record));
    }
}

fn lacks_undo_data(state: &State, gate: &Gate, turns: &[TurnId]) -> bool {
    let mut current = None;
    state.records().iter().any(|record| match record {
        Record::User { turn, .. } => {
            current = Some(turn).filter(|turn| turns.contains(turn));
            false
        }
        Record::TurnEnded { account, .. } if !account.changed.is_empty() => {
            current.is_some_and(|turn| gate.undo().is_none_or(|store| !store.has(turn)))
        }
        _ => false,
    })
}
