//! Version 1 of the conversation format. Each `content` is exactly what was sent to the model.

use std::path::PathBuf;
use std::sync::Arc;

use helve_gate::{Outcome, Status, Todo};
use helve_providers::{Image, Message};
use helve_text_calls::render_result;
use helve_tools::skills::Skill;
use helve_workspace::stored::{any_path, any_paths};
use helve_workspace::{Digest, TurnId};
use serde::{Deserialize, Serialize};

use crate::window::Calibration;
use crate::{Account, ChangedFile, ContextUse, GoalStatus, Mention, TurnEnd};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Record {
    /// The system message and the examples.
    Opening {
        date: String,
        /// What the system message says of the project.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        facts: String,
        messages: Vec<Message>,
    },
    /// The instructions, skills or tools have changed.
    System {
        content: String,
        /// What is said of the project after the examples, where a small model has it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        project: Option<String>,
    },
    /// `text` is as it was typed.
    User {
        turn: TurnId,
        text: String,
        content: Arc<str>,
        /// Where the attached files start in `content`, in bytes.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        words: Option<usize>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        mentions: Vec<Mention>,
    },
    /// A message that reached no model, and why. It is kept for the user alone.
    Unsent {
        text: String,
        picked: Vec<String>,
        end: TurnEnd,
        problem: String,
    },
    /// More of the user's words, in the middle of a turn. `text` is what the user is shown, and may be empty.
    Interjection {
        text: String,
        content: Arc<str>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        words: Option<usize>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        mentions: Vec<Mention>,
    },
    /// Prose as it streams, in case the reply never ends.
    Partial {
        text: String,
    },
    /// The partial text so far was reasoning.
    Retract,
    /// `text` is its prose, and `calls` how many results follow.
    Reply {
        content: Arc<str>,
        text: String,
        reasoning: String,
        calls: usize,
        stopped: bool,
    },
    Result {
        tool: String,
        subject: String,
        /// The tool and its short arguments, on one line.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        call: String,
        status: Status,
        summary: String,
        content: Arc<str>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_auto_approved: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// Helve's own words to the model.
    Note {
        content: Arc<str>,
    },
    /// The model has seen all of this version of a file.
    Seen {
        #[serde(with = "any_path")]
        path: PathBuf,
        version: Digest,
    },
    /// The item before this holds the skill's instructions.
    Skill {
        name: String,
        #[serde(with = "any_path")]
        folder: PathBuf,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        version: Option<Digest>,
    },
    /// The item before this describes this group of tools.
    Group {
        name: String,
    },
    /// From here on, this is the primary agent.
    Agent {
        name: String,
    },
    /// The conversation of the subagent that the next result is from.
    Subagent {
        /// Empty if none of its progress was saved.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        id: String,
        name: String,
        records: Vec<Record>,
    },
    /// A record of a subagent as it is made, in case the subagent never ends.
    SubagentProgress {
        id: String,
        name: String,
        record: Box<Record>,
    },
    /// How the turn's goal stands.
    Board(Arc<GoalStatus>),
    /// The turn's changes to a file so far, in case the turn never ends.
    Changed(ChangedFile),
    Usage(Calibration),
    TurnEnded {
        end: TurnEnd,
        message: String,
        account: Account,
        tokens: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        context: Option<ContextUse>,
    },
    /// This turn's changes to files have been undone, except those to the files `kept`.
    Undone {
        turn: TurnId,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        kept: Vec<String>,
    },
    /// From here on, `content` is sent in place of all since the opening.
    Compacted {
        content: Arc<str>,
    },
    /// Room was made. The earlier records stay as they are, for the user.
    Reduced {
        /// What is sent from here on in place of an item, which is counted from the opening or the last `Compacted`.
        texts: Vec<(usize, Arc<str>)>,
        /// The files that the model no longer sees in full.
        #[serde(with = "any_paths")]
        unseen: Vec<PathBuf>,
        /// For the model, after the other items. It replaces the note of the last such record.
        note: String,
        /// For the user.
        notice: String,
    },
    Todos {
        todos: Vec<Todo>,
    },
    /// This turn, and all after it, no longer count.
    Rewound {
        turn: TurnId,
    },
}

impl Record {
    /// A reply that Helve writes in the model's place. `text` is the prose of `content`.
    pub(crate) fn reply(content: &str, text: &str, calls: usize) -> Self {
        Self::Reply { content: content.into(), text: text.to_owned(), reasoning: String::new(), calls, stopped: false }
    }

    pub(crate) fn skill(skill: &Skill) -> Self {
        Self::Skill { name: skill.name.clone(), folder: skill.folder.clone(), version: Some(skill.version()) }
    }

    pub(crate) fn stopped_reply(text: &str) -> Self {
        let text = text.trim();
        Self::Reply { content: text.into(), text: text.to_owned(), reasoning: String::new(), calls: 0, stopped: true }
    }

    /// Of a call that Helve made itself. The model is told `text`.
    pub(crate) fn own_result(tool: &str, subject: &str, outcome: &Outcome, text: &str) -> Self {
        Self::Result {
            tool: tool.to_owned(),
            subject: subject.to_owned(),
            call: String::new(),
            status: outcome.status,
            summary: outcome.output.summary.clone(),
            content: render_result(text).into(),
            is_auto_approved: false,
            images: Vec::new(),
        }
    }

    pub(crate) fn call_never_run() -> Self {
        Self::unfinished_call("", "", "The turn was stopped before this call ran.")
    }

    pub(crate) fn unfinished_call(tool: &str, subject: &str, reason: &str) -> Self {
        let content = render_result(&format!("Error: {reason}")).into();
        Self::Result {
            tool: tool.to_owned(),
            subject: subject.to_owned(),
            call: String::new(),
            status: Status::Cancelled,
            summary: reason.to_owned(),
            content,
            is_auto_approved: false,
            images: Vec::new(),
        }
    }

    pub(super) fn into_typed_text(self) -> Option<String> {
        if let Self::User { text, .. } | Self::Unsent { text, .. } = self { Some(text) } else { None }
    }
}

/// The date, as an opening has it.
pub(crate) fn today() -> String {
    jiff::Zoned::now().date().to_string()
}

/// Adds `record` to those that still count.
pub(super) fn add(standing: &mut Vec<Record>, record: Record) {
    match record {
        Record::Partial { .. } | Record::Retract | Record::SubagentProgress { .. } => {}
        Record::Rewound { turn: target } => {
            let start =
                standing.iter().position(|record| matches!(record, Record::User { turn, .. } if *turn == target));
            standing.truncate(start.unwrap_or(standing.len()));
        }
        _ => standing.push(record),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn a_reduction_is_stored_whatever_bytes_its_paths_have() {
        let paths: Vec<PathBuf> = vec!["/plain".into(), OsStr::from_bytes(b"/caf\xe9").into()];
        let record =
            Record::Reduced { texts: Vec::new(), unseen: paths.clone(), note: String::new(), notice: String::new() };
        let line = helve_workspace::stored::line_of(&record);
        assert!(line.contains(r#""unseen":["/plain","#), "{line}");
        assert!(matches!(serde_json::from_str(&line).unwrap(), Record::Reduced { unseen, .. } if unseen == paths));
    }
}
