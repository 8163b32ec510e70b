//! A small model makes up the text around the word that it wants to change, and then repeats that call.

use helve_gate::{Arguments, Tool};
use helve_text_calls::ToolCall;
use helve_tools::EditFile;

/// An edit cut down to the one word in which its two texts differ, to suggest in its place.
pub(super) fn narrowed(edit: &Arguments) -> Option<ToolCall> {
    let [old, new] = ["old_text", "new_text"].map(|name| edit.get(name).and_then(|text| text.as_str()).map(pieces));
    let (old, new) = old.zip(new).filter(|(old, new)| old.len() == new.len() && old.len() > 1)?;
    let mut changes = old.into_iter().zip(new).filter(|(old, new)| old != new);
    let (from, to) = changes.next().filter(|(from, _)| from.starts_with(is_in_word))?;
    changes.all(|other| other == (from, to)).then(|| {
        let mut arguments = edit.clone();
        let narrow = [("old_text", from.into()), ("new_text", to.into()), ("whole_word", true.into())];
        arguments.extend(narrow.map(|(name, value)| (name.to_owned(), value)));
        ToolCall { name: EditFile::NAME.to_owned(), arguments, is_raw: false }
    })
}

/// Words, and what is between them.
fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let is_word = text.starts_with(is_in_word);
        let (piece, rest) = text.split_at(text.find(|next| is_in_word(next) != is_word).unwrap_or(text.len()));
        pieces.push(piece);
        text = rest;
    }
    pieces
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
