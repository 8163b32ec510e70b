use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Map<String, Value>,
    /// The values were raw text between tags, where a final line break may be mere layout.
    #[serde(skip)]
    pub is_raw: bool,
}

/// What can be shown while a reply streams. Call markup is never among it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delta {
    Text(String),
    Reasoning(String),
    /// The model has begun to write a call to this tool.
    Call(String),
    /// All the text so far has turned out to be reasoning.
    Retract,
}

/// Why the service ended a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Complete,
    /// Complete, and the service says that it holds a call.
    WithCall,
    CutOff,
    /// The service took something in it for a call, and failed to read it.
    Garbled,
}

/// Why a call, or a whole reply, may not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// For the model: what was wrong, and what to do.
    pub reason: String,
    /// The tools that it was trying to call, as far as that is known.
    pub tools: Vec<String>,
}

impl Malformed {
    /// What was wrong, without the advice for the model: the first sentence of the reason.
    pub fn problem(&self) -> &str {
        self.reason.find(". ").map_or(&self.reason, |end| &self.reason[..=end])
    }

    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), tools: Vec::new() }
    }

    pub(crate) fn needs_json(tool: &str, problem: &str) -> Self {
        let advice =
            format!("If its text holds these very tags, give the arguments as one JSON object: <{tool}>{{…}}</{tool}>");
        Self::call(tool, format!("{problem}{advice}"))
    }

    pub(crate) fn call(tool: &str, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), tools: vec![tool.to_owned()] }
    }
}

/// A call, or why it cannot be read.
pub type Attempt = Result<ToolCall, Malformed>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Empty if the reply is malformed.
    pub calls: Vec<ToolCall>,
    pub text: String,
    pub reasoning: String,
    pub malformed: Option<Malformed>,
    /// If only some of a malformed reply's calls are wrong: all of them, in order. Otherwise empty.
    pub attempts: Vec<Attempt>,
    /// The reply as it goes into the conversation: without reasoning, and without results that the model made up.
    pub transcript: String,
    /// Its reasoning had no opener, so any of this model's text may turn out to be reasoning until a reply ends.
    pub has_unopened_reasoning: bool,
}
