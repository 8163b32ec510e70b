//! The body of a chat request.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::api::{anthropic, openai};
use crate::quirks::Quirks;
use crate::wire::{Parameter, Wire};
use crate::{Image, Message, Role};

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

impl<'a> ChatBody<'a> {
    pub(crate) fn new(
        wire: Wire,
        model: &'a str,
        messages: &'a [Message],
        parameters: &[Parameter],
        quirks: &Quirks,
    ) -> Self {
        let (mut system, messages) = match messages.split_first() {
            Some((first, rest))
                if first.role == Role::System && (wire == Wire::Anthropic || quirks.has_no_system_role) =>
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
                WireMessage::new(wire, message.role, text, if quirks.has_no_images { &[] } else { &message.images });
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
        Self { model, system, messages: messages.iter().map(convert).collect(), stream: true, parameters }
    }
}

impl<'a> WireMessage<'a> {
    fn new(wire: Wire, role: Role, text: Cow<'a, str>, images: &'a [Image]) -> Self {
        let part = match wire {
            Wire::OpenAi if !images.is_empty() => openai::image_part,
            Wire::Anthropic if !images.is_empty() => anthropic::image_part,
            _ => {
                return Self {
                    role,
                    content: Content::Text(text),
                    images: images.iter().map(|image| &*image.base64).collect(),
                };
            }
        };
        let parts = images.iter().map(part).chain([serde_json::json!({ "type": "text", "text": text })]);
        Self { role, content: Content::Parts(parts.collect()), images: Vec::new() }
    }
}
