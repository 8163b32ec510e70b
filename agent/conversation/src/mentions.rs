//! Finds the `@path`s in a message.

mod code;

use self::code::blank_code;

/// What may stand directly before a mention. After anything else, as in an e-mail address, an `@` is only a character.
const OPENERS: [char; 6] = ['(', '[', '"', '\'', '“', '‘'];

/// Each path once, in order. Whitespace ends one, unless it is among `picked`, which a menu has put in.
pub fn find<'a>(text: &'a str, picked: &[String]) -> Vec<&'a str> {
    let prose = blank_code(text);
    let (mut found, mut end) = (Vec::new(), 0);
    for (at, _) in prose.match_indices('@') {
        if at < end
            || text[..at]
                .chars()
                .next_back()
                .is_some_and(|before| !before.is_whitespace() && !OPENERS.contains(&before))
        {
            continue;
        }
        let rest = &text[at + 1..];
        let word = rest.split(char::is_whitespace).next().unwrap_or_default().len();
        let length =
            picked.iter().filter(|path| rest.starts_with(path.as_str())).map(String::len).fold(word, usize::max);
        end = at + 1 + length;
        if length > 0 && !found.contains(&&rest[..length]) {
            found.push(&rest[..length]);
        }
    }
    found
}

/// The ways to read a mention that ends in a sentence's punctuation, longest first.
pub fn readings(mention: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(mention), |longer| {
        longer
            .strip_suffix(['.', ',', ';', ':', '!', '?', ')', ']', '"', '\'', '”', '’'])
            .filter(|shorter| !shorter.is_empty())
    })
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
        assert_eq!(find("See @my notes.md and @my plan", &["my notes.md".into()]), ["my notes.md", "my"]);
    }
}
