//! The request formats that services take.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wire {
    OpenAi,
    Ollama,
    Anthropic,
}

/// A field of a request, beside the model and the messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) value: Value,
    /// Words besides `name` by which an error refers to it. `None` if it must never be dropped.
    pub(crate) error_words: Option<&'static [&'static str]>,
}

impl Parameter {
    pub(crate) fn required(name: &'static str, value: Value) -> Self {
        Self { name, value, error_words: None }
    }

    pub(crate) fn optional(name: &'static str, value: Value, error_words: &'static [&'static str]) -> Self {
        Self { name, value, error_words: Some(error_words) }
    }
}
