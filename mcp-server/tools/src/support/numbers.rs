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
    // A model may change a numbered line, go on to number the lines between, or copy a read to another file.
    let is_changed = are_shown_in(file) && numbered().any(|(number, _)| number.is_multiple_of(STEP));
    let are_all_added = !looks_numbered(file) && (is_changed || numbered().any(is_copy) || is_like_a_read(text));
    let bare = text.split_inclusive('\n').map(|line| match split(line) {
        Some((number, rest)) if are_all_added || is_copy((number, rest)) => rest,
        _ => line,
    });
    Some(bare.collect::<String>()).filter(|bare| bare.len() < text.len())
}

/// A line of `text` that has a number from a read of `file` further in, as after indenting it or commenting it out.
pub(crate) fn misplaced<'a>(text: &'a str, file: &str) -> Option<&'a str> {
    let has_number = |line: &&str| {
        // A line with two bars is a row of a table.
        let Some((before, _)) = line.split_once(SEPARATOR).filter(|(_, rest)| !rest.contains(SEPARATOR)) else {
            return false;
        };
        let digits = &before[before.trim_end_matches(|digit: char| digit.is_ascii_digit()).len()..];
        digits.parse::<usize>().is_ok_and(|number| number.is_multiple_of(STEP))
            && !file.contains(&format!("{digits}{SEPARATOR}"))
    };
    text.lines().find(has_number).filter(|_| are_shown_in(file))
}

/// A read numbers only multiples of five, and never two lines in a row.
fn is_like_a_read(text: &str) -> bool {
    let numbers: Vec<Option<usize>> = text.lines().map(|line| split(line).map(|(number, _)| number)).collect();
    numbers.iter().flatten().all(|number| number.is_multiple_of(STEP))
        && numbers.windows(2).all(|pair| pair.contains(&None))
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
        assert_eq!(remove("d\r\n5│  changed\r\nf\r\n10│", "").as_deref(), Some("d\r\n  changed\r\nf\r\n"));
        assert_eq!(remove("10│changed\n11│new", &"old\n".repeat(99)).as_deref(), Some("changed\nnew"));
        assert_eq!(remove("1│a\n2│new\n", "a\nb\n").as_deref(), Some("a\nnew\n"));
        assert_eq!(remove("5│real\n2│b\n", "5│real\nb\n").as_deref(), Some("5│real\nb\n"));
    }

    #[test]
    fn a_number_further_in_a_line_is_found_and_a_table_is_not() {
        let file = "old\n".repeat(99);
        for line in ["    10│old", "# 10│old"] {
            assert_eq!(misplaced(&format!("new\n{line}\n"), &file), Some(line));
            assert_eq!(misplaced(line, "old\n"), None);
        }
        assert_eq!(misplaced("│Ann│ 10│\n 10 │ old\n", &file), None);
    }

    #[test]
    fn text_that_only_looks_numbered_stays() {
        assert_eq!(remove("5|a\n10: b\n 15│c\n", ""), None);
        assert_eq!(remove("4│Ann\n5│Bob\n", ""), None);
        assert_eq!(remove("10│Ann\n20│Bob\n", ""), None);
        assert_eq!(remove("5│Bob\n10│Cy\n", "5│Ann\n"), None);
    }
}
