//! Tells markup that is used from markup that is only talked about, by the sentence around it.

use crate::markdown::Position;
use crate::peek::{Ahead, MAX_LOOKAHEAD, Peeked};

/// Whether a marker stands as a word in a sentence, as in "it ends with </think> and then answers".
pub(crate) fn is_mentioned(before: &str, position: Position, rest: Ahead<'_>) -> Peeked<bool> {
    Ok(position == Position::MidSentence
        && before.ends_with(' ')
        && match rest.first()? {
            Some(' ') => rest.continues_sentence()?,
            next => next.is_some_and(|next| next.is_ascii_punctuation() && next != '<'),
        })
}

/// For a call that began at `position`, and is followed by `rest`.
pub(crate) fn is_inside_sentence(position: Position, rest: Ahead<'_>) -> Peeked<bool> {
    if position != Position::MidSentence {
        return rest.continues_sentence();
    }
    match rest.after_spaces()?.first()? {
        None | Some('<' | '[' | ']') => Ok(false),
        Some('\n') => rest.after_whitespace()?.continues_sentence(),
        Some(_) => Ok(true),
    }
}

/// Whether the last line of `prose` says that what follows is only shown.
pub(crate) fn introduces_example(prose: &str) -> bool {
    const CUES: [&str; 7] = ["example", "e.g.", "like this", "look like", "looks like", "would", "format"];
    let tail = prose[prose.floor_char_boundary(prose.len().saturating_sub(MAX_LOOKAHEAD))..].trim_end();
    let sentence = tail.rsplit('\n').next().and_then(|line| line.rsplit(". ").next()).unwrap_or(tail).to_lowercase();
    let is_word = |(at, cue): (usize, &str)| {
        !sentence[..at].ends_with(char::is_alphabetic) && !sentence[at + cue.len()..].starts_with(char::is_alphabetic)
    };
    CUES.iter().any(|cue| sentence.match_indices(cue).any(is_word))
}
