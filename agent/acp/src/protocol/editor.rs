//! What Helve asks of the editor: approvals, its buffers and its debugger.

use std::path::PathBuf;
use std::sync::Arc;

use helve_conversation::ApprovalId;
use helve_gate::{JobHandle, Offer, Review, RuleScope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Characters that could hide or reorder text are spelled out in all of it but `review`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Approve {
    /// `null` for an MCP client's call, which belongs to the workspace.
    pub(crate) session_id: Option<String>,
    pub(crate) id: ApprovalId,
    /// The call that asks. It may ask more than once.
    pub(crate) job: JobHandle,
    pub(crate) caller: String,
    pub(crate) title: String,
    pub(crate) caution: Option<String>,
    /// The command to run, or the address to fetch.
    pub(crate) command: Option<String>,
    pub(crate) plan: Option<String>,
    /// Set for every question. It may be empty.
    pub(crate) choices: Option<Vec<String>>,
    /// It asks for a `reply` that must be neither shown nor stored.
    pub(crate) is_secret: bool,
    pub(crate) review: Option<Arc<Review>>,
    /// Set if the answer may be `remember`.
    pub(crate) offer: Option<Offer>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "camelCase")]
pub(crate) enum Answer {
    Accept,
    /// Accepts a change, with this text for the file, or this plan, in place of the proposed one.
    Amend {
        text: String,
    },
    /// Accepts, and keeps the offered rule or else `rule`. If that is wrong, Helve asks again and says why. `text` is as
    /// for `amend`.
    Remember {
        scope: RuleScope,
        rule: Option<String>,
        text: Option<String>,
    },
    Reject {
        reason: String,
    },
    /// Answers a question, or approves a plan with this remark.
    Reply {
        text: String,
    },
}

/// A change was accepted, and then could not be made.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Unwritten {
    pub(crate) job: JobHandle,
    pub(crate) reason: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct BeforeWrite {
    pub(crate) path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Buffer {
    pub(crate) has_unsaved_edits: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct AfterWrite {
    pub(crate) path: PathBuf,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NewErrors {
    pub(crate) errors: Vec<String>,
}

/// A request of the Debug Adapter Protocol, for the session that Helve follows, or one of the `helve/…` commands.
#[derive(Serialize, JsonSchema)]
pub(crate) struct DebugRequest {
    pub(crate) command: String,
    pub(crate) arguments: Value,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct DebugResponse {
    pub(crate) body: Value,
    pub(crate) error: Option<String>,
}

/// An event of the session that Helve follows.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct DebugEvent {
    pub(crate) event: String,
    #[serde(default)]
    pub(crate) body: Value,
}
