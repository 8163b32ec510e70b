//! Tells markup that is used from markup that is only talked about, by the sentence around it.

use crate::markdown::Position;
use crate::peek::{Lookahead, MAX_LOOKAHEAD, Peeked};

const SURE_CUES: [&str; 5] = ["for example", "example of", "e.g", "do not run", "don't run"];
const CUES: [&str; 11] = [
    "example",
    "like this",
    "look like",
    "looks like",
    "would",
    "could",
    "you can",
    "this format",
    "the format",
    "contains",
    "you asked for",
];

/// How a model says that it is about to act.
const ACTION_CUES: [&str; 8] =
    ["i'll", "i will", "i'm going to", "i need to", "i am going to", "let me", "let's", "now"];
const SHOWING_CUES: [&str; 5] = ["show", "explain", "illustrate", "demonstrate", "example"];

/// Whether a marker stands as a word in a sentence, as in "it ends with </think> and then answers".
pub(crate) fn is_mentioned(before: &str, position: Position, rest: Lookahead<'_>) -> Peeked<bool> {
    Ok(position == Position::MidSentence
        && before.ends_with(' ')
        && match rest.first()? {
            Some(' ') => rest.continues_sentence()?,
            next => next.is_some_and(|next| next.is_ascii_punctuation() && next != '<'),
        })
}

/// Whether a call that began at `position`, and is followed by `rest`, is part of a sentence.
pub(crate) fn is_inside_sentence(position: Position, rest: Lookahead<'_>) -> Peeked<bool> {
    if position != Position::MidSentence {
        return rest.continues_sentence();
    }
    match rest.after_spaces()?.first()? {
        None | Some('<' | '[' | ']') => Ok(false),
        Some('\n') => rest.after_whitespace()?.continues_sentence(),
        Some(_) => Ok(true),
    }
}

/// Whether the last sentence of `prose` leaves no doubt that what follows is only shown.
pub(crate) fn announces_example(prose: &str) -> bool {
    introduction(prose).is_some_and(|words| words == "example" || has_cue(&words, &SURE_CUES))
}

/// Whether the last sentence suggests an example. That is enough to keep an unmarked call from running.
pub(crate) fn introduces_example(prose: &str) -> bool {
    introduction(prose)
        .is_some_and(|words| has_cue(&words, &SURE_CUES) || has_cue(&words.replace("would like", ""), &CUES))
}

/// Whether the last sentence says that the model is about to act. That never runs a call: it only prompts a retry.
pub(crate) fn announces_action(prose: &str) -> bool {
    let words = last_sentence(prose).replace('’', "'");
    has_cue(&words, &ACTION_CUES) && !has_cue(&words, &SHOWING_CUES) && !has_cue(&words, &SURE_CUES)
}

/// The last sentence, if it leads into something with a colon.
fn introduction(prose: &str) -> Option<String> {
    last_sentence(prose).strip_suffix(':').map(str::to_owned)
}

/// In lower case.
fn last_sentence(prose: &str) -> String {
    let tail = prose[prose.floor_char_boundary(prose.len().saturating_sub(MAX_LOOKAHEAD))..].trim_end();
    let line = tail.rsplit('\n').next().unwrap_or_default();
    line.rsplit(". ").next().unwrap_or_default().trim_matches(['*', '#', ' ']).to_lowercase()
}

fn has_cue(sentence: &str, cues: &[&str]) -> bool {
    let is_word = |(at, cue): (usize, &str)| {
        let after = &sentence[at + cue.len()..];
        !sentence[..at].ends_with(char::is_alphabetic)
            && !after.trim_start_matches('.').starts_with(char::is_alphabetic)
    };
    cues.iter().any(|cue| sentence.match_indices(cue).any(is_word))
}

/// Whether a quotation begins at the end of `before`.
pub(crate) fn opens_quotation(before: &str) -> bool {
    before
        .strip_suffix(['"', '\'', '“', '‘'])
        .is_some_and(|rest| !rest.ends_with(|last: char| last.is_alphanumeric() || ".!?".contains(last)))
}
