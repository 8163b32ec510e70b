//! The formats in which services speak.

pub(crate) mod ollama;
pub(crate) mod ollama_context;
pub(crate) mod openai;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::reply::Decoded;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wire {
    OpenAi,
    Ollama,
}

impl Wire {
    pub(crate) fn decode(self, frame: &Value, into: &mut Decoded) {
        match self {
            Self::OpenAi => openai::decode(frame, into),
            Self::Ollama => ollama::decode(frame, into),
        }
    }
}

/// A chat request. The messages are borrowed, since they are most of it.
#[derive(Serialize)]
pub(crate) struct ChatBody<'a> {
    pub(crate) model: &'a str,
    pub(crate) messages: &'a [crate::Message],
    pub(crate) stream: bool,
    #[serde(flatten)]
    pub(crate) parameters: Map<String, Value>,
}
