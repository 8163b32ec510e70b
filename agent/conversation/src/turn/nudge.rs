//! A small model often says "done" when it is not. Once in a turn, it is told what really happened.

use helve_gate::{Outcome, Status};
use helve_providers::ModelProfile;
use helve_workspace::EntryKind;

use super::Turn;
use crate::Record;

const CLAIMS_OF_CHANGE: [&str; 12] = [
    "added", "changed", "created", "deleted", "edited", "fixed", "removed", "renamed", "replaced", "saved", "updated",
    "written",
];
/// Of a request, for finding the files that it names.
const MAX_WORDS: usize = 200;

#[derive(Default)]
pub(super) struct Nudge {
    has_called: bool,
    has_acted: bool,
    /// The file of the latest change, if that failed.
    unchanged: Option<String>,
    /// It has been given, or the user has refused something and so has the last word.
    is_spent: bool,
}

impl Nudge {
    pub(super) fn record(&mut self, changed_file: Option<&str>, outcome: &Outcome) {
        self.has_called = true;
        self.has_acted |= outcome.ran_command || !outcome.written.is_empty();
        self.is_spent |= outcome.status == Status::Refused && outcome.was_asked;
        if let Some(path) = changed_file {
            self.unchanged = (outcome.status == Status::Failed).then(|| path.to_owned());
        }
    }
}

impl Turn<'_> {
    /// True if the model has been sent back to work.
    pub(super) fn nudge(&mut self, answer: &str) -> bool {
        if self.nudge.is_spent || self.model.profile() != ModelProfile::Small {
            return false;
        }
        let content = if let Some(path) = &self.nudge.unchanged {
            format!("Your last change to {path} failed, so it is not done. Read the error, and correct the call.")
        } else if !self.nudge.has_acted && claims_change(answer) {
            "No file has changed. If I asked for a change, make it now with edit_file or write_file.".to_owned()
        } else if let Some(path) = self.unread_file() {
            format!("You have not read {path}. Read it with read_file, then do what I asked.")
        } else {
            return false;
        };
        self.nudge.is_spent = true;
        self.state.record(Record::Note { content });
        true
    }

    /// One that the request names, if the model has answered without a call and has never been shown it.
    fn unread_file(&self) -> Option<String> {
        let (_, request) = self.state.messages().last().filter(|_| !self.nudge.has_called)?;
        let known = self.state.memory.seen.known_files();
        let words = request.split_whitespace().take(MAX_WORDS);
        let paths = words.map(|word| word.trim_matches(['`', '"', '\'', '(', ')']).trim_end_matches([',', '.', ':', '?']));
        paths
            .filter(|path| path.contains('.'))
            .filter_map(|path| self.settings.gate.workspace().resolve(path).ok())
            .find(|path| path.kind().is_ok_and(|kind| kind == EntryKind::File) && !known.contains_key(&path.absolute()))
            .map(|path| path.to_string())
    }
}

fn claims_change(answer: &str) -> bool {
    answer.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| CLAIMS_OF_CHANGE.contains(&word))
}
