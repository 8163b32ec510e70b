//! Finds the `@path`s in a message.

use std::ops::Range;

use helve_workspace::{ConfinedPath, EntryKind, Workspace};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Besides whitespace, what may come just before a mention. This rules out the `@` of an e-mail address.
const OPENERS: [char; 6] = ['(', '[', '"', '\'', '“', '‘'];
/// Thai.
const FIRST_UNSPACED_LETTER: char = '\u{e00}';
const MAX_NAMED: usize = 200;
const MAX_PATH_BYTES: usize = 1024;

/// Each path once, in order. Whitespace ends a path, unless the path is among those `picked` from a menu.
pub fn find<'a>(text: &'a str, picked: &[String]) -> Vec<&'a str> {
    let mut code = code_ranges(text).peekable();
    let mut found = Vec::new();
    let mut end = 0;
    for (at, _) in text.match_indices('@') {
        while code.next_if(|range| range.end <= at).is_some() {}
        let is_in_code = code.peek().is_some_and(|range| range.contains(&at));
        let is_opener = |c: char| c.is_whitespace() || OPENERS.contains(&c) || is_unspaced(c);
        if at < end || is_in_code || !text[..at].chars().next_back().is_none_or(is_opener) {
            continue;
        }
        let rest = &text[at + 1..];
        let ends_word =
            |&(index, c): &(usize, char)| c.is_whitespace() || (c == '@' && rest[..index].ends_with(is_unspaced));
        let word = rest.char_indices().find(ends_word).map_or(rest.len(), |(index, _)| index);
        let length =
            picked.iter().filter(|path| rest.starts_with(path.as_str())).map(String::len).fold(word, usize::max);
        end = at + 1 + length;
        if length > 0 && !found.contains(&&rest[..length]) {
            found.push(&rest[..length]);
        }
    }
    found
}

/// The files whose paths stand in `text`, with or without an `@`.
pub(crate) fn files_named_in<'a>(text: &'a str, workspace: &'a Workspace) -> impl Iterator<Item = ConfinedPath> + 'a {
    let paths = path_words(text).take(MAX_NAMED).filter_map(|path| workspace.resolve(path).ok());
    paths.filter(|path| path.kind().is_ok_and(|kind| kind == EntryKind::File))
}

/// The words of `text` that may be a file's path.
pub(crate) fn path_words(text: &str) -> impl Iterator<Item = &str> {
    // Scripts that use no spaces put a path right beside their own letters.
    let is_in_path = |c: char| (c.is_alphanumeric() && !is_unspaced(c)) || "._-/\\".contains(c);
    let words = text.split(move |c| !is_in_path(c)).map(|word| word.trim_end_matches('.'));
    words.filter(|word| word.contains('.'))
}

/// The fenced blocks and inline spans, in order. Indented text does not count, since people indent prose too.
fn code_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    Parser::new(text).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))).then_some(range)
    })
}

/// The ways to read a mention that ends in a sentence's punctuation, longest first.
pub fn readings(mention: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(mention), |longer| {
        longer
            .strip_suffix(['.', ',', ';', ':', '!', '?', ')', ']', '"', '\'', '”', '’'])
            .filter(|shorter| !shorter.is_empty())
    })
}

/// The paths that a mention may mean, longest first. In a script with no spaces, the sentence goes on right after it.
pub(crate) fn paths_in(mention: &str) -> impl Iterator<Item = &str> {
    let ends =
        mention.char_indices().rev().filter(|&(index, c)| (1..MAX_PATH_BYTES).contains(&index) && is_unspaced(c));
    // What follows a folder's slash may be the name of a file that is missing.
    let cuts = ends.map(|(index, _)| mention.split_at(index));
    let cuts = cuts.filter(|(path, rest)| !(path.ends_with('/') && rest.contains(['.', '/'])));
    std::iter::once(mention).chain(cuts.map(|(path, _)| path)).flat_map(readings)
}

fn is_unspaced(character: char) -> bool {
    character >= FIRST_UNSPACED_LETTER
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mentions_are_told_from_other_at_signs() {
        let text = "@a.rs, (@src/) me@b.example ` @c ` ``x`@d`` @ a stray ` \
         @e\n```py\n@f\n```\n~~~\n@g\n~~~\n> @h @a.rs, @é/@i";
        assert_eq!(find(text, &[]), ["a.rs,", "src/)", "e", "h", "é/@i"]);
        assert_eq!(find("1. ```\n   @a\n   ```\n@b\n> ```\n> @c\n> ```\n`one\n@d` @e", &[]), ["b", "e"]);
        assert_eq!(find("Read\n\n    @a\n\nand \\` @b `", &[]), ["a", "b"]);
        assert_eq!(find("See @my notes.md and @my plan", &["my notes.md".into()]), ["my notes.md", "my"]);
    }
}
