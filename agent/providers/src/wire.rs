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
    /// Other words than its name by which a refusal points to it. `None` if it must never be dropped.
    pub(crate) blamed_by: Option<&'static [&'static str]>,
}

impl Parameter {
    pub(crate) fn required(name: &'static str, value: Value) -> Self {
        Self { name, value, blamed_by: None }
    }

    pub(crate) fn optional(name: &'static str, value: Value, blamed_by: &'static [&'static str]) -> Self {
        Self { name, value, blamed_by: Some(blamed_by) }
    }
}
