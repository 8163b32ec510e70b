use std::sync::Arc;

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;

use crate::JobHandle;

/// Something that only a person can decide.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    /// The call that waits for the decision.
    pub job: JobHandle,
    /// Who asks.
    pub caller: String,
    /// What for, as in "Edit src/cart.py", or the question.
    pub title: String,
    #[serde(flatten)]
    pub detail: Detail,
    /// Why this one deserves a closer look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caution: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Detail {
    /// A change to a file, as a unified diff.
    Write {
        diff: String,
    },
    Command {
        command: String,
    },
    Read,
    /// The answer may be one of the choices, or any other text.
    Question {
        choices: Vec<String>,
    },
}

impl Detail {
    /// The diff or the command.
    pub fn text(&self) -> &str {
        match self {
            Self::Write { diff: text } | Self::Command { command: text } => text,
            Self::Read | Self::Question { .. } => "",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Accept,
    /// With the person's reason, which may be empty.
    Reject(String),
    /// To a question.
    Answer(String),
    /// Nobody could be asked after all.
    Unanswered,
}

/// A way to ask a person.
pub trait Approver: Send + Sync {
    /// Dropping the future withdraws the proposal.
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision>;
}
