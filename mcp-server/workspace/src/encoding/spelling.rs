//! The bytes that one file uses for each of its characters.
//!
//! A library's encoder cannot give them back: legacy encodings have two codes for some characters, and files have
//! bytes that are no character at all.

use std::collections::HashMap;

use encoding_rs::Encoding;

/// A byte that cannot be shown as a character is carried as this private-use code point plus its value.
const STRAY_BYTE_BASE: u32 = 0x10_FF00;
const LONGEST_CODE: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Spelling(HashMap<char, Vec<u8>>);

impl Spelling {
    /// `charset` must be ASCII-compatible and stateless.
    pub(super) fn read(charset: &'static Encoding, mut bytes: &[u8]) -> (String, Self) {
        let mut text = String::with_capacity(bytes.len());
        let mut spelling = Self::default();
        let mut decoded = HashMap::new();
        while let Some(&first) = bytes.first() {
            if first.is_ascii() {
                text.push(first.into());
                bytes = &bytes[1..];
                continue;
            }
            let mut codes = (1..=LONGEST_CODE).filter_map(|length| bytes.get(..length));
            let found = codes.find_map(|code| {
                let read = decoded.entry(code).or_insert_with(|| spelling.learn(charset, code));
                read.as_deref().map(|read| text.push_str(read)).map(|()| code.len())
            });
            if found.is_none() {
                text.extend(stray(first));
            }
            bytes = &bytes[found.unwrap_or(1)..];
        }
        (text, spelling)
    }

    /// The text for `code`, if that is one whole code.
    fn learn(&mut self, charset: &'static Encoding, code: &[u8]) -> Option<String> {
        let text = charset.decode_without_bom_handling_and_without_replacement(code)?;
        let is_new = |character: &char| !self.0.contains_key(character) && byte_of(*character).is_none();
        let Some(character) = text.parse().ok().filter(is_new) else {
            return code.iter().map(|&byte| stray(byte)).collect();
        };
        self.0.insert(character, code.to_vec());
        Some(text.into_owned())
    }

    /// Characters that the file lacks are encoded with `charset`. Fails with the first one that cannot be.
    pub(super) fn write(
        &self,
        text: impl Iterator<Item = char>,
        charset: Option<&'static Encoding>,
    ) -> Result<Vec<u8>, char> {
        let mut bytes = Vec::new();
        for character in text {
            if let Some(byte) = byte_of(character) {
                bytes.push(byte);
            } else if let Some(code) = self.0.get(&character) {
                bytes.extend(code);
            } else {
                bytes.extend(charset.and_then(|charset| code_in(charset, character)).ok_or(character)?);
            }
        }
        Ok(bytes)
    }
}

/// The bytes for `character`, if they decode back to it. Shift-JIS, for example, would write ¥ as a backslash.
fn code_in(charset: &'static Encoding, character: char) -> Option<Vec<u8>> {
    let text = character.to_string();
    let code = charset.encode(&text).0.into_owned();
    (charset.decode_without_bom_handling(&code).0 == text).then_some(code)
}

fn stray(byte: u8) -> Option<char> {
    char::from_u32(STRAY_BYTE_BASE + u32::from(byte))
}

/// The byte that an ASCII character or a stray-byte code point stands for.
fn byte_of(character: char) -> Option<u8> {
    let code = u32::from(character);
    u8::try_from(if character.is_ascii() { code } else { code.checked_sub(STRAY_BYTE_BASE)? }).ok()
}
