//! An argument, and how what a model wrote for it becomes a value of its type.

use serde_json::Value;

use crate::literal::{self, Syntax};

/// The argument whose final line break is part of its value.
const CONTENT: &str = "content";

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub(crate) name: String,
    /// Its JSON Schema type, or `None` if it may have several.
    pub(crate) kind: Option<String>,
    pub(crate) is_required: bool,
}

impl Argument {
    /// Whether this holds a file's text, which may have any markup in it. Such arguments are named `content` or
    /// `…_text`.
    pub(crate) fn is_file_text(&self) -> bool {
        self.is_text() && (self.name == CONTENT || self.name.ends_with("_text"))
    }

    pub(crate) fn keeps_final_line_break(&self) -> bool {
        self.name == CONTENT
    }

    fn is_text(&self) -> bool {
        self.kind.as_deref().is_none_or(|kind| kind == "string")
    }

    /// The value that the text between this argument's marks stands for.
    pub(crate) fn read_raw(&self, raw: &str) -> Result<Option<Value>, String> {
        let raw = raw.strip_prefix('\n').or_else(|| raw.strip_prefix("\r\n")).unwrap_or(raw);
        let trimmed = raw.strip_suffix("\r\n").or_else(|| raw.strip_suffix('\n'));
        self.fit(trimmed.filter(|_| !self.keeps_final_line_break()).unwrap_or(raw).into())
    }

    /// `value` in this argument's type. `None` if it says that an optional argument is left out.
    pub(crate) fn fit(&self, value: Value) -> Result<Option<Value>, String> {
        let read = match value.as_str().filter(|_| !self.is_text()).map(str::trim) {
            Some("") => Some(Value::Null),
            Some(text) if self.kind.as_deref() == Some("boolean") => parse(&text.to_ascii_lowercase()),
            Some(text) => parse(text),
            None => None,
        };
        let read = if self.kind.as_deref() == Some("integer") {
            whole(read.as_ref().unwrap_or(&value)).or(read)
        } else {
            read
        };
        let meant = read.as_ref().unwrap_or(&value);
        let fits = match self.kind.as_deref() {
            _ if meant.is_null() && !self.is_required => return Ok(None),
            Some("string") => meant.is_string(),
            Some("integer") => meant.is_i64() || meant.is_u64(),
            Some("number") => meant.is_number(),
            Some("boolean") => meant.is_boolean(),
            Some("array") => meant.is_array(),
            Some("object") => meant.is_object(),
            _ => true,
        };
        if fits {
            return Ok(Some(read.unwrap_or(value)));
        }
        let kind = self.kind.as_deref().unwrap_or_default();
        Err(format!("<{}> must be of type {kind}, not {:.60}.", self.name, value.to_string()))
    }
}

/// 10 for 10.0.
fn whole(number: &Value) -> Option<Value> {
    number.as_f64().filter(|_| number.is_f64())?.to_string().parse::<i64>().ok().map(Value::from)
}

fn parse(text: &str) -> Option<Value> {
    literal::parse(text, Syntax::Json).ok()
}
