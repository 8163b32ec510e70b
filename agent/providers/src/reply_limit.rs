//! How many tokens to ask for. With no limit in a request, some services cut a reply at 2,048.

use crate::wire::{Parameter, Wire};
use crate::{Message, ProviderError, overflow};

/// Less is too little for writing a file, so a guess never goes below it.
const LEAST: u64 = 4096;
/// A number in an error that is below this is more likely a status than a limit.
const LEAST_NAMED: u64 = 512;
/// Both are on the safe side, since a service may refuse a limit that does not fit beside the prompt.
const BYTES_PER_TOKEN: u64 = 3;
const IMAGE_TOKENS: u64 = 2000;

const OLD_FIELD: &str = "max_tokens";
const NEW_FIELD: &str = "max_completion_tokens";
const NAMES: [&str; 8] = [
    OLD_FIELD,
    NEW_FIELD,
    "max_output_tokens",
    "max_new_tokens",
    "maxoutputtokens",
    "maxtokens",
    "max tokens",
    "maximum tokens",
];
const TOO_HIGH: [&str; 6] = ["too large", "exceed", "at most", "less than", "range", "greater than"];

#[derive(Clone, Debug)]
pub(crate) struct ReplyLimit {
    /// The names to try for Chat Completions, the first of which is in use. With none left, no format gets a limit.
    fields: Vec<&'static str>,
    ceiling: u64,
    /// A limit is sent only if the caller wants one.
    is_on_request: bool,
    /// The model's window, if an error has named it.
    window: Option<u64>,
}

impl ReplyLimit {
    pub(crate) fn new(prefers_new_field: bool, ceiling: u64) -> Self {
        let fields = if prefers_new_field { [NEW_FIELD, OLD_FIELD] } else { [OLD_FIELD, NEW_FIELD] };
        Self { fields: fields.into(), ceiling, is_on_request: false, window: None }
    }

    pub(crate) fn on_request() -> Self {
        Self { is_on_request: true, ..Self::new(false, u64::MAX) }
    }

    /// As much as `window` holds beside `messages`, and at most `wanted`. `None` if no limit is to be sent.
    pub(crate) fn tokens(&self, messages: &[Message], window: u64, wanted: Option<u64>) -> Option<u64> {
        let most = wanted.unwrap_or(u64::MAX).min(self.ceiling);
        if self.fields.is_empty() || self.is_on_request {
            return wanted.map(|_| most).filter(|_| !self.fields.is_empty());
        }
        let size = |message: &Message| {
            message.content.len() as u64 / BYTES_PER_TOKEN + message.images.len() as u64 * IMAGE_TOKENS
        };
        let window = self.window.map_or(window, |named| named.min(window));
        let room = window.saturating_sub(messages.iter().map(size).sum());
        Some(room.max(LEAST.min(window.div_ceil(8))).min(most))
    }

    /// Ollama takes its limit among its options.
    pub(crate) fn parameter(&self, wire: Wire, tokens: u64) -> Option<Parameter> {
        let field = match wire {
            Wire::OpenAi => self.fields.first()?,
            Wire::Responses => "max_output_tokens",
            Wire::Anthropic => OLD_FIELD,
            Wire::Ollama => return None,
        };
        Some(Parameter::required(field, tokens.into()))
    }

    /// Whether `error` is an overflow that counts the limit of `sent` tokens, so that the prompt alone may fit.
    pub(crate) fn adds_to_overflow(&mut self, error: &ProviderError, sent: u64) -> bool {
        let message = error.service_message();
        let is_counted = error.is_overflow() && numbers_in(&message).any(|number| number == sent);
        if is_counted {
            self.window = overflow::window_in(&message).or(self.window);
        }
        is_counted
    }

    /// If `error` refuses the limit of `sent` tokens, changes it and returns a notice for the user.
    pub(crate) fn learn(&mut self, error: &ProviderError, wire: Wire, sent: u64) -> Option<String> {
        let message = error.service_message();
        let ProviderError::Refused { status: status @ (400 | 402 | 413 | 422 | 429), .. } = error else { return None };
        let has_number = numbers_in(&message).any(|number| number == sent);
        // Groq and OpenAI count the limit against the account's tokens per minute, so waiting would not help.
        let is_over_rate = message.contains("tokens per min") && (*status == 413 || message.contains("too large"));
        let is_named = *status != 429 && (error.mentions(&NAMES) || has_number);
        if error.is_overflow() || !(is_named || is_over_rate) {
            return None;
        }
        // An odd number is the exclusive end of a range.
        let named =
            numbers_in(&message).filter(|number| (LEAST_NAMED..sent).contains(number)).max().map(|end| end & !1);
        let halved = (sent > LEAST && (has_number || error.mentions(&TOO_HIGH))).then(|| (sent / 2).max(LEAST));
        let lower = if is_over_rate { (sent > LEAST).then_some(LEAST) } else { named.or(halved) };
        if let Some(lower) = lower {
            self.ceiling = lower;
            return Some(format!("refuses replies of {sent} tokens, so it is asked for {lower}"));
        }
        if wire == Wire::Anthropic || self.fields.is_empty() {
            return None;
        }
        let refused = self.fields.remove(0);
        if wire != Wire::OpenAi || is_over_rate {
            self.fields.clear();
        }
        Some(match self.fields.first() {
            Some(other) => format!("refuses `{refused}`, so it gets `{other}`"),
            None => "refuses a limit on replies, so it is left out".to_owned(),
        })
    }
}

fn numbers_in(message: &str) -> impl Iterator<Item = u64> {
    let words = message.split(|character: char| !character.is_ascii_alphanumeric() && !",-_".contains(character));
    words.filter_map(|word| word.replace(',', "").parse().ok())
}
