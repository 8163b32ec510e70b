//! Quotes and escapes.

use std::fmt::Write;
use std::str::Chars;

#[derive(Debug)]
pub(super) struct Quote {
    pub(super) mark: &'static str,
    pub(super) has_escapes: bool,
}

/// Longer marks come before those that they start with.
pub(super) const QUOTES: &[Quote] = &[
    Quote { mark: "\"\"\"", has_escapes: true },
    Quote { mark: "'''", has_escapes: true },
    Quote { mark: "\"", has_escapes: true },
    Quote { mark: "'", has_escapes: true },
    Quote { mark: "<|\"|>", has_escapes: false },
    Quote { mark: "<escape>", has_escapes: false },
];

impl Quote {
    /// `text` follows the opening mark. Returns what is before and after the closing one.
    pub(super) fn split<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let mut characters = text.char_indices();
        while let Some((at, character)) = characters.next() {
            if let Some(rest) = text[at..].strip_prefix(self.mark) {
                return Some((&text[..at], rest));
            }
            if character == '\\' && self.has_escapes {
                characters.next();
            }
        }
        None
    }
}

/// An unknown escape is refused: in `C:\data\new`, it shows that `\n` may not be an escape either.
pub(super) fn unescape_json(inside: &str) -> Result<String, String> {
    let mut strict = String::from('"');
    for character in inside.chars() {
        match character {
            '\0'..' ' => drop(write!(strict, "\\u{:04x}", u32::from(character))),
            _ => strict.push(character),
        }
    }
    strict.push('"');
    // A backslash before a raw line break would pair up with the one that has just been added.
    let escapes_raw =
        |(at, _): (usize, char)| inside[..at].chars().rev().take_while(|&before| before == '\\').count() % 2 == 1;
    let has_stray = inside.char_indices().filter(|&(_, character)| character < ' ').any(escapes_raw);
    let text = serde_json::from_str(&strict).ok().filter(|_| !has_stray);
    text.ok_or_else(|| "a string has a backslash that starts no escape".to_owned())
}

/// Python keeps an unknown escape, as in `\d+`. But beside one, `\n` may be a folder's first letter.
pub(super) fn unescape_python(inside: &str) -> Result<String, String> {
    let letters =
        || inside.split("\\\\").flat_map(|part| part.split('\\').skip(1)).filter_map(|after| after.chars().next());
    let is_control = |letter: char| "abfnrtv".contains(letter);
    if letters().any(is_control)
        && letters().any(|letter| letter.is_alphabetic() && !is_control(letter) && !"xuU".contains(letter))
    {
        return Err("a string has a backslash that starts no escape".to_owned());
    }
    // In UTF-16, because models write an emoji as two `\u` escapes even in Python.
    let mut units = Vec::with_capacity(inside.len());
    let mut rest = inside.chars();
    let bad_escape = || "a string has an escape that stands for no character".to_owned();
    while let Some(character) = rest.next() {
        let code = if character == '\\' { escaped(&mut rest).ok_or_else(bad_escape)? } else { Some(character.into()) };
        match code.map(|code| (u16::try_from(code), char::from_u32(code))) {
            Some((Ok(unit), _)) => units.push(unit),
            Some((_, wide)) => units.extend_from_slice(wide.ok_or_else(bad_escape)?.encode_utf16(&mut [0; 2])),
            None => {}
        }
    }
    String::from_utf16(&units).map_err(|_| bad_escape())
}

/// `rest` follows a backslash. An escaped line break stands for nothing.
#[expect(clippy::option_option, reason = "failure and nothing differ")]
fn escaped(rest: &mut Chars<'_>) -> Option<Option<u32>> {
    let text = rest.as_str();
    let number = |digits: &str, radix| u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
    let hexadecimal = |digits: usize| Some((number(text.get(1..=digits)?, 16)?, digits + 1));
    let (code, length) = match text.bytes().next()? {
        b'\n' => return rest.next().map(|_| None),
        b'x' => hexadecimal(2)?,
        b'u' => hexadecimal(4)?,
        b'U' => hexadecimal(8)?,
        b'N' => return None,
        b'0'..=b'7' => {
            let digits = text.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
            (number(&text[..digits], 8)?, digits)
        }
        letter => match b"\\'\"abfnrtv".iter().position(|&known| known == letter) {
            Some(index) => (b"\\'\"\x07\x08\x0c\n\r\t\x0b"[index].into(), 1),
            None => ('\\'.into(), 0),
        },
    };
    *rest = text[length..].chars();
    Some(Some(code))
}
