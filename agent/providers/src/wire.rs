//! The request formats that services take.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wire {
    OpenAi,
    Responses,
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
    /// It holds the effort's level, so a lower one may do where it is refused.
    pub(crate) is_effort: bool,
}

impl Parameter {
    pub(crate) fn required(name: &'static str, value: Value) -> Self {
        Self { name, value, error_words: None, is_effort: false }
    }

    pub(crate) fn optional(name: &'static str, value: Value, error_words: &'static [&'static str]) -> Self {
        Self { name, value, error_words: Some(error_words), is_effort: false }
    }

    pub(crate) fn effort(name: &'static str, value: Value) -> Self {
        Self { is_effort: true, ..Self::optional(name, value, &["effort"]) }
    }
}

impl Wire {
    /// The field that makes a reply fit `schema`. Anthropic's is shared with the effort, and is not used.
    pub(crate) fn output_format(self, schema: &Value) -> Option<Parameter> {
        // More services have this JSON mode than take a schema.
        let is_any_object = *schema == json!({ "type": "object" });
        let (name, value) = match self {
            Self::OpenAi if is_any_object => ("response_format", json!({ "type": "json_object" })),
            Self::Responses if is_any_object => ("text", json!({ "format": { "type": "json_object" } })),
            Self::OpenAi => (
                "response_format",
                json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } }),
            ),
            Self::Responses => {
                ("text", json!({ "format": { "type": "json_schema", "name": "reply", "schema": schema } }))
            }
            Self::Ollama => ("format", schema.clone()),
            Self::Anthropic => return None,
        };
        Some(Parameter::required(name, value))
    }
}
