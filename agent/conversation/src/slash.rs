use helve_tools::skills::Catalog;
use schemars::JsonSchema;
use serde::Serialize;

use crate::agents::PLAN;

pub(crate) const DEBUG: &str = "debug";
pub(crate) const TESTER: &str = "tester";
pub(crate) const DEVELOPER: &str = "developer";
const BUILT_IN: [(&str, &str); 8] = [
    ("compact", "Summarise the conversation, to make room in the context"),
    (DEBUG, "Find and fix a bug with the debugger"),
    (DEVELOPER, "Fix the recorded bugs, until each fix is verified"),
    (PLAN, "Make a plan to review, and then carry it out"),
    ("retry", "Go on with a turn that ended without an answer"),
    ("rewind", "Take the files and the chat back to before a message"),
    (TESTER, "Test a part of the project, and record its bugs with evidence"),
    ("undo", "Restore the files that the last turn changed"),
];

/// Something that a message can start with, after a `/`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SlashCommand {
    pub name: String,
    pub description: String,
    pub is_skill: bool,
}

pub fn slash_commands(skills: &Catalog) -> Vec<SlashCommand> {
    let built_in = BUILT_IN.into_iter().map(|(name, description)| (name, description, false));
    let skills = skills.skills.iter().map(|skill| (skill.name.as_str(), skill.description.as_str(), true));
    built_in
        .chain(skills)
        .map(|(name, description, is_skill)| SlashCommand {
            name: name.into(),
            description: description.into(),
            is_skill,
        })
        .collect()
}

/// A message of the form `/name rest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slash<'a> {
    pub(crate) name: &'a str,
    pub(crate) rest: &'a str,
}

impl<'a> Slash<'a> {
    /// A message that starts with a path, such as `/usr/bin`, is not one.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim().strip_prefix('/')?;
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        is_name.then(|| Self { name, rest: rest.trim_start() })
    }
}
