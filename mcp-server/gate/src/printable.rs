use std::borrow::Cow;

/// Text from a model or a file, made safe to show: nothing in it can move the cursor, restyle or reorder a line.
///
/// Such characters become visible, so that a reviewer also sees that they are there.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

fn is_active(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // Line separators, bidirectional overrides and invisible tag characters.
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}' => true,
        _ => character.is_control(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_active_characters_are_escaped() {
        assert_eq!(super::printable("é\t\x1b[2J\r\u{9b}\u{202e}\n"), "é\t\\u{1b}[2J\\u{d}\\u{9b}\\u{202e}\n");
    }
}
