//! How much of the model's window a request takes.

use helve_providers::{ContextSize, Image, Message};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) const CHARS_PER_TOKEN: u64 = 4;
/// Services count an image as very roughly a thousand tokens.
const IMAGE_CHARS: u64 = 1000 * CHARS_PER_TOKEN;
/// If a service's count implies more than this, it covers only the uncached part of the prompt.
const MAX_CHARS_PER_TOKEN: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextUse {
    pub tokens: u64,
    /// The model's window.
    pub size: u64,
    pub percent: u64,
    /// Neither the user nor the service told the size.
    pub is_assumed: bool,
}

/// A request's size by our count and by the service's. Until there is one, four characters make a token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calibration {
    chars: u64,
    tokens: u64,
}

impl Calibration {
    pub(crate) fn new(chars: u64, tokens: u64) -> Option<Self> {
        (tokens.saturating_mul(MAX_CHARS_PER_TOKEN) >= chars).then_some(Self { chars, tokens })
    }

    /// Characters to tokens, as a fraction of at most one.
    fn rate(self) -> (u64, u64) {
        if self.chars == 0 || self.tokens == 0 {
            (1, CHARS_PER_TOKEN)
        } else {
            (self.tokens.min(self.chars), self.chars)
        }
    }

    pub(crate) fn measure(self, chars: u64, window: ContextSize) -> ContextUse {
        let (tokens, per_chars) = self.rate();
        let (counted, new_chars) = chars.checked_sub(self.chars).map_or((0, chars), |new| (self.tokens, new));
        let tokens = counted.saturating_add(new_chars.saturating_mul(tokens).div_ceil(per_chars));
        ContextUse {
            tokens,
            size: window.tokens,
            percent: tokens.saturating_mul(100) / window.tokens.max(1),
            is_assumed: window.is_assumed,
        }
    }

    /// About how many characters make `tokens`.
    pub(crate) fn chars_for(self, tokens: u64) -> u64 {
        let (per_tokens, chars) = self.rate();
        tokens.saturating_mul(chars) / per_tokens
    }
}

impl ContextUse {
    pub(crate) fn fits(self) -> bool {
        self.tokens <= limit_of(self.size)
    }

    pub(crate) fn describe(self) -> String {
        let Self { tokens, size, percent, is_assumed } = self;
        let assumed = if is_assumed { ", which is only assumed" } else { "" };
        format!("The next request would take {tokens} tokens, {percent}% of a window of {size}{assumed}.")
    }
}

/// The most tokens that are sent. The last eighth of the window is for the reply.
pub(crate) fn limit_of(window: u64) -> u64 {
    window - window.div_ceil(8)
}

/// The length of a summary: about a sixteenth of the window.
pub(crate) fn summary_chars(window: ContextSize) -> u64 {
    (window.tokens / 4).clamp(200, 12_000)
}

pub(crate) fn chars_in(message: &Message) -> u64 {
    chars_of(&message.content, &message.images)
}

pub(crate) fn chars_of(text: &str, images: &[Image]) -> u64 {
    text.chars().count() as u64 + images.len() as u64 * IMAGE_CHARS
}
