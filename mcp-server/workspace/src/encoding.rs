//! Text as it was saved. Decoding and then encoding always gives back the same bytes.
//!
//! A file is what its BOM says, or UTF-8, or else what the caller names or the detection library guesses.

mod spelling;

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::spelling::Spelling;
use crate::{ConfinedPath, FileError, MIB};

const CHUNK_BYTES: u64 = 64 << 10;
/// How much the detection library is given, from the first chunk that is not ASCII.
const GUESSED_BYTES: u64 = MIB;

/// An encoding that a caller has named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset(&'static Encoding);

impl FromStr for Charset {
    type Err = FileError;

    fn from_str(label: &str) -> Result<Self, FileError> {
        // Stateful encodings are refused, since a passage of one cannot be replaced by itself.
        let known =
            Encoding::for_label(label.as_bytes()).filter(|known| known.is_ascii_compatible() || is_utf16(known));
        known.map(Self).ok_or_else(|| FileError::UnknownEncoding(label.chars().take(60).collect()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextEncoding {
    charset: &'static Encoding,
    has_bom: bool,
    is_guess: bool,
}

/// A file's text, without its BOM and with its line endings untouched.
#[derive(Debug)]
pub struct TextFile {
    pub text: String,
    pub encoding: TextEncoding,
    /// `None` for valid Unicode, which has one way to write each character.
    spelling: Option<Spelling>,
}

impl ConfinedPath {
    /// Decodes `bytes`, which were read from this file.
    pub fn decode(&self, bytes: &[u8], named: Option<Charset>) -> Result<TextFile, FileError> {
        TextFile::decode_as(bytes, named).ok_or_else(|| FileError::Binary(self.to_string()))
    }

    /// `text`, saved the way that `file` is.
    pub fn encode(&self, text: &str, file: &TextFile) -> Result<Vec<u8>, FileError> {
        let path = self.to_string();
        let encoding = file.encoding.name();
        file.encode(text).map_err(|character| {
            if file.encoding.is_guess {
                FileError::GuessedEncoding { path, encoding, character }
            } else {
                FileError::Unencodable { path, encoding, character }
            }
        })
    }

    /// Detects the encoding without loading the whole file.
    pub fn encoding(&self, named: Option<Charset>) -> Result<TextEncoding, FileError> {
        let encoding = TextEncoding::of(self.open()?.file, named).map_err(|error| self.error("read", error))?;
        encoding.ok_or_else(|| FileError::Binary(self.to_string()))
    }
}

impl TextFile {
    /// `None` means that the bytes are not text.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        Self::decode_as(bytes, None)
    }

    pub(crate) fn decode_as(bytes: &[u8], named: Option<Charset>) -> Option<Self> {
        let encoding = TextEncoding::of(Cursor::new(bytes), named).ok()??;
        let charset = encoding.charset;
        let body = &bytes[Encoding::for_bom(bytes).map_or(0, |(_, length)| length)..];
        let is_unicode = charset == UTF_8 || is_utf16(charset);
        let valid = is_unicode.then(|| charset.decode_without_bom_handling_and_without_replacement(body)).flatten();
        let (text, spelling) = match valid {
            Some(text) => (text.into_owned(), None),
            None if is_utf16(charset) => return None,
            None => {
                let (text, spelling) = Spelling::read(charset, body);
                (text, Some(spelling))
            }
        };
        (!text.contains('\0')).then_some(Self { text, encoding, spelling })
    }

    /// Fails with the first character that the encoding cannot hold. If the encoding is a guess, that is any character
    /// that the file lacks.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>, char> {
        let TextEncoding { charset, has_bom, is_guess } = self.encoding;
        let bom = if has_bom { "\u{feff}" } else { "" };
        let utf16 = || bom.encode_utf16().chain(text.encode_utf16());
        match &self.spelling {
            Some(spelling) => spelling.write(bom.chars().chain(text.chars()), (!is_guess).then_some(charset)),
            None if charset == UTF_16LE => Ok(utf16().flat_map(u16::to_le_bytes).collect()),
            None if charset == UTF_16BE => Ok(utf16().flat_map(u16::to_be_bytes).collect()),
            None => Ok([bom, text].concat().into_bytes()),
        }
    }
}

impl TextEncoding {
    /// `None` means that the file is not text. `named` is used unless the file has a BOM or is non-ASCII UTF-8.
    fn of(mut file: impl Read + Seek, named: Option<Charset>) -> io::Result<Option<Self>> {
        let certain = |charset, has_bom| Ok(Some(Self { charset, has_bom, is_guess: false }));
        let start = read_up_to(&mut file, CHUNK_BYTES)?;
        match (Encoding::for_bom(&start), named) {
            (Some((charset, _)), _) => return certain(charset, true),
            (_, Some(Charset(charset))) if is_utf16(charset) && (start.is_empty() || start.contains(&0)) => {
                return certain(charset, false);
            }
            _ if start.contains(&0) => return Ok(None),
            _ => {}
        }
        let Scan { first_non_ascii, is_utf8 } = Scan::of(start, &mut file)?;
        match (first_non_ascii, named) {
            (None, Some(Charset(charset))) if !is_utf16(charset) => certain(charset, false),
            _ if is_utf8 => certain(UTF_8, false),
            (_, Some(Charset(charset))) => certain(charset, false),
            (offset, None) => {
                file.seek(SeekFrom::Start(offset.unwrap_or_default()))?;
                let sample = read_up_to(&mut file, GUESSED_BYTES)?;
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(&sample, (sample.len() as u64) < GUESSED_BYTES);
                Ok(Some(Self { charset: detector.guess(None, Utf8Detection::Deny), has_bom: false, is_guess: true }))
            }
        }
    }

    pub fn name(self) -> &'static str {
        self.charset.name()
    }

    pub fn charset(self) -> Charset {
        Charset(self.charset)
    }

    pub fn has_bom(self) -> bool {
        self.has_bom
    }

    pub fn is_guess(self) -> bool {
        self.is_guess
    }

    /// Turns a file into UTF-8 as it is read. This may lose bytes, so it is for showing and never for editing.
    pub fn decoder(self, file: impl Read) -> impl Read {
        DecodeReaderBytesBuilder::new().encoding(Some(self.charset)).strip_bom(true).build(file)
    }
}

struct Scan {
    /// Where the first chunk that is not ASCII starts.
    first_non_ascii: Option<u64>,
    is_utf8: bool,
}

impl Scan {
    fn of(mut chunk: Vec<u8>, rest: &mut impl Read) -> io::Result<Self> {
        let mut first_non_ascii = None;
        let mut offset = 0;
        loop {
            first_non_ascii = first_non_ascii.or((!chunk.is_ascii()).then_some(offset));
            offset += chunk.len() as u64;
            // A chunk may end inside a character.
            let valid = Encoding::utf8_valid_up_to(&chunk);
            chunk.drain(..valid);
            if chunk.len() >= char::MAX.len_utf8() || rest.take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0 {
                return Ok(Self { first_non_ascii, is_utf8: chunk.is_empty() });
            }
        }
    }
}

fn read_up_to(file: &mut impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

fn is_utf16(charset: &Encoding) -> bool {
    charset == UTF_16LE || charset == UTF_16BE
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn named(bytes: &[u8], label: &str) -> TextFile {
        TextFile::decode_as(bytes, Some(label.parse().unwrap())).unwrap()
    }

    #[test]
    fn a_legacy_encoding_is_a_guess_and_takes_only_the_characters_that_the_file_has() {
        for (charset, text, new) in [
            (encoding_rs::SHIFT_JIS, "// 在庫の数を返します。見つからない場合はゼロです。", '価'),
            (encoding_rs::WINDOWS_1251, "# Возвращает количество товаров на складе", 'ж'),
        ] {
            let bytes = charset.encode(text).0;
            let file = TextFile::decode(&bytes).unwrap();
            assert_eq!(
                (file.text.as_str(), file.encoding.name(), file.encoding.is_guess),
                (text, charset.name(), true)
            );
            assert_eq!(file.encode(&text.repeat(2)), Ok(bytes.repeat(2)));
            let edited = format!("{text}{new}");
            assert_eq!(file.encode(&edited), Err(new));
            assert_eq!(named(&bytes, charset.name()).encode(&edited).unwrap(), *charset.encode(&edited).0);
        }
    }

    #[test]
    fn a_name_counts_unless_the_file_shows_what_it_is() {
        assert_eq!(named(b"\xA37.99", "latin1").text, "£7.99");
        assert_eq!(named(b"ascii", "latin1").encode("£"), Ok(vec![0xA3]));
        assert_eq!(named(b"a\0\xA3\0", "utf-16le").text, "a£");
        assert_eq!([named("£".as_bytes(), "latin1").text, named(b"\xFF\xFE\xA3\0", "sjis").text], ["£", "£"]);
        assert!(["klingon", "iso-2022-jp"].iter().all(|label| label.parse::<Charset>().is_err()));
    }

    #[test]
    fn a_character_with_two_codes_keeps_the_one_that_the_file_uses() {
        let file = named(b"\xEE\xE0\x8B\xB4", "shift_jis");
        assert_eq!((file.text.as_str(), file.encode("橋髙").unwrap()), ("髙橋", b"\x8B\xB4\xEE\xE0".into()));
    }

    #[test]
    fn a_stray_byte_survives_an_edit() {
        let file = named(b"caf\xC3\xA9 \xA9\n", "utf-8");
        assert_eq!(file.encode(&file.text.replace("café", "naïve")).unwrap(), b"na\xC3\xAFve \xA9\n");
    }

    #[test]
    fn all_of_a_file_decides_whether_it_is_utf8() {
        let across_chunks = format!("a{}", "é".repeat(70_000));
        assert!(!TextFile::decode(across_chunks.as_bytes()).unwrap().encoding.is_guess);
        for end in [&b"\xE9\n"[..], b"\xC3"] {
            assert!(TextFile::decode(&[&b"a".repeat(200_000)[..], end].concat()).unwrap().encoding.is_guess);
        }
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
            bom in prop::sample::select(vec![&b""[..], b"", b"", b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"]),
            label in prop::sample::select(vec!["", "utf-8", "shift_jis", "big5", "gb18030", "euc-jp", "windows-1253"]),
            text in "\\PC{0,20}\u{10ffa9}?",
            noise in prop::collection::vec(1..=255u8, 0..200),
        ) {
            let bytes = [bom, text.as_bytes(), &noise].concat();
            match TextFile::decode_as(&bytes, label.parse().ok()) {
                Some(file) => prop_assert_eq!(file.encode(&file.text).unwrap(), bytes),
                None => prop_assert!(Encoding::for_bom(&bytes).is_some(), "without a BOM, any bytes but NUL are text"),
            }
        }
    }
}
