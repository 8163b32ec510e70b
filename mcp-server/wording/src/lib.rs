//! Text helpers that many messages share.

/// "1 line", "2 lines".
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// At most `limit` characters, with a mark if it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The words of `text`, with one space between them.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Drops all but the last `room` bytes.
pub fn keep_end(text: &mut String, room: usize) {
    text.drain(..text.ceil_char_boundary(text.len().saturating_sub(room)));
}

/// Enough backticks that nothing in `text` can close a Markdown span or block with them, and at least `least`.
pub fn backticks_around(text: &str, least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}

/// The start and the end of `text`, in `room` bytes together. The end gets two thirds, as it often matters most: a test
/// run's summary is there. Each is cut between lines, unless that would lose over half of it.
pub fn ends(text: &str, room: usize) -> (&str, &str) {
    let head = text.floor_char_boundary(room / 3);
    let head = text[..head].rfind('\n').filter(|line_end| *line_end > head / 2).unwrap_or(head);
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(room - head).max(head))..];
    let lines = tail.split_once('\n').map(|(_, lines)| lines).filter(|lines| lines.len() > tail.len() / 2);
    (&text[..head], lines.unwrap_or(tail))
}

/// The first `most` of `items`, and how many more there are: "a, b and 3 more".
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
