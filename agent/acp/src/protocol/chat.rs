//! What a window sends to a chat, and what it is told of one.

use std::sync::Arc;

use helve_conversation::EventKind;
use helve_gate::ApprovalMode;
use helve_session::{Change, Draft, EntryId, Queue, RequestId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// It is answered at once. What comes of it follows as updates.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunCommand {
    pub(crate) session_id: String,
    pub(crate) command: ChatCommand,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum ChatCommand {
    /// It waits for the running turn, and is returned if that ends without an answer.
    Send {
        message: Draft,
    },
    /// Like `send`, with the message as a bug to find with the debugger.
    Debug {
        message: Draft,
    },
    /// Restores the files that were changed for the message of this number.
    Undo {
        number: usize,
    },
    /// Takes the files and the chat back to before the message of this number.
    Rewind {
        number: usize,
    },
    Compact,
    /// Goes on with the last turn, or sends its message again if the conversation never took it.
    Retry,
    /// Returns a waiting message.
    Unqueue {
        id: RequestId,
    },
    /// Ends the running turn, and returns all waiting messages.
    Stop,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReadResult {
    pub(crate) session_id: String,
    pub(crate) call: EntryId,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct CallResult {
    /// What the model received. `null` if the call has had no result.
    pub(crate) text: Option<Arc<str>>,
}

/// A loaded session's past comes as one of these, before the answer to `session/load`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Events {
    pub(crate) session_id: String,
    pub(crate) events: Vec<EventKind>,
}

/// What has changed in a session. A session's first one has all of it, and comes before the answer that opens it.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChatUpdate {
    pub(crate) session_id: String,
    /// Only in the first. It is the same as on an earlier connection if the chat has stayed open since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) instance: Option<String>,
    /// `_helve/models` may have a new answer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_new_model: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) status: Option<helve_session::Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) queue: Option<Queue>,
    /// The primary agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent: Option<String>,
    /// Comes with each status. The config option `approvals` changes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) approval_mode: Option<ApprovalMode>,
    /// The message with this id has been taken, and will not be returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) taken: Option<String>,
    /// Messages to put back into the message box, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) returned: Vec<Draft>,
}
