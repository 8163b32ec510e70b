//! Line numbers for a model: adding them to what it reads, and taking them out of what it writes.

use std::borrow::Cow;

/// No line is then more than two from a number, at a fifth of the cost of numbering all.
const STEP: usize = 5;
/// Unlike `|` or `:`, this hardly ever follows a number at the start of a real line.
const SEPARATOR: char = '│';
/// A small model copies whatever it reads into its edits, and needs no numbers in a file this short.
const MAX_PLAIN_LINES: usize = 64;

/// A file with lines that look numbered gets no numbers, so that the two are never confused.
pub(crate) fn are_shown_in(file: &str) -> bool {
    file.lines().nth(MAX_PLAIN_LINES).is_some() && !looks_numbered(file)
}

/// `index` is counted from 0.
pub(crate) fn add(index: usize, line: &str) -> Cow<'_, str> {
    let number = index + 1;
    if number.is_multiple_of(STEP) { format!("{number}{SEPARATOR}{line}").into() } else { line.into() }
}

/// `text` without the numbers that came from a read, if it has any. It is meant for `file`.
pub(crate) fn remove(text: &str, file: &str) -> Option<String> {
    if !looks_numbered(text) {
        return None;
    }
    let lines: Vec<&str> = file.lines().collect();
    let is_copy = |(number, rest): (usize, &str)| {
        number.checked_sub(1).and_then(|index| lines.get(index)) == Some(&rest.trim_end_matches(['\r', '\n']))
    };
    let numbered = || text.lines().filter_map(split);
    // A model may change a numbered line, copy it to another file, or go on to number the lines between.
    let are_all_added =
        !looks_numbered(file) && (numbered().all(|(number, _)| number.is_multiple_of(STEP)) || numbered().any(is_copy));
    let bare = text.split_inclusive('\n').map(|line| match split(line) {
        Some((number, rest)) if are_all_added || is_copy((number, rest)) => rest,
        _ => line,
    });
    Some(bare.collect::<String>()).filter(|bare| bare.len() < text.len())
}

fn looks_numbered(text: &str) -> bool {
    text.contains(SEPARATOR) && text.lines().any(|line| split(line).is_some())
}

fn split(line: &str) -> Option<(usize, &str)> {
    let (digits, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest.strip_prefix(SEPARATOR)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_from_a_read_are_removed() {
        assert_eq!(remove("d\r\n5│  changed\r\n10│", "").as_deref(), Some("d\r\n  changed\r\n"));
        assert_eq!(remove("1│a\n2│new\n", "a\nb\n").as_deref(), Some("a\nnew\n"));
        assert_eq!(remove("5│real\n2│b\n", "5│real\nb\n").as_deref(), Some("5│real\nb\n"));
    }

    #[test]
    fn text_that_only_looks_numbered_stays() {
        assert_eq!(remove("5|a\n10: b\n 15│c\n", ""), None);
        assert_eq!(remove("4│Ann\n5│Bob\n", ""), None);
        assert_eq!(remove("5│Bob\n10│Cy\n", "5│Ann\n"), None);
    }
}
