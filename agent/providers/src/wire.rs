//! The formats in which services speak.

pub(crate) mod anthropic;
pub(crate) mod ollama;
pub(crate) mod ollama_context;
pub(crate) mod openai;

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::frame::Frame;
use crate::quirks::Quirks;
use crate::{Image, Message, Role};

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
    value: Value,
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

/// A chat request. The text is borrowed, since it is most of it.
#[derive(Serialize)]
pub(crate) struct ChatBody<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: Vec<WireMessage<'a>>,
    stream: bool,
    #[serde(flatten)]
    parameters: Map<String, Value>,
}

#[derive(Serialize)]
struct WireMessage<'a> {
    role: Role,
    content: Content<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Escaped(&'a RawValue),
    Parts(Vec<Value>),
}

/// Reads the frames of one reply.
pub(crate) enum Decoder {
    OpenAi,
    Ollama,
    Anthropic(anthropic::Decoder),
}

impl Decoder {
    pub(crate) fn new(wire: Wire) -> Self {
        match wire {
            Wire::OpenAi => Self::OpenAi,
            Wire::Ollama => Self::Ollama,
            Wire::Anthropic => Self::Anthropic(anthropic::Decoder::default()),
        }
    }

    pub(crate) fn decode(&mut self, event: &Value) -> Frame {
        match self {
            Self::OpenAi => openai::decode(event),
            Self::Ollama => ollama::decode(event),
            Self::Anthropic(decoder) => decoder.decode(event),
        }
    }
}

impl Wire {
    pub(crate) fn body<'a>(
        self,
        model: &'a str,
        messages: &'a [Message],
        parameters: &[Parameter],
        quirks: &Quirks,
    ) -> ChatBody<'a> {
        let (mut system, messages) = match messages.split_first() {
            Some((first, rest))
                if first.role == Role::System && (self == Self::Anthropic || quirks.has_no_system_role) =>
            {
                (Some(&*first.content), rest)
            }
            _ => (None, messages),
        };
        let mut folded = system.take_if(|_| quirks.has_no_system_role);
        let convert = |message: &'a Message| {
            let mut text = Cow::from(&*message.content);
            if let Some(system) = folded.take() {
                text = format!("{system}\n\n{text}").into();
            }
            if quirks.has_no_images && !message.images.is_empty() {
                text.to_mut().push_str("\n\n[An image was attached, which you cannot be shown.]");
            }
            let mut converted =
                self.message(message.role, text, if quirks.has_no_images { &[] } else { &message.images });
            // Text that is still borrowed is the message's own, unchanged.
            if let Content::Text(Cow::Borrowed(_)) = converted.content
                && let Some(escaped) = message.content.escaped()
            {
                converted.content = Content::Escaped(escaped);
            }
            converted
        };
        let parameters =
            parameters.iter().map(|parameter| (parameter.name.to_owned(), parameter.value.clone())).collect();
        ChatBody { model, system, messages: messages.iter().map(convert).collect(), stream: true, parameters }
    }

    fn message<'a>(self, role: Role, text: Cow<'a, str>, images: &'a [Image]) -> WireMessage<'a> {
        let part = match self {
            Self::OpenAi if !images.is_empty() => openai::image_part,
            Self::Anthropic if !images.is_empty() => anthropic::image_part,
            _ => {
                return WireMessage {
                    role,
                    content: Content::Text(text),
                    images: images.iter().map(|image| &*image.base64).collect(),
                };
            }
        };
        let parts = images.iter().map(part).chain([serde_json::json!({ "type": "text", "text": text })]);
        WireMessage { role, content: Content::Parts(parts.collect()), images: Vec::new() }
    }
}
