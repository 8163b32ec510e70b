//! A message's text. Every request repeats all the earlier ones, so each is escaped as JSON only once.

use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::{Role, marks};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text {
    plain: String,
    /// Set if it has chat-template marks.
    #[serde(skip)]
    sent: OnceLock<Option<String>>,
    #[serde(skip)]
    json: OnceLock<Option<Box<RawValue>>>,
}

impl Text {
    /// It is sent as it is, even with chat-template marks in it.
    pub fn verbatim(plain: String) -> Self {
        Self { sent: OnceLock::from(None), ..Self::from(plain) }
    }

    /// For a text that goes into one request only, where the JSON copy would just double its memory.
    pub fn keep_no_json_copy(&mut self) {
        self.json = OnceLock::from(None);
    }

    pub fn push_str(&mut self, more: &str) {
        self.plain.push_str(more);
        self.sent.take();
        self.json.take();
    }

    /// `role` is that of its message.
    pub(crate) fn as_sent(&self, role: Role) -> &str {
        self.sent.get_or_init(|| marks::escape(&self.plain, role)).as_deref().unwrap_or(&self.plain)
    }

    pub(crate) fn json(&self, role: Role) -> Option<&RawValue> {
        self.json.get_or_init(|| to_raw_value(self.as_sent(role)).ok()).as_deref()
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
        Self { plain, sent: OnceLock::new(), json: OnceLock::new() }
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
        assert_eq!(text.json(Role::User).unwrap().get(), r#""say \"low\"""#);
        text.push_str("\ntide");
        assert_eq!(text.json(Role::User).unwrap().get(), r#""say \"low\"\ntide""#);
    }
}
