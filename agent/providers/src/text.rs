//! A message's text. Every request repeats all the earlier ones, so each is escaped as JSON only once.

use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text {
    plain: String,
    #[serde(skip)]
    escaped: OnceLock<Option<Box<RawValue>>>,
}

impl Text {
    pub fn push_str(&mut self, more: &str) {
        self.plain.push_str(more);
        self.escaped.take();
    }

    pub(crate) fn escaped(&self) -> Option<&RawValue> {
        self.escaped.get_or_init(|| to_raw_value(&self.plain).ok()).as_deref()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.plain
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.plain == other.plain
    }
}

impl Eq for Text {}

impl From<String> for Text {
    fn from(plain: String) -> Self {
        Self { plain, escaped: OnceLock::new() }
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_added_after_a_request_is_in_the_next() {
        let mut text = Text::from("say \"low\"".to_owned());
        assert_eq!(text.escaped().unwrap().get(), r#""say \"low\"""#);
        text.push_str("\ntide");
        assert_eq!(text.escaped().unwrap().get(), r#""say \"low\"\ntide""#);
    }
}
