//! Keeps a small model on track. It forgets the request once a result comes, and says "done" when it is not.

use helve_gate::{Arguments, Outcome, Status};
use helve_providers::ModelProfile;
use helve_text_calls::ToolCall;
use helve_workspace::EntryKind;

use super::Turn;
use super::narrow::narrowed;
use crate::{Record, slash};

const CLAIMS_OF_CHANGE: [&str; 13] = [
    "added", "changed", "created", "deleted", "done", "edited", "fixed", "removed", "renamed", "replaced", "saved",
    "updated", "written",
];
/// How words start that may ask for one. It errs on the side of yes, where the model is left to itself.
const WISHES_FOR_CHANGE: &str = "add append chang creat delet drop edit fix implement insert mak mov name new put \
    rais remov renam replac sav should swap switch updat writ";
/// Of a request, for finding the files that it names.
const MAX_WORDS: usize = 200;
const MAX_REPEATED_BYTES: usize = 600;

#[derive(Default)]
pub(super) struct Nudge {
    latest: Latest,
    /// In place of the latest call, which failed.
    better_call: Option<ToolCall>,
    pub(super) has_acted: bool,
    /// The latest change failed, or could not even be read.
    pub(super) has_failed_change: bool,
    /// It has been given, or the user has refused something and so has the last word.
    is_spent: bool,
}

/// What the latest call did.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Latest {
    #[default]
    NoCall,
    Read,
    /// A read failed, most likely for want of the file.
    Missing,
    Skill,
    Change,
    Other,
}

impl Nudge {
    pub(super) fn record(&mut self, tool: &str, arguments: &Arguments, is_change: bool, outcome: &Outcome) {
        self.better_call = (outcome.status == Status::Failed).then(|| narrowed(arguments)).flatten();
        self.latest = match tool {
            "read_file" if outcome.status == Status::Failed => Latest::Missing,
            _ if outcome.is_error() => Latest::Other,
            "read_file" => Latest::Read,
            "load_skill" => Latest::Skill,
            _ if is_change => Latest::Change,
            _ => Latest::Other,
        };
        self.has_acted |= outcome.ran_command || !outcome.written.is_empty();
        self.is_spent |= outcome.status == Status::Refused && outcome.was_asked;
        if is_change {
            self.has_failed_change = outcome.status == Status::Failed;
        }
    }
}

impl Turn<'_> {
    /// Says what to do with the results so far, in the words that the examples have.
    pub(super) fn remind(&mut self) {
        if self.role.model.profile() != ModelProfile::Small {
            return;
        }
        let content = match self.nudge.latest {
            Latest::Skill => "Follow the skill. If it names a file, read that first.".to_owned(),
            Latest::Change => "If that is all I asked for, say so.".to_owned(),
            Latest::Missing if asks_for_change(self.request()) => {
                format!("If I asked for that file, create it with write_file. {}", self.request_again())
            }
            Latest::Read if !asks_for_change(self.request()) => {
                format!("If that tells you, answer in words. {}", self.request_again())
            }
            _ => match &self.nudge.better_call {
                Some(call) => format!("Give only the word that changes:\n{}", self.role.tools.render_call(call)),
                None => self.request_again(),
            },
        };
        self.state.record(Record::Note { content });
    }

    pub(super) fn remind_of_request(&mut self) {
        if self.role.model.profile() == ModelProfile::Small {
            self.state.record(Record::Note { content: self.request_again() });
        }
    }

    fn request(&self) -> &str {
        self.state.messages().last().map_or("", |(_, text)| slash::words_in(text))
    }

    fn request_again(&self) -> String {
        match self.request() {
            // A part of it would be taken for all.
            long if long.len() > MAX_REPEATED_BYTES => "Go on with my request above.".to_owned(),
            request => format!("My request was: {request}"),
        }
    }

    /// True if the model has been sent back to work, which happens once in a turn.
    pub(super) fn nudge(&mut self, answer: &str) -> bool {
        if self.nudge.is_spent || self.role.model.profile() != ModelProfile::Small {
            return false;
        }
        let content = if self.nudge.has_failed_change {
            "Your last change failed, so it is not done. Read the error, and correct the call.".to_owned()
        } else if !self.nudge.has_acted && claims_change(answer) {
            "No file has changed. If I asked for a change, make it now with edit_file or write_file.".to_owned()
        } else if let Some(path) = self.unread_file() {
            format!("You have not read {path}. Read it with read_file, then do what I asked.")
        } else {
            return false;
        };
        self.nudge.is_spent = true;
        self.state.record(Record::Note { content: format!("{content} {}", self.request_again()) });
        true
    }

    /// One that the request names, if the model has answered without a call and has never been shown it.
    fn unread_file(&self) -> Option<String> {
        let (_, request) = self.state.messages().last().filter(|_| self.nudge.latest == Latest::NoCall)?;
        let known = self.state.memory.seen.known_files();
        let words = request.split_whitespace().take(MAX_WORDS);
        let paths = words.map(|word| {
            word.trim_end_matches(|c: char| c.is_ascii_punctuation()).trim_start_matches(['`', '"', '\'', '('])
        });
        paths
            .filter(|path| path.contains('.'))
            .filter_map(|path| self.role.gate.workspace().resolve(path).ok())
            .find(|path| path.kind().is_ok_and(|kind| kind == EntryKind::File) && !known.contains_key(&path.absolute()))
            .map(|path| path.to_string())
    }
}

fn claims_change(answer: &str) -> bool {
    answer.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| CLAIMS_OF_CHANGE.contains(&word))
}

fn asks_for_change(request: &str) -> bool {
    let request = request.to_lowercase();
    let mut words = request.split(|c: char| !(c.is_alphanumeric() || "_./".contains(c))).take(MAX_WORDS);
    request.starts_with("set ") || words.any(|word| WISHES_FOR_CHANGE.split(' ').any(|start| word.starts_with(start)))
}
