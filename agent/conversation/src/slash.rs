//! Slash commands. No other module reads or writes their syntax.

use helve_tools::skills::Catalog;
use schemars::JsonSchema;
use serde::Serialize;

use crate::request::{Action, OnConflict, Request, Restore, Target, UserMessage};

/// Each with what it does, and with what may follow it unless it is mostly sent alone.
const BUILT_IN: [(&str, &str, Option<&str>); 11] = [
    ("background", "List or stop the commands that run in the background", None),
    ("compact", "Summarise the conversation, to make room in the context", None),
    ("debug", "Find and fix a bug with the debugger", Some("the bug")),
    ("developer", "Fix the recorded bugs, until each fix is verified", Some("a bug, or nothing for the recorded ones")),
    (INIT, "Draft an AGENTS.md for this project", None),
    ("permissions", "List or revoke the approvals that are kept", None),
    ("plan", "Make a plan to review, and then carry it out", Some("what to plan")),
    ("retry", "Go on with a turn that ended without an answer", None),
    ("rewind", "Take the files and the chat back to before a message", Some("the number of a message")),
    ("tester", "Test a part of the project, and record its bugs with evidence", Some("what to test")),
    ("undo", "Restore the files that the last turn changed", None),
];

/// It is only a prompt, so a skill of this name takes its place.
pub(crate) const INIT: &str = "init";

/// Something that a message can start with, after a `/`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SlashCommand {
    pub name: String,
    pub description: String,
    pub is_skill: bool,
    /// What to type after it.
    #[serde(skip)]
    pub hint: Option<&'static str>,
}

pub fn slash_commands(skills: &Catalog) -> Vec<SlashCommand> {
    let command = |name: &str, description: &str, is_skill, hint| SlashCommand {
        name: name.to_owned(),
        description: description.to_owned(),
        is_skill,
        hint,
    };
    let built_in = BUILT_IN.into_iter().filter(|(name, ..)| *name != INIT || skills.find(INIT).is_none());
    let built_in = built_in.map(|(name, description, hint)| command(name, description, false, hint));
    let skills = skills
        .skills
        .iter()
        .filter(|skill| !is_built_in(&skill.name))
        .map(|skill| command(&skill.name, &skill.description, true, Some("your request")));
    built_in.chain(skills).collect()
}

pub(crate) fn is_built_in(name: &str) -> bool {
    name != INIT && BUILT_IN.iter().any(|(own, ..)| *own == name)
}

impl Request {
    pub fn parse(message: UserMessage) -> Self {
        Self { action: action_in(&message.text), message }
    }

    /// Like [`Self::parse`], where a first `!` runs the rest as a shell command. Only typed text may be read so.
    pub fn parse_typed(message: UserMessage) -> Self {
        let command = message.text.strip_prefix('!').map(|command| Action::Run(command.trim().to_owned()));
        Self { action: command.unwrap_or_else(|| action_in(&message.text)), message }
    }

    /// The command `name`, with `message` as its words. It is shown and saved as if it had been typed.
    pub fn command(name: &str, message: UserMessage) -> Self {
        let action = action_of(name, message.text.trim());
        Self { message: UserMessage { text: format!("/{name} {}", message.text), ..message }, action }
    }

    /// `message` as a task for the subagent `agent`. It too is shown and saved as if it had been typed.
    pub fn delegation(agent: &str, message: UserMessage) -> Self {
        let action = Action::Delegate { agent: agent.to_owned(), task: message.text.trim().to_owned() };
        Self { message: UserMessage { text: format!("@{agent} {}", message.text), ..message }, action }
    }
}

/// Also for saved messages, of which only the typed text is kept.
pub(crate) fn action_in(text: &str) -> Action {
    split(text).map_or(Action::Ask, |(name, words)| action_of(name, words))
}

/// `text` without the command that it may start with.
pub(crate) fn words_in(text: &str) -> &str {
    split(text).map_or(text.trim(), |(_, words)| words)
}

/// Splits `/name words`. A message that starts with a path, such as `/usr/bin`, is not a command.
fn split(text: &str) -> Option<(&str, &str)> {
    let text = text.trim().strip_prefix('/')?;
    let (name, words) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_name.then(|| (name, words.trim_start()))
}

fn action_of(name: &str, words: &str) -> Action {
    match name {
        "background" => Action::Background(words.to_owned()),
        "compact" => Action::Compact(words.to_owned()),
        "debug" => Action::Debug(words.to_owned()),
        "developer" => Action::Developer(words.to_owned()),
        "permissions" => Action::Permissions(words.to_owned()),
        "plan" => Action::Plan(words.to_owned()),
        "retry" if words.is_empty() => Action::Retry,
        "rewind" => Action::Rewind(restore_of(words)),
        "tester" => Action::Tester(words.to_owned()),
        "undo" => Action::Undo(restore_of(words)),
        _ => Action::Named { name: name.to_owned(), words: words.to_owned() },
    }
}

fn restore_of(words: &str) -> Restore {
    let (number, on_conflict) = match (words.strip_suffix("--force"), words.strip_suffix("--keep")) {
        (Some(number), _) => (number.trim(), OnConflict::Overwrite),
        (_, Some(number)) => (number.trim(), OnConflict::Keep),
        _ => (words, OnConflict::Ask),
    };
    let target = match number.parse() {
        Ok(number) => Target::Number(number),
        Err(_) if number.is_empty() => Target::Unnamed,
        Err(_) => Target::Invalid(number.to_owned()),
    };
    Restore { target, on_conflict }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_becomes_an_action() {
        let named = |name: &str, words: &str| Action::Named { name: name.into(), words: words.into() };
        let undo = |target, on_conflict| Action::Undo(Restore { target, on_conflict });
        for (text, action) in [
            ("/usr/bin is missing", Action::Ask),
            (" /plan\n a b ", Action::Plan("a b".into())),
            ("/retry", Action::Retry),
            ("/retry harder", named("retry", "harder")),
            ("/tides", named("tides", "")),
            ("/undo --keep", undo(Target::Unnamed, OnConflict::Keep)),
            ("/undo 2 --force", undo(Target::Number(2), OnConflict::Overwrite)),
            ("/undo all", undo(Target::Invalid("all".into()), OnConflict::Ask)),
        ] {
            assert_eq!(action_in(text), action, "{text}");
        }
    }
}
