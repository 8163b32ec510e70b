//! Leaves out text that tells a model nothing, and knows the marks again if they come back in a write.

use std::sync::LazyLock;

use helve_wording::count;
use regex::Regex;

/// Shorter runs, such as hashes and most keys, are shown whole.
const LEAST_BASE64_BYTES: usize = 400;
const KEPT_BASE64_BYTES: usize = 32;
/// Base64 is wrapped at 64 or 76 columns.
const LEAST_WRAPPED_BYTES: usize = 60;
/// A longer line counts as minified, unless it is prose.
const MAX_LINE_CHARS: usize = 2000;
const KEPT_LINE_BYTES: usize = 400;

/// What a model sees in place of text: the marks made here, the notes and headings of views, the cuts in long results,
/// and the agent's lines for what it has taken out of a full window.
static MARKS: LazyLock<Regex> = LazyLock::new(|| {
    let marks = [
        r"\[Helve left out [0-9]+ [a-z0-9 ]+\]",
        r"\[Lines? [0-9-]+ of [0-9]+\. .*\]",
        r"\[Lines? [0-9-]+ (is|are) now:\]",
        r"(?m)^\[Outline of the rest.*\]",
        r"\[Cell [0-9]+: [a-z]+, from line [0-9]+\]",
        r"(?m)^\[Cut here to fit the context\. .*\]",
        r"(?m)^\[Shortened\. To see .*\]",
        r"(?m)^\[[0-9]+ bytes left out\..*\]",
        r"\[.* [Rr]emoved to make room; .*\]",
    ];
    Regex::new(&marks.join("|")).expect("a valid pattern")
});

pub(crate) fn mark(number: usize, one: &str, many: &str) -> String {
    format!("[Helve left out {}]", count(number, one, many))
}

/// A mark in `text` that `file` does not really hold.
pub(crate) fn foreign_mark<'a>(text: &'a str, file: &str) -> Option<&'a str> {
    MARKS.find_iter(text).map(|mark| mark.as_str()).find(|mark| !file.contains(mark))
}

/// A shorter form of `line`, if it has a base64 blob or is minified. It goes on for `unread` more bytes.
pub(crate) fn line(line: &str, unread: usize) -> Option<String> {
    if line.len() < LEAST_BASE64_BYTES {
        return None;
    }
    let mut short = String::new();
    for piece in line.split_inclusive(|character| !is_base64(character)) {
        let run = piece.trim_end_matches(|character| !is_base64(character));
        if run.len() >= LEAST_BASE64_BYTES && is_mixed(run) {
            let mark = mark(run.len() - KEPT_BASE64_BYTES, "byte of base64", "bytes of base64");
            short.extend([&run[..KEPT_BASE64_BYTES], &mark, &piece[run.len()..]]);
        } else {
            short.push_str(piece);
        }
    }
    if unread > 0 || (short.chars().nth(MAX_LINE_CHARS).is_some() && !is_prose(&short)) {
        let kept = &line[..line.floor_char_boundary(KEPT_LINE_BYTES)];
        let left_out = line.trim_end_matches('\n').len().saturating_sub(kept.len()) + unread;
        return Some(format!("{kept}{}\n", mark(left_out, "byte of this line", "bytes of this line")));
    }
    (short.len() < line.len()).then_some(short)
}

/// Whether it may be one line of a wrapped blob.
pub(crate) fn is_base64_line(line: &str) -> bool {
    let line = line.trim_ascii();
    // Long names and paths have `-` or `_`, and wrapped base64 does not.
    let belongs = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    line.len() >= LEAST_WRAPPED_BYTES && is_mixed(line) && line.bytes().all(belongs)
}

/// Prose has little punctuation, and either spaces or a script that needs none.
fn is_prose(line: &str) -> bool {
    let is_common = |test: fn(&u8) -> bool| line.bytes().filter(test).count() > line.len() / 10;
    !is_common(u8::is_ascii_punctuation) && is_common(|byte| *byte == b' ' || !byte.is_ascii())
}

fn is_base64(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '+' | '/' | '=' | '-' | '_')
}

/// This tells base64 from a ruler, a long number or a hash in hexadecimal.
fn is_mixed(run: &str) -> bool {
    run.bytes().any(|byte| byte.is_ascii_uppercase()) && run.bytes().any(|byte| byte.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blob_is_shortened_and_what_surrounds_it_stays() {
        let short = line(&format!("é = \"data:image/png;base64,{}\"; // logo\n", "iVB0".repeat(2000)), 0).unwrap();
        let kept = "iVB0".repeat(8);
        assert_eq!(
            short,
            format!("é = \"data:image/png;base64,{kept}[Helve left out 7968 bytes of base64]\"; // logo\n")
        );
        assert!(foreign_mark(&short, "").is_some());
        assert_eq!(foreign_mark(&short, &short), None);
    }

    #[test]
    fn minified_code_and_data_are_shortened() {
        for text in ["var a=f(b,c);", "{\"name\": \"Ann Lee\", \"age\": 31}, ", "ACGT"] {
            assert!(line(&text.repeat(1000), 0).is_some_and(|short| short.len() < 500), "{text}");
        }
    }

    #[test]
    fn a_paragraph_or_a_ruler_is_not() {
        for text in ["A few words. ".repeat(400), "日本語の文。".repeat(900), "=".repeat(500)] {
            assert_eq!(line(&text, 0), None);
        }
    }
}
