use std::sync::Arc;

use helve_gate::{Arguments, JobHandle, Proposal, Status, Todo, ToolKind};
use helve_workspace::TurnId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Account, ContextUse, GoalStatus, TurnEnd};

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
    /// Always a turn's first event: the user's message, as it was typed.
    Message {
        text: String,
    },
    /// A model has been found for the user's message.
    TurnStarted {
        provider: String,
        model: String,
    },
    Mention(Mention),
    /// The user's message has this many images.
    ImagesAttached {
        count: usize,
    },
    /// The message is now part of the conversation. `number` is how `/undo` and `/rewind` name it.
    MessageKept {
        number: usize,
        turn: TurnId,
    },
    /// The message has reached no model, and is saved for `/retry`. That happens only where a person is there.
    MessageUnsent,
    /// A request is going to the model. Steps count from 1.
    StepStarted {
        step: u32,
        context: ContextUse,
    },
    /// The request has failed for `cause`, and is sent again at `until`, in milliseconds since 1970. `message` says both.
    Retrying {
        message: String,
        cause: String,
        until: i64,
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
    /// The reply is whole, and `text` is all of its prose. A final one has no call: it is the turn's answer, unless
    /// `checkCommand` then fails, a small model is sent back to work, or it is a plan that the user responds to.
    ReplyEnded {
        text: String,
        is_final: bool,
    },
    /// Nothing in the reply ran, and the model is told why.
    ReplyMalformed {
        problem: String,
    },
    /// A call's row reads `verb subject`, as in "Read src/a.rs". `subject` is its main argument.
    CallStarted {
        call: u64,
        tool: String,
        kind: ToolKind,
        verb: String,
        subject: String,
        arguments: Arguments,
    },
    /// More of what a command prints. Of a flood, only a part comes this way.
    CallOutput {
        call: u64,
        text: String,
    },
    /// A call waits for the user's decision.
    ApprovalRequested {
        id: ApprovalId,
        proposal: Arc<Proposal>,
    },
    /// A proposal was decided or withdrawn.
    ApprovalClosed {
        id: ApprovalId,
        job: JobHandle,
    },
    /// `result` is the text that the model receives, and `summary` a few words for a person.
    CallEnded {
        call: u64,
        status: Status,
        summary: String,
        result: String,
        was_asked: bool,
        /// It wrote or ran something without asking.
        is_auto_approved: bool,
        /// If it wrote exactly one file.
        #[serde(skip)]
        size: Option<ChangeSize>,
        /// The files that it wrote. A reopened conversation has none.
        #[serde(skip)]
        changes: Vec<Arc<helve_gate::Review>>,
    },
    /// An event of the subagent that this `delegate` or `worker` call runs. Its approvals are not among them: they come
    /// like any.
    Subagent {
        call: u64,
        name: Arc<str>,
        event: Box<EventKind>,
    },
    /// How the turn's goal stands now. Each replaces the one before.
    Goal {
        board: Arc<GoalStatus>,
    },
    /// A message that was sent during the turn has reached the model.
    Interjection {
        text: String,
    },
    /// The agent's todo list. Each replaces the one before.
    Todos {
        todos: Vec<Todo>,
    },
    /// How full the window is, after a change that no request has followed yet.
    ContextChanged {
        context: ContextUse,
    },
    /// From here on, this is the primary agent.
    AgentChanged {
        name: String,
    },
    /// The files that were changed for this message are as they were before it, except those `kept`.
    Undone {
        number: usize,
        kept: Vec<String>,
    },
    /// This message, and all after it, no longer count.
    Rewound {
        number: usize,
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
        /// How full the window is now, if a model was used.
        #[serde(skip_serializing_if = "Option::is_none")]
        context: Option<ContextUse>,
    },
}

impl EventKind {
    /// The event itself, however deep the subagent is that it comes from.
    pub fn innermost(&self) -> &Self {
        if let Self::Subagent { event, .. } = self { event.innermost() } else { self }
    }
}

/// Names one question. A job can ask several, and an answer to one must not decide the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ApprovalId(u64);

impl ApprovalId {
    /// Random, so that a click that outlives a restart matches nothing. JavaScript's numbers hold 53 bits exactly.
    pub fn fresh() -> Self {
        Self(uuid::Uuid::new_v4().as_u64_pair().1 & ((1 << 53) - 1))
    }
}

/// In lines.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct ChangeSize {
    pub added: usize,
    pub removed: usize,
}

/// An `@path` in the user's message.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mention {
    pub path: String,
    pub is_attached: bool,
    /// What was attached, or why nothing was.
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Info,
    Warning,
}
