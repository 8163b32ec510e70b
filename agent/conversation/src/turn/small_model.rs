//! Help that only a small model gets. It forgets the request once a result comes, and says "done" when it is not.

mod narrow;
mod shortlist;

use helve_gate::{Status, Tool};
use helve_providers::ModelProfile;
use helve_text_calls::ToolCall;
use helve_tools::{LoadSkill, ReadFile};
use helve_workspace::EntryKind;

use self::narrow::narrowed;
use self::shortlist::shortlist;
use super::calls::FinishedCall;
use super::context::TurnContext;
use crate::{prompt, slash};

const CLAIMS_OF_CHANGE: [&str; 13] = [
    "added", "changed", "created", "deleted", "done", "edited", "fixed", "removed", "renamed", "replaced", "saved",
    "updated", "written",
];
/// The starts of words that may ask for a change. A false match is harmless: the model then gets the plain reminder.
const WISHES_FOR_CHANGE: &str = "add append chang creat delet drop edit fix implement insert mak mov name new put \
    rais remov renam replac sav should swap switch updat writ";
/// Only this much of a request is searched.
const MAX_WORDS: usize = 200;
const MAX_REPEATED_BYTES: usize = 600;

/// Reminds the model of the request after each step, and sends it back to work at most once in a turn.
#[derive(Default)]
pub(super) struct Coach {
    latest: Latest,
    /// To suggest in place of the latest call, which failed.
    better_call: Option<ToolCall>,
    has_acted: bool,
    /// The latest change failed, or could not even be parsed.
    has_failed_change: bool,
    /// It has sent the model back already, or the user has rejected something, which is final.
    is_done: bool,
}

/// What the latest call did.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Latest {
    #[default]
    NoCall,
    Read,
    /// A read failed, most likely because the file is not there.
    Missing,
    Skill,
    Change,
    Other,
}

impl Coach {
    pub(super) fn observe(&mut self, FinishedCall { call, outcome, is_change, has_written, .. }: &FinishedCall) {
        let has_failed = outcome.status == Status::Failed;
        self.better_call = has_failed.then(|| narrowed(&call.arguments)).flatten();
        self.latest = match call.name.as_str() {
            ReadFile::NAME if has_failed => Latest::Missing,
            _ if outcome.is_error() => Latest::Other,
            ReadFile::NAME => Latest::Read,
            LoadSkill::NAME => Latest::Skill,
            _ if *is_change => Latest::Change,
            _ => Latest::Other,
        };
        self.has_acted |= outcome.ran_command || *has_written;
        self.is_done |= outcome.status == Status::Refused && outcome.was_asked;
        if *is_change {
            self.has_failed_change = has_failed;
        }
    }

    /// Says what to do with the results so far, in the same words as the examples.
    pub(super) fn after_calls(&self, cx: &mut TurnContext<'_>) {
        if !is_small(cx) {
            return;
        }
        let reminder = match self.latest {
            Latest::Skill => "Follow the skill. If it names a file, read that first.".to_owned(),
            Latest::Change => "If that is all I asked for, say so.".to_owned(),
            Latest::Missing if asks_for_change(request(cx)) => {
                format!("If I asked for that file, create it with write_file. {}", request_again(cx))
            }
            Latest::Read if !asks_for_change(request(cx)) => {
                format!("If that tells you, answer in words. {}", request_again(cx))
            }
            _ => match &self.better_call {
                Some(call) => format!("Give only the word that changes:\n{}", cx.role.tools.render_call(call)),
                None => request_again(cx),
            },
        };
        cx.state.note(reminder);
    }

    pub(super) fn after_malformed_reply(&mut self, cx: &mut TurnContext<'_>, was_change: bool) {
        self.has_failed_change |= was_change;
        if is_small(cx) {
            cx.state.note(request_again(cx));
        }
    }

    /// Whether the turn may end with `answer`. If not, the model has been sent back to work.
    pub(super) fn accepts(&mut self, cx: &mut TurnContext<'_>, answer: &str) -> bool {
        if self.is_done || !is_small(cx) {
            return true;
        }
        let objection = if self.has_failed_change {
            "Your last change failed, so it is not done. Read the error, and correct the call.".to_owned()
        } else if !self.has_acted && claims_change(answer) {
            "No file has changed. If I asked for a change, make it now with edit_file or write_file.".to_owned()
        } else if self.latest == Latest::NoCall
            && let Some(path) = unread_file(cx)
        {
            format!("You have not read {path}. Read it with read_file, then do what I asked.")
        } else {
            return true;
        };
        self.is_done = true;
        cx.state.note(format!("{objection} {}", request_again(cx)));
        false
    }
}

/// A small model overlooks skills in the system message, so they go beside its request: the likeliest, or else all of
/// them, once.
pub(super) fn skills_for(cx: &TurnContext<'_>, request: &str) -> String {
    if !is_small(cx) {
        return String::new();
    }
    let memory = &cx.state.memory;
    let likeliest = shortlist(&cx.shared.skills, request);
    if !likeliest.is_empty() {
        let not_loaded = likeliest.into_iter().filter(|skill| !memory.skills.contains_key(&skill.name));
        return prompt::skill_list(&cx.role, cx.io, not_loaded);
    }
    let all = prompt::skill_list(&cx.role, cx.io, cx.shared.skills.for_model());
    if memory.items.request().iter().any(|message| message.content.contains(&all)) { String::new() } else { all }
}

fn is_small(cx: &TurnContext<'_>) -> bool {
    cx.role.model.profile() == ModelProfile::Small
}

fn request<'a>(cx: &'a TurnContext<'_>) -> &'a str {
    cx.state.messages().last().map_or("", |(_, text)| slash::words_in(text))
}

fn request_again(cx: &TurnContext<'_>) -> String {
    match request(cx) {
        // The model would take a shortened request for the whole.
        long if long.len() > MAX_REPEATED_BYTES => "Go on with my request above.".to_owned(),
        request => format!("My request was: {request}"),
    }
}

/// A file that the request names, and that the model has never been shown.
fn unread_file(cx: &TurnContext<'_>) -> Option<String> {
    let (_, request) = cx.state.messages().last()?;
    let known = cx.state.memory.seen.known_files();
    let words = request.split_whitespace().take(MAX_WORDS);
    let paths = words.map(|word| {
        word.trim_end_matches(|c: char| c.is_ascii_punctuation()).trim_start_matches(['`', '"', '\'', '('])
    });
    paths
        .filter(|path| path.contains('.'))
        .filter_map(|path| cx.role.gate.workspace().resolve(path).ok())
        .find(|path| path.kind().is_ok_and(|kind| kind == EntryKind::File) && !known.contains_key(&path.absolute()))
        .map(|path| path.to_string())
}

fn claims_change(answer: &str) -> bool {
    answer.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|word| CLAIMS_OF_CHANGE.contains(&word))
}

fn asks_for_change(request: &str) -> bool {
    let request = request.to_lowercase();
    let mut words = request.split(|c: char| !(c.is_alphanumeric() || "_./".contains(c))).take(MAX_WORDS);
    request.starts_with("set ") || words.any(|word| WISHES_FOR_CHANGE.split(' ').any(|start| word.starts_with(start)))
}
