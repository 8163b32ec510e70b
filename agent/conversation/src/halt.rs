use helve_gate::ToolError;
use helve_providers::ProviderError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TurnEnd {
    Answered,
    Failed,
    /// The service wants a key, or another one.
    KeyRefused,
    Interrupted,
    StepLimit,
    TokenBudget,
    ContextLimit,
    BadReplies,
    RepeatedCall,
    /// A goal cannot be verified.
    Blocked,
}

/// Why a turn ends without an answer, with a message for the user.
#[derive(Clone, Debug)]
pub struct Halt(pub TurnEnd, pub String);

impl Halt {
    pub fn failed(message: impl Into<String>) -> Self {
        Self(TurnEnd::Failed, message.into())
    }

    pub fn interrupted() -> Self {
        Self(TurnEnd::Interrupted, "Interrupted.".to_owned())
    }

    pub fn blocked(reason: impl Into<String>) -> Self {
        Self(TurnEnd::Blocked, reason.into())
    }

    pub(crate) fn into_tool_error(self) -> ToolError {
        if self.0 == TurnEnd::Interrupted { ToolError::Cancelled(self.1) } else { ToolError::Failed(self.1) }
    }

    pub(crate) fn out_of_context(detail: &str) -> Self {
        let advice = "Start a new chat, or send /compact to summarise this one.";
        Self(TurnEnd::ContextLimit, format!("The conversation no longer fits the model's context. {advice}\n{detail}"))
    }
}

impl From<ProviderError> for Halt {
    fn from(error: ProviderError) -> Self {
        let message = error.to_string();
        if error.is_overflow() {
            Self::out_of_context(message.lines().next().unwrap_or_default())
        } else if error.is_about_key() {
            Self(TurnEnd::KeyRefused, message)
        } else {
            Self::failed(message)
        }
    }
}
