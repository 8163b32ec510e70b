//! Help that only a small model gets. It forgets the request once a result comes, and says "done" when it is not.

pub(super) mod afresh;
pub(super) mod dictation;
mod shortlist;

use helve_gate::{Status, Tool};
use helve_syntax::words;
use helve_text_calls::Malformed;
use helve_tools::{EditFile, LoadSkill, ReadFile};
use serde_json::Value;

use self::shortlist::shortlist;
use super::calls::FinishedCall;
use super::context::TurnContext;
use super::repeats::Repetition;
use super::rewriting::{edit_between, rewritten, text_of};
use crate::mentions::{files_named_in, path_words};
use crate::{Action, prompt, slash};

const MAX_REPEATED_BYTES: usize = 600;
const MAX_SKILL_FILES: usize = 3;
const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];

/// Reminds the model of the request after each step, and sends it back to work at most once in a turn.
#[derive(Default)]
pub(super) struct Coach {
    latest: Latest,
    /// For the next reply, after a call that could not be read.
    grammar: Option<String>,
    /// The latest change failed, or could not even be parsed.
    has_failed_change: bool,
    /// The file that was read last: its path, and its text as the model saw it.
    read: Option<(String, String)>,
    /// What the skill that was loaded last names in its own folder.
    skill_files: Vec<String>,
    has_sent_back: bool,
    /// The user has rejected something, which is final.
    is_refused: bool,
}

/// What the latest call did.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Latest {
    #[default]
    NoCall,
    Read,
    RepeatedRead,
    FailedCommand,
    Skill,
    Change,
    Other,
}

impl Coach {
    pub(super) fn observe(
        &mut self,
        cx: &TurnContext<'_>,
        FinishedCall { call, outcome, is_change, repetition, .. }: &FinishedCall,
    ) {
        let has_failed = outcome.status == Status::Failed;
        // A call that could not be read has no arguments.
        if has_failed && call.arguments.is_empty() && cx.role.is_small() {
            self.grammar = cx.role.tools.grammar_for(&call.name);
        }
        self.latest = match call.name.as_str() {
            _ if has_failed && outcome.ran_command => Latest::FailedCommand,
            _ if outcome.is_error() => Latest::Other,
            ReadFile::NAME if *repetition == Repetition::Again => Latest::RepeatedRead,
            ReadFile::NAME => Latest::Read,
            LoadSkill::NAME => Latest::Skill,
            _ if *is_change => Latest::Change,
            _ => Latest::Other,
        };
        let argument = |name: &str| call.arguments.get(name).and_then(Value::as_str).unwrap_or_default();
        match self.latest {
            Latest::Read if cx.role.is_small() => {
                self.read = Some((argument("path").into(), outcome.output.text.clone()));
            }
            Latest::Skill if cx.role.is_small() => {
                self.skill_files = files_of_skill(cx, argument("name"), &outcome.output.text);
            }
            _ => {}
        }
        self.is_refused |= outcome.status == Status::Refused && outcome.was_asked;
        if *is_change {
            self.has_failed_change = has_failed;
        }
    }

    /// Says what to do with the results so far, in the same words as the examples.
    pub(super) fn after_calls(&self, cx: &mut TurnContext<'_>) {
        if !cx.role.is_small() {
            return;
        }
        let reminder = match self.latest {
            Latest::Skill if self.skill_files.is_empty() => {
                "Follow the skill. If it names a file, read that first.".to_owned()
            }
            // Left to itself, it joins the folder and half of the path.
            Latest::Skill => {
                format!("Follow the skill. If it needs {}, read that first.", self.skill_files.join(" or "))
            }
            Latest::Change => "If that is all I asked for, say so.".to_owned(),
            // Without this hint it often edits in place of answering. With it, it often answers in place of editing.
            Latest::Read if request(cx).contains(QUESTION_MARKS) => {
                format!("If I asked a question and that tells you, answer in words. {}", request_again(cx))
            }
            // Told the request again, it would begin again, with the same read.
            Latest::RepeatedRead => "Answer in words, unless I asked for a change.".to_owned(),
            Latest::FailedCommand => format!("That command failed. {}", request_again(cx)),
            Latest::NoCall | Latest::Read | Latest::Other => request_again(cx),
        };
        cx.state.note(reminder);
    }

    pub(super) fn after_malformed_reply(&mut self, cx: &mut TurnContext<'_>, malformed: &Malformed) {
        self.has_failed_change |= malformed.tools.iter().any(|tool| cx.changes_files(tool));
        if cx.role.is_small() {
            self.grammar = malformed.tools.first().and_then(|tool| cx.role.tools.grammar_for(tool));
            cx.state.note(request_again(cx));
        }
    }

    pub(super) fn take_grammar(&mut self) -> Option<String> {
        self.grammar.take()
    }

    /// Whether the turn may end with `answer`. If not, the model has been sent back to work.
    pub(super) fn accepts(&mut self, cx: &mut TurnContext<'_>, answer: &str) -> bool {
        if self.has_sent_back || self.is_refused || !cx.role.is_small() {
            return true;
        }
        let objection = if let Some(edit) = unmade_edit(cx, answer) {
            format!("No file has changed. If I asked for that change, make it with this call:\n{edit}\n")
        } else if self.has_failed_change {
            "Your last change failed, so it is not done. Read the error, and correct the call. ".to_owned()
        } else if let Some((path, text)) = self.read.as_ref().filter(|_| can_still_edit(cx))
            && let Some(name) = unwritten_name(request(cx), answer, path, text)
        {
            format!("No file has changed, and {path} has no {name}. If I asked for a change, make it with edit_file. ")
        } else if self.latest == Latest::NoCall
            && let Some(path) = unread_file(cx)
        {
            format!("You have not read {path}. Read it with read_file, then do what I asked. ")
        } else {
            return true;
        };
        self.has_sent_back = true;
        cx.state.note(format!("{objection}{}", request_again(cx)));
        false
    }
}

/// A small model overlooks skills in the system message, so they go beside its request: the likeliest, or else all of
/// them, once.
pub(super) fn skills_for(cx: &TurnContext<'_>, request: &str) -> String {
    if !cx.role.is_small() {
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

pub(super) fn request<'a>(cx: &'a TurnContext<'_>) -> &'a str {
    cx.state.messages().last().map_or("", |(_, text)| slash::words_in(text))
}

fn request_again(cx: &TurnContext<'_>) -> String {
    let is_for_skill = cx.state.messages().last().is_some_and(|(_, text)| {
        matches!(slash::action_in(text), Action::Named { name, .. } if cx.state.memory.skills.contains_key(&name))
    });
    match cx.without_keys(request(cx).to_owned()) {
        // Alone, the words after `/name` are no request.
        words if is_for_skill => format!("Do what the skill above says. My words were: {words:.MAX_REPEATED_BYTES$}"),
        // The model would take a shortened request for the whole.
        long if long.len() > MAX_REPEATED_BYTES => "Go on with my request above.".to_owned(),
        request => format!("My request was: {request}"),
    }
}

fn files_of_skill(cx: &TurnContext<'_>, name: &str, instructions: &str) -> Vec<String> {
    let Some(folder) = cx.state.memory.skills.get(name) else { return Vec::new() };
    let mut files: Vec<_> = path_words(instructions).filter(|path| folder.join(path).is_file()).collect();
    files.dedup();
    files.into_iter().take(MAX_SKILL_FILES).map(str::to_owned).collect()
}

/// A file that the request names, and that the model has never been shown.
fn unread_file(cx: &TurnContext<'_>) -> Option<String> {
    let (_, request) = cx.state.messages().last()?;
    let known = cx.state.memory.seen.known_files();
    let mut named = files_named_in(request, cx.role.gate.workspace());
    named.find(|path| !known.contains_key(&path.absolute())).map(|path| path.to_string())
}

fn can_still_edit(cx: &TurnContext<'_>) -> bool {
    cx.totals.account.changed.is_empty() && cx.role.gate.registry().offers(EditFile::NAME)
}

/// A name or number from the request that the answer speaks of, though the file does not have it.
fn unwritten_name<'a>(request: &'a str, answer: &str, path: &str, text: &str) -> Option<&'a str> {
    let is_code = |word: &&str| {
        let has_hump =
            word.chars().zip(word.chars().skip(1)).any(|(one, next)| one.is_lowercase() && next.is_uppercase());
        has_hump || word.contains(|character: char| character == '_' || character.is_ascii_digit())
    };
    let has = |text: &str, name: &str| words(text).any(|word| word == name);
    words(request).filter(is_code).find(|name| has(answer, name) && !has(text, name) && !has(path, name))
}

/// The call that would make the change, if `answer` redefines something in a file that the model has read, and the turn
/// has changed no file.
fn unmade_edit(cx: &TurnContext<'_>, answer: &str) -> Option<String> {
    let gate = &cx.role.gate;
    if !can_still_edit(cx) {
        return None;
    }
    cx.state.memory.seen.paths().find_map(|absolute| {
        let path = gate.workspace().resolve(absolute.to_str()?).ok()?;
        let text = text_of(&path, gate)?;
        let edit = edit_between(&path, &text, &rewritten(&path, &text, answer, |_| true)?);
        Some(cx.without_keys(cx.role.tools.render_call(&edit)))
    })
}
