use helve_providers::ProviderError;

use crate::TurnEnd;

/// Why a turn ends without an answer, with a message for the user.
pub(crate) struct Halt(pub(crate) TurnEnd, pub(crate) String);

impl Halt {
    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self(TurnEnd::Failed, message.into())
    }

    pub(crate) fn interrupted() -> Self {
        Self(TurnEnd::Interrupted, "Interrupted.".to_owned())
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
