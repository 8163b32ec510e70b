//! How services say that a request is too long. Messages here are in lower case.

const LIMITS: [&str; 4] = ["context length", "context size", "context window", "context_length"];
const EXCESSES: [&str; 5] = ["exceed", "longer", "maximum", "greater", "too "];
/// Each is enough by itself.
const PHRASES: [&str; 18] = [
    ">= n_ctx",
    "maximum context limit",
    "maximum input length is",
    "input tokens exceed the configured limit",
    "while limit is",
    "exceed context limit",
    "`inputs` must have less than",
    "maximum model length",
    "prompt token count of",
    "exceeded model token limit",
    "range of input length should be",
    "`max_new_tokens` must be <=",
    "prompt is too long",
    "input is too long",
    "reduce the length",
    "maximum prompt length",
    "number of tokens allowed",
    "context length of only",
];
const BEFORE_WINDOW: [&str; 16] = [
    "configured limit of",
    "while limit is",
    "maximum input length is",
    "maximum model length of",
    "exceeds the limit of",
    "model token limit",
    "input length should be [1,",
    "`max_new_tokens` must be <=",
    "n_ctx",
    "maximum context length is",
    "maximum prompt length is",
    "context length of only",
    "tokens allowed",
    "context size",
    "context window of",
    "tokens >",
];

pub(crate) fn is_mentioned(message: &str) -> bool {
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    has_any(&PHRASES) || (has_any(&LIMITS) && has_any(&EXCESSES))
}

/// The size of the model's window, if the message names it.
pub(crate) fn window_in(message: &str) -> Option<u64> {
    let number = |word: &str| word.replace(',', "").trim_matches(|c: char| c.is_ascii_punctuation()).parse().ok();
    let after = |phrase: &str| {
        let rest = message.split_once(phrase)?.1.trim_start_matches([' ', ':', '=', '"']);
        number(rest.split_whitespace().next()?)
    };
    let before = || number(message.split_once(" maximum context length")?.0.split_whitespace().next_back()?);
    BEFORE_WINDOW.into_iter().find_map(after).or_else(before).filter(|tokens| *tokens >= 256)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_services_wording_is_an_overflow_and_the_window_is_never_the_prompt() {
        for (message, window) in [
            ("prompt is too long: 210000 tokens > 200000 maximum", Some(200_000)),
            ("the input token count (9001) exceeds the maximum number of tokens allowed (8192).", Some(8192)),
            ("this model's maximum prompt length is 131,072 but the request contains 200000 tokens.", Some(131_072)),
            ("prompt contains 9001 tokens, too large for model with 8192 maximum context length", Some(8192)),
            ("the request exceeds the available context size, try increasing it (n_ctx 4096)", Some(4096)),
            ("request (5000 tokens) exceeds the available context size (4096 tokens)", Some(4096)),
            ("this model's maximum context length is 8192 tokens. however, you requested 9001 tokens", Some(8192)),
            (
                "trying to keep the first 5000 tokens. the model is loaded with context length of only 4096 tokens",
                Some(4096),
            ),
            ("the decoder prompt (length 9001) is longer than the maximum model length of 8192. make sure", Some(8192)),
            ("prompt token count of 70000 exceeds the limit of 64000", Some(64_000)),
            ("invalid request: your request exceeded model token limit: 131072", Some(131_072)),
            ("range of input length should be [1, 30720]", Some(30_720)),
            ("`inputs` tokens + `max_new_tokens` must be <= 4096. given: 5000 `inputs` tokens", Some(4096)),
            ("cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", Some(7424)),
            ("input tokens exceed the configured limit of 272000 tokens.", Some(272_000)),
            ("current length is 9001 while limit is 8192", Some(8192)),
            ("your input exceeds the context window of this model.", None),
            ("please reduce the length of the messages or completion.", None),
            ("input is too long for requested model.", None),
        ] {
            assert!(is_mentioned(message), "{message}");
            assert_eq!(window_in(message), window, "{message}");
        }
    }
}
