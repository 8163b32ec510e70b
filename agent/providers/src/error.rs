use serde_json::Value;

use crate::overflow;
use crate::retry::Retry;

const MAX_QUOTED_CHARS: usize = 600;
const NO_MESSAGE: &str = "(no message)";

/// Each message names the cause and what the user can do. None holds a key.
#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error("The base URL must start with http:// or https://, as in http://localhost:8080/v1.")]
    BadUrl,
    #[error(
        "No model service is set, and no Ollama, LM Studio or llama.cpp answers on this machine. \
         Start one, add one to `providers` in the settings, or give --base-url URL --model NAME."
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
            Self::Unreachable { was_connected: true, .. } => Retry::Soon,
            _ => Retry::Never,
        }
    }

    /// Some servers look for calls in every reply, and fail the reply when one is not in their own format.
    pub(crate) fn is_garbled_call(&self) -> bool {
        let signs = [
            "tool_use_failed",
            "error parsing tool call",
            "failed to parse tool call",
            "failed to parse input at pos",
            "xml syntax error",
        ];
        signs.iter().any(|sign| self.service_message().contains(sign))
    }

    pub fn is_about_key(&self) -> bool {
        matches!(self, Self::Refused { status: 401 | 403, .. })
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

    /// Whether the request was too long for the model's context.
    pub fn is_overflow(&self) -> bool {
        overflow::is_mentioned(&self.service_message())
    }
}

/// The error in a JSON body or event, in any of the shapes that services use.
pub(crate) fn error_in(body: &Value) -> Option<String> {
    let body = body.get(0).unwrap_or(body);
    let error = [&body["error"], &body["x_groq"]["error"], &body["choices"][0]["error"]]
        .into_iter()
        .find(|error| !error.is_null());
    let error = error.or_else(|| (body["object"] == "error" || body["type"] == "error").then_some(body))?;
    let message = error.as_str().or_else(|| error["message"].as_str()).map_or_else(|| error.to_string(), str::to_owned);
    // The message alone may not name the parameter or the kind of fault.
    let labels = [&error["param"], &error["code"]]
        .into_iter()
        .filter_map(Value::as_str)
        .filter(|label| !message.contains(label));
    let window = error["n_ctx"].as_u64().map(|tokens| format!("n_ctx {tokens}"));
    let labels: Vec<&str> = labels.chain(window.as_deref()).collect();
    Some(if labels.is_empty() { message } else { format!("{message} ({})", labels.join(", ")) })
}

/// A short description of an unexpected response body.
pub(crate) fn describe_body(body: &str) -> String {
    let body = body.trim();
    if let Ok(json) = serde_json::from_str::<Value>(body) {
        let plain = || json["message"].as_str().or_else(|| json["detail"].as_str()).map(str::to_owned);
        return error_in(&json).or_else(plain).unwrap_or_else(|| body.to_owned());
    }
    if body.starts_with('<') {
        let title = body.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
        let title = title.map(|(title, _)| format!(" titled \"{}\"", title.trim())).unwrap_or_default();
        return format!(
            "an HTML page{title}. A proxy or sign-in page may be in the way, or the base URL may be wrong."
        );
    }
    if body.is_empty() { NO_MESSAGE.to_owned() } else { body.to_owned() }
}

pub(crate) fn clip(message: &str) -> String {
    helve_wording::clip(message, MAX_QUOTED_CHARS)
}
