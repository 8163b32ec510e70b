//! What passes between a session and its viewers.

use std::sync::Arc;

use helve_conversation::{ApprovalId, Event, EventKind, Request, TurnEnd, UserMessage};
use helve_gate::Decision;
use helve_providers::Image;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approvals::Approval;
use crate::entry::{Change, Entry, Status};

#[derive(Debug)]
pub enum Command {
    /// A plain message joins the running turn at its next step. Otherwise it runs after the requests before it, or is
    /// handed back if one of those ends without an answer.
    Send(Request),
    /// Like `Send`, and harmless to repeat with the same id. The sender is then told again what became of it.
    SendOnce(String, Request),
    /// Restores the files that were changed for the message of this number.
    Undo(usize),
    /// Takes the files and the chat back to before the message of this number.
    Rewind(usize),
    /// Summarises the conversation. If the last turn ended for lack of room, it is then retried.
    Compact,
    /// Goes on with the last turn, or sends its message again if the conversation never took it.
    Retry,
    /// Hands a waiting message back.
    Unqueue(RequestId),
    /// Ends the running turn, and hands back all waiting messages.
    Stop,
    Decide(ApprovalId, Decision),
}

#[derive(Debug)]
pub struct Snapshot {
    pub entries: Vec<Entry>,
    pub status: Status,
    pub queue: Queue,
    pub approvals: Vec<Approval>,
    /// What has led to it. Only a shared session keeps them.
    pub events: Arc<Vec<EventKind>>,
}

#[derive(Clone, Debug)]
pub enum Update {
    /// For a viewer that prints or forwards the stream. One that draws the transcript does not need it.
    Event(Arc<Event>),
    Transcript(Change),
    Status(Status),
    Queue(Queue),
    Asked(Approval),
    /// Another viewer's message has begun or joined a turn.
    Said(String),
    /// What another viewer has decided. The transcript has it too.
    Decided(String),
    /// Somebody has changed the agent or the approval mode, or else the model or its settings.
    Options {
        is_model: bool,
    },
    /// This viewer's message with this id will not be handed back.
    Taken(String),
    /// Messages for this viewer's message box, oldest first.
    Returned(Vec<Draft>),
    /// A request of this viewer's has ended, or has been taken out of the queue.
    Finished(Finished),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct RequestId(pub(crate) u64);

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Queue {
    /// The running message, until it is part of the conversation.
    pub starting: Option<Draft>,
    pub waiting: Vec<Queued>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Queued {
    pub id: RequestId,
    /// The start of the message, or the name of the command.
    pub label: String,
    /// `None` if it was not typed.
    pub draft: Option<Draft>,
}

/// A message as a message box holds it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    pub text: String,
    /// Mentions that were chosen from a menu, and so may hold spaces.
    pub picked: Vec<String>,
    /// The queue leaves them out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// The sender's own. A message is taken only once for each id, so it can be sent again after a lost connection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub id: RequestId,
    pub end: TurnEnd,
    /// The answer, or why there is none.
    pub message: String,
    /// The plain message, if the turn failed before the conversation took it.
    pub unkept: Option<Draft>,
}

impl Finished {
    /// A message that has failed in any other way stays in the chat, where a panel has a button to retry it.
    pub fn for_message_box(&self) -> Option<&Draft> {
        self.unkept.as_ref().filter(|_| matches!(self.end, TurnEnd::ContextLimit | TurnEnd::Interrupted))
    }
}

impl From<Draft> for Request {
    fn from(Draft { text, picked, images, .. }: Draft) -> Self {
        Self::parse(UserMessage { text, picked, images, ..UserMessage::default() })
    }
}
