//! Text as it was saved. Decoding and then encoding always gives back the same bytes.

use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{ConfinedPath, FileError};

/// With fewer non-ASCII bytes than this, a guess is worse than assuming Windows-1252.
const ENOUGH_TO_GUESS: usize = 16;
/// A stray byte in a UTF-8 file is carried as this private-use code point plus its value.
const STRAY_BYTE_BASE: u32 = 0x10_FF00;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextEncoding {
    charset: &'static Encoding,
    has_bom: bool,
    has_stray_bytes: bool,
}

/// A file's text, without its BOM and with its line endings untouched.
#[derive(Debug)]
pub struct TextFile {
    pub text: String,
    pub encoding: TextEncoding,
}

impl ConfinedPath {
    /// `bytes` are this file's.
    pub fn decode(&self, bytes: &[u8]) -> Result<TextFile, FileError> {
        TextFile::decode(bytes).ok_or_else(|| FileError::Binary(self.to_string()))
    }

    pub fn encode(&self, text: &str, encoding: TextEncoding) -> Result<Vec<u8>, FileError> {
        let unencodable =
            |character| FileError::Unencodable { path: self.to_string(), encoding: encoding.name(), character };
        encoding.encode(text).map_err(unencodable)
    }
}

impl TextFile {
    /// `None` means that the bytes are not text.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let bom = Encoding::for_bom(bytes);
        let body = &bytes[bom.map_or(0, |(_, length)| length)..];
        let strictly = |charset: &'static Encoding| {
            let text = charset.decode_without_bom_handling_and_without_replacement(body)?.into_owned();
            Some(Self { text, encoding: TextEncoding { charset, has_bom: bom.is_some(), has_stray_bytes: false } })
        };
        let round_trips = |file: &Self| file.encoding.encode(&file.text).is_ok_and(|encoded| encoded == bytes);
        let nearly_utf8 = || Some(Self::with_stray_bytes(body, bom.is_some())).filter(round_trips);

        let file = match bom {
            Some((charset, _)) if charset == UTF_8 => strictly(UTF_8).or_else(nearly_utf8),
            Some((charset, _)) => strictly(charset),
            None if body.contains(&0) => None,
            None => strictly(UTF_8)
                .or_else(|| is_mostly_utf8(body).then(nearly_utf8).flatten())
                .or_else(|| strictly(guess_legacy(body)).filter(round_trips))
                .or_else(|| strictly(WINDOWS_1252)),
        };
        file.filter(|file| !file.text.contains('\0'))
    }

    fn with_stray_bytes(body: &[u8], has_bom: bool) -> Self {
        let mut text = String::with_capacity(body.len());
        for chunk in body.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(STRAY_BYTE_BASE + u32::from(byte))));
        }
        Self { text, encoding: TextEncoding { charset: UTF_8, has_bom, has_stray_bytes: true } }
    }
}

impl TextEncoding {
    /// Judges a file too large to decode whole by its first bytes. `None` means that it is not text.
    pub(crate) fn of_start(start: &[u8]) -> Option<Self> {
        let bom = Encoding::for_bom(start).map(|(charset, _)| charset);
        let charset = match bom {
            Some(charset) => charset,
            None if start.contains(&0) => return None,
            // The sample may end inside a character.
            None if str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none()) => UTF_8,
            None if is_mostly_utf8(start) => UTF_8,
            None => guess_legacy(start),
        };
        Some(Self { charset, has_bom: bom.is_some(), has_stray_bytes: false })
    }

    pub fn name(self) -> &'static str {
        self.charset.name()
    }

    pub fn has_bom(self) -> bool {
        self.has_bom
    }

    /// Turns a file into UTF-8 as it is read. This may lose bytes, so it is for showing and never for editing.
    pub fn decoder(self, file: impl Read) -> impl Read {
        DecodeReaderBytesBuilder::new().encoding(Some(self.charset)).strip_bom(true).build(file)
    }

    /// The error is the first character that this encoding cannot hold.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        let bom = if self.has_bom { "\u{feff}" } else { "" };
        let utf16 = || bom.encode_utf16().chain(text.encode_utf16());
        if self.charset == UTF_16LE {
            Ok(utf16().flat_map(u16::to_le_bytes).collect())
        } else if self.charset == UTF_16BE {
            Ok(utf16().flat_map(u16::to_be_bytes).collect())
        } else if self.has_stray_bytes {
            Ok(restore_stray_bytes(bom.chars().chain(text.chars())))
        } else if self.charset == UTF_8 {
            Ok([bom, text].concat().into_bytes())
        } else {
            encode_legacy(self.charset, text)
        }
    }
}

fn restore_stray_bytes(characters: impl Iterator<Item = char>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for character in characters {
        match u32::from(character).checked_sub(STRAY_BYTE_BASE).and_then(|offset| u8::try_from(offset).ok()) {
            Some(stray) if !stray.is_ascii() => bytes.push(stray),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

fn encode_legacy(charset: &'static Encoding, mut text: &str) -> Result<Vec<u8>, char> {
    let mut encoder = charset.new_encoder();
    let mut bytes = Vec::new();
    loop {
        bytes.reserve(text.len() + 16);
        let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(text, &mut bytes, true);
        match result {
            EncoderResult::InputEmpty => return Ok(bytes),
            EncoderResult::Unmappable(character) => return Err(character),
            EncoderResult::OutputFull => text = &text[read..],
        }
    }
}

fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut sequences, mut strays) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sequences += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        strays += chunk.invalid().len();
    }
    sequences >= strays
}

fn guess_legacy(bytes: &[u8]) -> &'static Encoding {
    if bytes.iter().filter(|byte| !byte.is_ascii()).count() < ENOUGH_TO_GUESS {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, false);
    detector.guess(None, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn recognises_legacy_encodings() {
        for (charset, text) in [
            (WINDOWS_1252, "20 °C"),
            (encoding_rs::SHIFT_JIS, "// 在庫の数を返します。見つからない場合はゼロです。"),
            (encoding_rs::WINDOWS_1251, "# Возвращает количество товаров на складе"),
        ] {
            let file = TextFile::decode(&charset.encode(text).0).unwrap();
            assert_eq!((file.text.as_str(), file.encoding.name()), (text, charset.name()));
        }
    }

    #[test]
    fn one_stray_byte_does_not_garble_a_utf8_file() {
        let file = TextFile::decode(b"caf\xC3\xA9 na\xC3\xAFve \xA9\n").unwrap();
        let edited = file.text.replace("café", "thé");
        assert_eq!(file.encoding.encode(&edited).unwrap(), b"th\xC3\xA9 na\xC3\xAFve \xA9\n");
    }

    #[test]
    fn binary_is_not_text() {
        for bytes in [&b"\x89PNG\r\n\x1a\n\0\0"[..], b"\xFF\xFE\0\0a\0\0\0", b"\xFF\xFEa\0b"] {
            assert!(TextFile::decode(bytes).is_none(), "{bytes:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn text_keeps_every_byte(
            bom in prop::sample::select(vec![&b""[..], b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"]),
            text in "\\PC{0,20}",
            noise in prop::collection::vec(1..=255u8, 0..60),
        ) {
            let bytes = [bom, text.as_bytes(), &noise].concat();
            match TextFile::decode(&bytes) {
                Some(file) => prop_assert_eq!(file.encoding.encode(&file.text).unwrap(), bytes),
                None => prop_assert!(Encoding::for_bom(&bytes).is_some(), "without a BOM, any bytes but NUL are text"),
            }
        }
    }
}
