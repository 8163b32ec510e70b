//! The body of a chat request.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::api::{anthropic, openai, responses};
use crate::quirks::{Quirks, Sent};
use crate::wire::Wire;
use crate::{Image, Message, Role};

/// A chat request. The text is borrowed, since it is most of it.
#[derive(Serialize)]
pub(crate) struct ChatBody<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Content<'a>>,
    #[serde(flatten)]
    messages: Messages<'a>,
    stream: bool,
    #[serde(flatten)]
    parameters: Map<String, Value>,
}

/// The variant's name is the field's.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Messages<'a> {
    Messages(Vec<WireMessage<'a>>),
    Input(Vec<WireMessage<'a>>),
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
    Json(&'a RawValue),
    Parts(Vec<Value>),
}

impl<'a> ChatBody<'a> {
    pub(crate) fn new(model: &'a str, sent: &Sent<'a>, quirks: &Quirks) -> Self {
        let Sent { wire, messages, ref parameters, .. } = *sent;
        let (mut system, messages) = match messages.split_first() {
            Some((first, rest)) if first.role == Role::System => (Some(first), rest),
            _ => (None, messages),
        };
        let mut folded = system.take_if(|_| quirks.has_no_system_role);
        // With a mark of its own, the system message is cached for other chats too.
        let cache_control = parameters.iter().find(|parameter| parameter.name == anthropic::CACHE_CONTROL);
        let mut system = system.map(|message| match cache_control {
            Some(mark) => {
                Content::Parts(vec![json!({ "type": "text", "text": message.sent_text(), mark.name: mark.value })])
            }
            None => Content::of(message),
        });
        let first = system.take_if(|_| wire != Wire::Anthropic);
        let first = first.map(|content| WireMessage { role: Role::System, content, images: Vec::new() });
        let rest = messages.iter().map(|message| WireMessage::new(wire, folded.take(), message, quirks));
        let messages = first.into_iter().chain(rest).collect();
        Self {
            model,
            system,
            messages: if wire == Wire::Responses { Messages::Input(messages) } else { Messages::Messages(messages) },
            stream: true,
            parameters: parameters.iter().map(|each| (each.name.to_owned(), each.value.clone())).collect(),
        }
    }
}

impl<'a> Content<'a> {
    fn of(message: &'a Message) -> Self {
        message.content.json(message.role).map_or(Self::Text(message.sent_text().into()), Self::Json)
    }
}

impl<'a> WireMessage<'a> {
    /// The text of `system` goes before the message's own.
    fn new(wire: Wire, system: Option<&Message>, message: &'a Message, quirks: &Quirks) -> Self {
        let images: Vec<&Image> = message.images.iter().filter(|image| quirks.takes(image)).collect();
        let mut text = Cow::from(message.sent_text());
        if let Some(system) = system {
            text = format!("{}\n\n{text}", system.sent_text()).into();
        }
        if images.len() < message.images.len() {
            text.to_mut().push_str("\n\n[An image was attached, which you cannot be shown.]");
        }
        let with_parts = |image_part: fn(&Image) -> Value, text_type: &str| {
            let parts = images.iter().copied().map(image_part).chain([json!({ "type": text_type, "text": text })]);
            Self { role: message.role, content: Content::Parts(parts.collect()), images: Vec::new() }
        };
        match wire {
            Wire::OpenAi if !images.is_empty() => with_parts(openai::image_part, "text"),
            Wire::Responses if !images.is_empty() => with_parts(responses::image_part, "input_text"),
            Wire::Anthropic if !images.is_empty() => with_parts(anthropic::image_part, "text"),
            _ => Self {
                role: message.role,
                content: if let Cow::Owned(_) = text { Content::Text(text) } else { Content::of(message) },
                images: images.iter().map(|image| &*image.base64).collect(),
            },
        }
    }
}
