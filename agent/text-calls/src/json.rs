//! JSON inside a reply: finding where an object ends, and reading it without guessing.

use std::fmt;

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::{Map, Value};

/// Finds the end of an object as its text arrives, looking at each byte once.
#[derive(Debug, Default)]
pub(crate) struct ObjectScanner {
    scanned: usize,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl ObjectScanner {
    /// `text` starts at the opening brace. Returns the object's length once it is whole.
    pub(crate) fn scan(&mut self, text: &str) -> Option<usize> {
        for &byte in &text.as_bytes()[self.scanned..] {
            self.scanned += 1;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.is_in_string => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' => self.depth += 1,
                b'}' if self.depth == 1 => return Some(self.scanned),
                b'}' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}

/// Reads an object, refusing a repeated key where serde would keep the last value.
pub(crate) fn parse_arguments(text: &str) -> serde_json::Result<Map<String, Value>> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let arguments = reader.deserialize_map(DistinctKeys)?;
    reader.end().map(|()| arguments)
}

struct DistinctKeys;

impl<'de> Visitor<'de> for DistinctKeys {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, value)) = entries.next_entry::<String, Value>()? {
            if map.contains_key(&key) {
                return Err(A::Error::custom(format_args!("\"{key:.60}\" is given twice")));
            }
            map.insert(key, value);
        }
        Ok(map)
    }
}
