//! What a tool returns, and what the gate makes of it.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use helve_workspace::{ConfinedPath, Digest, FileError};
use schemars::JsonSchema;
use serde::Serialize;

/// A tool's result.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// What the caller reads.
    pub text: String,
    /// A few words for a person, such as "12 lines".
    pub summary: String,
    pub excerpt: Option<Excerpt>,
}

impl Output {
    pub fn new(text: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { text: text.into(), summary: summary.into(), excerpt: None }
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

/// Why a call did not do its work. The message is for the caller, and names the next step.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Failed(String),
    /// The user or the policy said no.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Cancelled(String),
    #[error(transparent)]
    File(#[from] FileError),
}

impl ToolError {
    pub fn cancelled() -> Self {
        Self::Cancelled("The call was cancelled, and nothing was written.".to_owned())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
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
}

impl Outcome {
    pub fn is_error(&self) -> bool {
        !matches!(self.status, Status::Done | Status::Pending)
    }
}

impl From<ToolError> for Outcome {
    fn from(error: ToolError) -> Self {
        let status = match error {
            ToolError::Failed(_) | ToolError::File(_) => Status::Failed,
            ToolError::Refused(_) => Status::Refused,
            ToolError::Cancelled(_) => Status::Cancelled,
        };
        let text = error.to_string();
        let summary = text.lines().next().unwrap_or_default().to_owned();
        Self { status, output: Output::new(text, summary), written: Vec::new() }
    }
}

/// A write that was committed.
#[derive(Clone, Debug)]
pub struct WrittenFile {
    pub path: ConfinedPath,
    /// `None` if the file is new.
    pub before: Option<Digest>,
    pub after: Digest,
    /// The caller supplied all of the new text, and not only a passage.
    pub whole: bool,
    pub added: usize,
    pub removed: usize,
}

/// The size of the change, as in "+3 −1".
impl fmt::Display for WrittenFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "+{} −{}", self.added, self.removed)
    }
}
