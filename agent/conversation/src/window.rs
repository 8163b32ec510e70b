//! How much of the model's window a request takes.

use helve_providers::{ContextSize, Message};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::halt::Halt;

pub(crate) const CHARS_PER_TOKEN: u64 = 4;
/// Services count an image as very roughly a thousand tokens.
const IMAGE_CHARS: u64 = 1000 * CHARS_PER_TOKEN;
/// If a service's count implies more than this, it covers only the uncached part of the prompt.
const MAX_CHARS_PER_TOKEN: u64 = 10;
/// However full the window is, a result may be long enough to say what went wrong.
const LEAST_ROOM: usize = 600;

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

    /// How long the next result may be, in bytes. A third of what is left is kept for the steps after it.
    pub(crate) fn room(self, used: ContextUse) -> usize {
        let (tokens, per_chars) = self.rate();
        let chars = used.limit().saturating_sub(used.tokens).saturating_mul(per_chars) / tokens / 3 * 2;
        usize::try_from(chars).unwrap_or(usize::MAX).max(LEAST_ROOM)
    }
}

impl ContextUse {
    /// The last eighth is for the reply.
    fn limit(self) -> u64 {
        self.size - self.size.div_ceil(8)
    }

    pub(crate) fn check(self) -> Result<(), Halt> {
        if self.tokens <= self.limit() {
            return Ok(());
        }
        let assumed =
            if self.is_assumed { ", which is only assumed: set it with --context-size or `contextSizes`" } else { "" };
        let Self { tokens, size, percent, .. } = self;
        Err(Halt::out_of_context(&format!(
            "The next request would take {tokens} tokens, {percent}% of a window of {size}{assumed}."
        )))
    }
}

pub(crate) fn chars_in(message: &Message) -> u64 {
    message.content.chars().count() as u64 + message.images.len() as u64 * IMAGE_CHARS
}
