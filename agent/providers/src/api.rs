//! What is particular to each service's API.

pub(crate) mod anthropic;
pub(crate) mod lm_studio;
pub(crate) mod ollama;
pub(crate) mod ollama_context;
pub(crate) mod openai;
pub(crate) mod responses;

use serde_json::Value;

use crate::frame::Frame;
use crate::wire::Wire;

/// Reads the frames of one reply.
pub(crate) enum Decoder {
    OpenAi,
    Responses(responses::Decoder),
    Ollama,
    Anthropic(anthropic::Decoder),
}

impl Decoder {
    pub(crate) fn new(wire: Wire) -> Self {
        match wire {
            Wire::OpenAi => Self::OpenAi,
            Wire::Responses => Self::Responses(responses::Decoder::default()),
            Wire::Ollama => Self::Ollama,
            Wire::Anthropic => Self::Anthropic(anthropic::Decoder::default()),
        }
    }

    pub(crate) fn decode(&mut self, event: &Value) -> Frame {
        match self {
            Self::OpenAi => openai::decode(event),
            Self::Responses(decoder) => decoder.decode(event),
            Self::Ollama => ollama::decode(event),
            Self::Anthropic(decoder) => decoder.decode(event),
        }
    }
}
