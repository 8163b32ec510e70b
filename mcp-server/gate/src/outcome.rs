//! What a tool returns, and what the gate makes of it.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use helve_process::Ending;
use helve_workspace::stored::StoredError;
use helve_workspace::{ConfinedPath, Digest, FileError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Review;

const CUT_NOTE: &str =
    "\n[Cut here to fit the context. To get the rest, ask for less at a time: a narrower path, pattern or range.]\n";

/// A tool's result.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// What the caller reads.
    pub text: String,
    /// A few words for a person, such as "12 lines".
    pub summary: String,
    pub excerpt: Option<Excerpt>,
    /// The tool did its work, and this is the report of a failure, such as a command's.
    pub reports_failure: bool,
    /// For a caller that can see. The text says all that matters without them.
    pub pictures: Vec<Picture>,
    /// The same facts, for a program to read.
    pub structured: Option<serde_json::Value>,
    pub loaded: Option<Loaded>,
    /// See [`ToolError::Broke`].
    pub is_breakdown: bool,
}

/// What a call has added to its caller's conversation.
#[derive(Clone, Debug)]
pub enum Loaded {
    /// The result holds its instructions.
    Skill { name: String, folder: PathBuf, version: Digest },
    /// The result describes this group's tools.
    Group(String),
    /// This group has become available, and the result does not describe it.
    NewGroup(String),
    /// It replaces the earlier list.
    Todos(Vec<Todo>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Todo {
    pub text: String,
    pub status: TodoStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TodoStatus {
    Open,
    InProgress,
    Done,
}

impl fmt::Display for Todo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = match self.status {
            TodoStatus::Open => ' ',
            TodoStatus::InProgress => '>',
            TodoStatus::Done => 'x',
        };
        write!(f, "[{mark}] {}", self.text)
    }
}

#[derive(Clone, Debug)]
pub struct Picture {
    pub media_type: String,
    pub base64: Arc<str>,
}

impl Output {
    pub fn new(text: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { text: text.into(), summary: summary.into(), ..Self::default() }
    }

    /// Takes out the middle.
    pub(crate) fn cut_to(&mut self, room: usize) {
        let text = &self.text;
        if text.len() <= room.max(CUT_NOTE.len()) {
            return;
        }
        let (start, end) = helve_wording::ends(text, room.saturating_sub(CUT_NOTE.len()));
        self.text = [start, CUT_NOTE, end].concat();
        self.excerpt = None;
    }
}

/// Says that a result shows whole lines of one version of a file.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub path: PathBuf,
    pub version: Digest,
    /// Counted from 0.
    pub lines: Range<usize>,
    pub total_lines: usize,
}

/// Why a call did not do its work. The message's first line is for the person and the caller alike, so it names neither
/// of them, nor an argument. Only the caller reads the other lines.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Failed(String),
    /// The tool crashed or hung, which no input should be able to cause.
    #[error("{0}")]
    Broke(String),
    /// The policy said no, or nobody said yes.
    #[error("{0}")]
    Refused(String),
    /// The user said no, perhaps with a reason.
    #[error("{message}")]
    Rejected { message: String, reason: String },
    #[error("{0}")]
    Cancelled(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("Nothing was written, since it could not have been undone. {0}")]
    Undo(#[from] StoredError),
}

/// For a message whose next step is the person's, so that a model does not try it.
pub fn left_to_user(message: impl fmt::Display) -> String {
    format!("{message}\nOnly the user can do that.")
}

impl ToolError {
    pub fn cancelled() -> Self {
        Self::Cancelled("The call was cancelled, and nothing was written.".to_owned())
    }

    pub(crate) fn not_started(error: &std::io::Error) -> Self {
        Self::Failed(format!("The command could not be started: {error}. Check that its program is installed."))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Done,
    /// Still going on. The text has a handle for `wait`.
    Pending,
    Failed,
    Refused,
    Cancelled,
}

/// The record of a call.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    pub output: Output,
    /// Kept by the gate, whatever the tool reports.
    pub written: Vec<WrittenFile>,
    pub ran_command: bool,
    pub command_changes: CommandChanges,
    /// A person was asked at some point.
    pub was_asked: bool,
}

impl Outcome {
    pub(crate) fn new(status: Status, output: Output) -> Self {
        Self {
            status,
            output,
            written: Vec::new(),
            ran_command: false,
            command_changes: CommandChanges::default(),
            was_asked: false,
        }
    }

    /// It wrote or ran something on the strength of a setting, a rule or a flag.
    pub fn is_auto_approved(&self) -> bool {
        !self.was_asked && (self.ran_command || !self.written.is_empty())
    }

    pub fn is_error(&self) -> bool {
        !matches!(self.status, Status::Done | Status::Pending)
    }
}

impl From<Result<Output, ToolError>> for Outcome {
    fn from(result: Result<Output, ToolError>) -> Self {
        match result {
            Ok(output) => Self::new(if output.reports_failure { Status::Failed } else { Status::Done }, output),
            Err(error) => error.into(),
        }
    }
}

impl From<ToolError> for Outcome {
    fn from(error: ToolError) -> Self {
        let status = match error {
            ToolError::Failed(_) | ToolError::Broke(_) | ToolError::File(_) | ToolError::Undo(_) => Status::Failed,
            ToolError::Refused(_) | ToolError::Rejected { .. } => Status::Refused,
            ToolError::Cancelled(_) => Status::Cancelled,
        };
        let text = match &error {
            ToolError::File(error) if error.needs_user() => left_to_user(error),
            error => error.to_string(),
        };
        let summary = match &error {
            ToolError::Rejected { reason, .. } if reason.is_empty() => "You rejected this",
            ToolError::Rejected { reason, .. } => &format!("You rejected this: {reason}"),
            _ => &text,
        };
        let summary = summary.lines().next().unwrap_or_default().to_owned();
        Self::new(status, Output { is_breakdown: matches!(error, ToolError::Broke(_)), ..Output::new(text, summary) })
    }
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct CommandReport {
    /// `None` while it runs in the background.
    pub ending: Option<Ending>,
    pub background_id: Option<u32>,
    /// Stdout and stderr as a terminal would show them, without their middle if they were long.
    pub output: String,
    pub was_sandboxed: bool,
    /// Its sandbox let it change nothing.
    pub only_reads: bool,
    /// What the sandbox forbade, in sentences, once the command has ended.
    pub limits: Option<String>,
    /// The sandbox has stood in its way, whatever its status.
    pub was_blocked: bool,
    /// Its `localhost` is not this machine's.
    pub is_offline: bool,
    /// What it did to protected paths, which has been put right.
    pub repairs: Option<String>,
    /// What the gate's interceptor adds to the result.
    pub remark: Option<String>,
}

/// What a call's commands did to the workspace's files. It can be undone like any write.
#[derive(Clone, Debug, Default)]
pub struct CommandChanges {
    pub files: Vec<WrittenFile>,
    /// How many more there are.
    pub unlisted: usize,
    /// A program ran whose changes are not all known or kept.
    pub has_gaps: bool,
}

impl CommandChanges {
    pub(crate) fn extend(&mut self, more: Self) {
        self.files.extend(more.files);
        self.unlisted += more.unlisted;
        self.has_gaps |= more.has_gaps;
    }
}

/// A write that was committed.
#[derive(Clone, Debug)]
pub struct WrittenFile {
    pub path: ConfinedPath,
    /// `None` if the file is new.
    pub before: Option<Digest>,
    /// `None` if it was deleted.
    pub after: Option<Digest>,
    /// The caller supplied all of the new text, and not only a passage.
    pub whole: bool,
    /// The user edited the change before accepting it.
    pub is_amended: bool,
    /// The text before and after, if a tool wrote it and it is not too long to show.
    pub review: Option<Arc<Review>>,
    pub added: usize,
    pub removed: usize,
}

/// The size of the change, as in "+3 −1".
impl fmt::Display for WrittenFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "+{} −{}", self.added, self.removed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_result_fits_and_keeps_both_ends() {
        for middle in ["test é ... ok\n".repeat(500), "é".repeat(5000)] {
            for room in 200..700 {
                let mut output = Output::new(format!("[Command]\n{middle}\n3 failed, 497 passed"), "");
                output.cut_to(room);
                let text = output.text;
                assert!(text.len() <= room && text.contains(CUT_NOTE), "{text}");
                assert!(text.starts_with("[Command]\n") && text.ends_with("\n3 failed, 497 passed"), "{text}");
            }
        }
    }
}
