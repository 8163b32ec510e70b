//! What a service has refused. Later requests do without it.

use std::sync::Arc;

use crate::reply_limit::ReplyLimit;
use crate::wire::{Parameter, Wire};
use crate::{Effort, Image, Message, ProviderError};

const NO_IMAGES: [&str; 5] = ["image", "vision", "multimodal", "multi-modal", "must be a string"];
/// These are about one image, or their number.
const IMAGE_LIMITS: [&str; 13] = [
    "too large",
    "too many",
    "exceed",
    "dimension",
    "at most",
    "up to",
    "maximum",
    "could not process",
    "corrupt",
    "image_too_large",
    "image_too_small",
    "invalid_image",
    "unsupported_image_format",
];
const NO_SYSTEM_ROLE: [&str; 6] =
    ["system role", "system message", "system prompt", "'system'", "\"system\"", "developer instruction"];

#[derive(Clone, Debug)]
pub(crate) struct Quirks {
    pub(crate) refused: Vec<Parameter>,
    pub(crate) has_no_system_role: bool,
    pub(crate) has_no_images: bool,
    pub(crate) needs_responses: bool,
    pub(crate) highest_effort: Option<Effort>,
    pub(crate) reply_limit: ReplyLimit,
    /// The data of images that were too large or too many. Others are still sent.
    refused_images: Vec<Arc<str>>,
    /// How often something has been learnt.
    pub(crate) revision: u32,
}

/// What a request held.
pub(crate) struct Sent<'a> {
    pub(crate) wire: Wire,
    pub(crate) messages: &'a [Message],
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) effort: Option<Effort>,
    pub(crate) reply_tokens: Option<u64>,
    /// That of the quirks that it was built with.
    pub(crate) revision: u32,
}

impl Quirks {
    pub(crate) fn new(reply_limit: ReplyLimit) -> Self {
        Self {
            refused: Vec::new(),
            has_no_system_role: false,
            has_no_images: false,
            needs_responses: false,
            highest_effort: None,
            reply_limit,
            refused_images: Vec::new(),
            revision: 0,
        }
    }

    pub(crate) fn takes(&self, image: &Image) -> bool {
        !self.has_no_images && !self.refused_images.contains(&image.base64)
    }

    /// Gives way on what `error` names, and returns a notice for the user. `None` if it names nothing that was sent.
    pub(crate) fn learn(&mut self, error: &ProviderError, sent: &Sent<'_>) -> Option<String> {
        self.give_way(error, sent).inspect(|_| self.revision += 1)
    }

    fn give_way(&mut self, error: &ProviderError, sent: &Sent<'_>) -> Option<String> {
        if sent.wire == Wire::OpenAi && error.asks_for_responses() {
            self.needs_responses = true;
            return Some("has this model only in the Responses API, so that is used".to_owned());
        }
        if let Some(notice) = sent.reply_tokens.and_then(|tokens| self.reply_limit.learn(error, sent.wire, tokens)) {
            return Some(notice);
        }
        match error {
            _ if error.is_overflow() => None,
            // Servers report a chat template's error with status 500.
            ProviderError::Refused { status: 400 | 422 | 500, .. } => self
                .learn_parameter(error, sent)
                .or_else(|| self.learn_images(error, sent.messages))
                .or_else(|| self.learn_system_role(error)),
            // A router answers so when none of its services takes a part of the request.
            ProviderError::Refused { status: 404, .. } if error.mentions(&["no endpoints"]) => {
                self.learn_parameter(error, sent).or_else(|| self.learn_images(error, sent.messages))
            }
            ProviderError::Refused { status: 404 | 413 | 415, .. } => self.learn_images(error, sent.messages),
            _ => None,
        }
    }

    fn learn_parameter(&mut self, error: &ProviderError, sent: &Sent<'_>) -> Option<String> {
        let is_named = |parameter: &&Parameter| {
            parameter.error_words.is_some_and(|words| error.mentions(&[parameter.name]) || error.mentions(words))
        };
        let parameter = sent.parameters.iter().find(is_named)?;
        if let Some(effort) = sent.effort.as_ref().filter(|_| parameter.is_effort)
            && let Some(lower) = effort.lower_after(&error.service_message())
        {
            let notice = format!("refuses the effort {effort}, so it is asked for {lower}");
            self.highest_effort = Some(lower);
            return Some(notice);
        }
        self.refused.push(parameter.clone());
        Some(format!("refuses `{}`, so it is left out", parameter.name))
    }

    fn learn_images(&mut self, error: &ProviderError, messages: &[Message]) -> Option<String> {
        let images = messages.iter().flat_map(|message| &message.images).filter(|image| self.takes(image));
        let mut images: Vec<Arc<str>> = images.map(|image| Arc::clone(&image.base64)).collect();
        let latest = images.pop()?;
        if !error.is_too_large() && !error.mentions(&NO_IMAGES) {
            return None;
        }
        images.retain(|image| *image != latest);
        let notice = if !error.is_too_large() && !error.mentions(&IMAGE_LIMITS) {
            self.has_no_images = true;
            "refuses the images, so they are left out"
        } else if images.is_empty() {
            self.refused_images.push(latest);
            "refuses the latest image, so it is left out. Scale it down to send it"
        } else {
            self.refused_images.extend(images);
            "refuses the images' size or number, so the older ones are left out"
        };
        Some(notice.to_owned())
    }

    fn learn_system_role(&mut self, error: &ProviderError) -> Option<String> {
        let is_named =
            error.mentions(&NO_SYSTEM_ROLE) || (error.mentions(&["role"]) && error.mentions(&["system", "alternate"]));
        (is_named && !std::mem::replace(&mut self.has_no_system_role, true))
            .then(|| "refuses a system message, so that goes into the first user message".to_owned())
    }
}
