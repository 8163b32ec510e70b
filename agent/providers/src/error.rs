use crate::error_body::NO_MESSAGE;
use crate::overflow;
use crate::retry::Retry;
use crate::wire::Wire;

/// Some servers look for calls in every reply, and fail the reply with these words when one is not in their format.
const GARBLED_CALL: [&str; 9] = [
    "tool_use_failed",
    "error parsing tool call",
    "failed to parse tool call",
    "failed to parse input at pos",
    "xml syntax error",
    "does not match the expected peg-",
    "tool call parsing failed",
    "invalid tool call",
    "tool choice is none, but",
];
/// How the errors of Ollama's parsers begin. Some are Go's own.
const OLLAMA_PARSERS: [&str; 8] = [
    "failed to parse json",
    "expected element type",
    "empty function name",
    "incomplete glm tool call",
    "mismatched arg_key",
    "invalid character",
    "unexpected end of json input",
    "json: cannot unmarshal",
];
/// How services turn down a model that has only the Responses API.
const RESPONSES_ONLY: [&str; 5] = [
    "v1/responses",
    "responses api",
    "not supported in the v1/chat/completions",
    "not accessible via the /chat/completions",
    "chatcompletion operation does not work",
];

/// A 403 with one of these is about the request's text, and not about the key.
pub(crate) const MODERATION: [&str; 4] = ["moderation", "flagged", "guardrail", "content_policy"];

/// Each message names the cause and what the user can do. None holds a key.
#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error("The base URL must start with http:// or https://, as in http://localhost:8080/v1.")]
    BadUrl,
    #[error(
        "No model service is set, and no Ollama, LM Studio or llama.cpp answers on this machine. \
         Start one, run `helve` alone to set one up, or give --base-url URL --model NAME."
    )]
    NoneFound,
    #[error("{provider} has no chat model. {advice}")]
    NoModel { provider: String, advice: &'static str },
    #[error("Cannot reach {provider} at {address}: {cause}. Check that it is running, and that the URL is right.")]
    Unreachable { provider: String, address: String, cause: String, was_connected: bool },
    #[error(
        "The certificate of {provider} is not trusted ({cause}). If your organisation has its own certificate \
         authority, name its PEM file in this provider's `caFile`."
    )]
    Certificate { provider: String, cause: String },
    #[error("{provider} answered {status}: {message}\n{advice}")]
    Refused { provider: String, status: u16, message: String, advice: String, retry: Retry },
    #[error("{provider} reported an error: {message}")]
    Reported { provider: String, message: String },
    #[error("The reply from {provider} {problem}")]
    Broken { provider: String, problem: String },
    #[error("The reply from {provider} {problem}, so nothing in it was run. Try again.")]
    Interrupted { provider: String, problem: String },
    #[error("The model on {provider} declined: {reason}\nReword the request, or use another model.")]
    Declined { provider: String, reason: String },
    #[error("{provider} cannot be used: {problem}")]
    Setup { provider: String, problem: String },
}

impl ProviderError {
    /// The service's own error message, in lower case.
    pub(crate) fn service_message(&self) -> String {
        match self {
            Self::Refused { message, .. } | Self::Reported { message, .. } => message.to_lowercase(),
            _ => String::new(),
        }
    }

    pub(crate) fn retry(&self) -> Retry {
        match self {
            Self::Refused { retry, .. } if !self.is_overflow() => *retry,
            Self::Unreachable { was_connected: true, .. } | Self::Interrupted { .. } => Retry::Soon,
            _ => Retry::Never,
        }
    }

    pub(crate) fn mentions(&self, phrases: &[&str]) -> bool {
        let message = self.service_message();
        phrases.iter().any(|phrase| message.contains(phrase))
    }

    pub(crate) fn is_garbled_call(&self, wire: Wire) -> bool {
        let message = self.service_message();
        // Ollama's parsers know no tool, since none was declared.
        let is_from_parser = ["eof", "unexpected eof"].contains(&message.as_str())
            || OLLAMA_PARSERS.iter().any(|start| message.starts_with(start))
            || (message.starts_with("tool '") && message.ends_with("' not found"));
        self.mentions(&GARBLED_CALL) || (wire == Wire::Ollama && is_from_parser)
    }

    pub(crate) fn asks_for_responses(&self) -> bool {
        matches!(self, Self::Refused { status: 400 | 404, .. }) && self.mentions(&RESPONSES_ONLY)
    }

    pub fn is_about_key(&self) -> bool {
        matches!(self, Self::Refused { status: 401 | 403, .. })
            && !self.mentions(&MODERATION)
            && !self.is_out_of_quota()
    }

    /// Some services say no more than this of a request that is too long.
    pub fn is_too_large(&self) -> bool {
        matches!(self, Self::Refused { status: 413, .. })
    }

    /// The service works, but will not take this request.
    pub fn is_bad_request(&self) -> bool {
        matches!(self, Self::Refused { status: 400 | 413 | 422, .. })
    }

    /// A 400 with no body, which is how Cerebras reports an overflow.
    pub fn is_unexplained(&self) -> bool {
        matches!(self, Self::Refused { status: 400, message, .. } if message == NO_MESSAGE)
    }

    /// The size of the model's window, if the service has named it.
    pub fn named_window(&self) -> Option<u64> {
        overflow::window_in(&self.service_message())
    }

    /// How long the service has asked to wait.
    pub fn retry_after(&self) -> Option<std::time::Duration> {
        if let Retry::After(wait) = self.retry() { Some(wait) } else { None }
    }

    pub fn is_out_of_quota(&self) -> bool {
        self.retry() == Retry::OutOfQuota
    }

    /// The service has refused the request in a way that asking again cannot change.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Refused { retry: Retry::Never | Retry::OutOfQuota, .. })
    }

    /// Whether the request was too long for the model's context.
    pub fn is_overflow(&self) -> bool {
        overflow::is_mentioned(&self.service_message())
    }
}
