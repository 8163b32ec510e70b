use std::sync::Arc;

use helve_gate::{Arguments, JobHandle, Proposal, Status};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::mpsc;

use crate::Account;

/// Something that happened in a conversation. `helve run --json` prints one on each line. A reader should pass over
/// types and fields that it does not know.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Event {
    pub conversation: Arc<str>,
    pub agent: Arc<str>,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum EventKind {
    /// A model has been found for the user's message.
    TurnStarted {
        provider: String,
        model: String,
    },
    /// A request is going to the model. Steps count from 1.
    StepStarted {
        step: u32,
    },
    /// More of the reply's prose.
    Text {
        text: String,
    },
    /// More of the model's reasoning.
    Reasoning {
        text: String,
    },
    /// This reply's text so far has turned out to be reasoning.
    TextRetracted,
    /// The model has begun to write a call. It may yet not run.
    WritingCall {
        tool: String,
    },
    /// The reply is whole, and `text` is all of its prose. A final one is the turn's answer.
    ReplyEnded {
        text: String,
        is_final: bool,
    },
    /// Nothing in the reply ran, and the model is told why.
    ReplyMalformed {
        problem: String,
    },
    /// `subject` is the call's main argument.
    CallStarted {
        call: u64,
        tool: String,
        subject: String,
        arguments: Arguments,
    },
    /// A call waits for the user's decision.
    ApprovalRequested {
        proposal: Arc<Proposal>,
    },
    /// A proposal was decided or withdrawn.
    ApprovalClosed {
        job: JobHandle,
    },
    /// `result` is the text that the model receives, and `summary` a few words for a person.
    CallEnded {
        call: u64,
        status: Status,
        summary: String,
        result: String,
    },
    Notice {
        level: Level,
        message: String,
    },
    /// Always a turn's last event. `message` is the answer, or else says why there is none.
    TurnEnded {
        end: TurnEnd,
        message: String,
        account: Account,
        tokens: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Info,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TurnEnd {
    Answered,
    Failed,
    Interrupted,
    StepLimit,
    TokenBudget,
    ContextLimit,
    BadReplies,
    RepeatedCall,
}

/// The sending side of a conversation's events.
#[derive(Clone)]
pub(crate) struct Events {
    pub(crate) conversation: Arc<str>,
    pub(crate) agent: Arc<str>,
    pub(crate) sender: mpsc::UnboundedSender<Event>,
}

impl Events {
    pub(crate) fn emit(&self, kind: EventKind) {
        // A front end that has gone also closes the commands, and that stops the turn.
        let _ = self.sender.send(Event {
            conversation: Arc::clone(&self.conversation),
            agent: Arc::clone(&self.agent),
            kind,
        });
    }

    pub(crate) fn warn(&self, message: String) {
        self.emit(EventKind::Notice { level: Level::Warning, message });
    }
}
