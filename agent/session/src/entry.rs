//! The transcript as a screen draws it: a flat list of entries, and the changes that keep a copy of it current.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use helve_conversation::{ChangeSize, ChangedFile, ContextUse, GoalStatus, Mention, TurnEnd};
use helve_gate::{Arguments, Todo, ToolKind};
use helve_workspace::TurnId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A later entry has a higher id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct EntryId(pub(crate) u64);

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Change {
    /// Replaces the entry that has this id, or else adds it at the end.
    Put { entry: Entry },
    /// Adds to the text of a reply or of reasoning.
    Append { id: EntryId, text: String },
    /// The ids ascend.
    Remove { ids: Vec<EntryId> },
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Entry {
    pub id: EntryId,
    /// The same for all entries that came of one request, its retries and subagents included.
    pub turn: u64,
    /// The call whose subagent this entry belongs to.
    pub parent: Option<EntryId>,
    pub content: Content,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Content {
    /// What the user typed, or a subagent's task.
    Message {
        text: String,
        mentions: Vec<Mention>,
        /// How many.
        images: usize,
        kept: Option<Kept>,
    },
    /// It may be empty.
    Reasoning {
        text: String,
        is_streaming: bool,
    },
    /// It may be empty.
    Reply {
        text: String,
        is_streaming: bool,
    },
    Call(Box<Call>),
    Notice(Text),
    /// A goal that has ended. A running one is in the status.
    Goal {
        board: Arc<GoalStatus>,
    },
    Ending(Box<Ending>),
}

/// How a message is named once it is part of the conversation.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Kept {
    pub number: usize,
    pub turn: TurnId,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub tool: String,
    pub kind: ToolKind,
    /// A short name for the tool, for a narrow screen.
    pub verb: String,
    pub subject: String,
    /// The latest output, while it runs.
    pub output: String,
    pub end: Option<CallEnd>,
    pub subagent: Option<Subagent>,
    // These two can be large, and are needed only when the row is opened.
    #[serde(skip)]
    pub arguments: Arc<Arguments>,
    #[serde(skip)]
    pub result: Arc<str>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallEnd {
    pub status: helve_gate::Status,
    pub summary: String,
    /// If set, it can be drawn in place of the summary.
    pub size: Option<ChangeSize>,
    pub is_auto_approved: bool,
}

/// Enough to draw a subagent's card without its entries.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Subagent {
    /// The start of it. A worker has none.
    pub task: String,
    pub calls: usize,
    /// Its verb and subject.
    pub latest_call: Option<String>,
    /// `None` once it has ended.
    pub activity: Option<Activity>,
    pub has_answered: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub end: TurnEnd,
    /// Why there is no answer, or the result of a command. `None` if the reply above is the answer.
    pub outcome: Option<Text>,
    pub can_retry: bool,
    /// The turn's message.
    pub kept: Option<Kept>,
    /// Its message will be there when the chat is opened again, even if it reached no model.
    pub is_saved: bool,
    /// Summed over the turn's retries.
    pub changed: Vec<ChangedFile>,
    /// The rest of the account. It is empty if the turn did not try to change a file.
    pub notes: Vec<Text>,
    pub is_undone: bool,
    /// The files that its undo has left as they were.
    pub kept_files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Text {
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Tone {
    Info,
    Success,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "ChatStatus")]
pub struct Status {
    /// `None` between turns.
    pub activity: Option<Activity>,
    pub context: Option<ContextUse>,
    /// New tokens in the whole chat.
    pub tokens: u64,
    /// While it runs.
    pub goal: Option<Arc<GoalStatus>>,
    /// The agent's todo list. Once all is done, it goes with the next message.
    pub todos: Vec<Todo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Activity {
    Working,
    Waiting,
    /// `until` is in milliseconds since 1970.
    Retrying {
        cause: String,
        until: i64,
    },
    Thinking,
    Answering,
    /// The model is writing a call.
    Preparing {
        tool: String,
    },
    Calling {
        tool: String,
        subject: String,
    },
}

impl Text {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into() }
    }
}

impl Content {
    /// What [`Change::Append`] adds to.
    pub fn streamed_text(&mut self) -> Option<&mut String> {
        match self {
            Self::Reasoning { text, .. } | Self::Reply { text, .. } => Some(text),
            _ => None,
        }
    }
}

impl std::fmt::Display for Activity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Working => f.write_str("Working"),
            Self::Waiting => f.write_str("Waiting for the model"),
            Self::Retrying { cause, until } => {
                let due = UNIX_EPOCH + Duration::from_millis(until.unsigned_abs());
                match due.duration_since(SystemTime::now()) {
                    Ok(left) => write!(f, "Trying again in {} s. {cause}", left.as_secs() + 1),
                    Err(_) => write!(f, "Trying again. {cause}"),
                }
            }
            Self::Thinking => f.write_str("Thinking"),
            Self::Answering => f.write_str("Answering"),
            Self::Preparing { tool } => write!(f, "Preparing {tool}"),
            Self::Calling { tool, subject } => write!(f, "{tool} {subject}"),
        }
    }
}
