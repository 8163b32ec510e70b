//! An argument, and how what a model wrote for it becomes a value of its type.

use serde_json::Value;

use crate::kinds::kind_of;
use crate::literal::{self, Syntax};

/// The argument whose final line break is part of its value.
pub(crate) const CONTENT: &str = "content";

/// What a line break next to the marks of a file's text means in a dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// It puts the mark on a line of its own.
    OwnLines,
    /// The same if the opening mark has one. Otherwise the text is exact.
    Either,
    /// It is part of the text.
    Exact,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub(crate) name: String,
    /// Its JSON Schema type, or `None` if it may have several.
    pub(crate) kind: Option<String>,
    /// The types that it may have, if there are several. Empty if it may have any.
    alternatives: Vec<String>,
    pub(crate) is_required: bool,
    /// A null is passed on. Otherwise it means that the argument is left out.
    pub(crate) is_nullable: bool,
    pub(crate) is_foreign: bool,
}

/// Whether an argument of this name holds a file's text.
pub fn is_file_text(name: &str) -> bool {
    name == CONTENT || name.ends_with("_text")
}

impl Argument {
    pub(crate) fn new(name: &str, mut kinds: Vec<String>, is_required: bool) -> Self {
        let kind = if kinds.len() == 1 { kinds.pop() } else { None };
        Self { name: name.to_owned(), kind, alternatives: kinds, is_required, is_nullable: false, is_foreign: false }
    }

    /// Whether this holds a file's text, which may have any markup in it.
    pub(crate) fn is_file_text(&self) -> bool {
        self.is_text() && is_file_text(&self.name)
    }

    /// Another program's tools have names of their own for a file's text.
    pub(crate) fn may_be_file_text(&self) -> bool {
        self.is_file_text() || (self.is_foreign && self.is_text())
    }

    /// A result names `encoding` when it is needed, so the prompt does not.
    pub(crate) fn is_listed(&self) -> bool {
        self.is_required || self.is_foreign || self.name != "encoding"
    }

    pub(crate) fn keeps_final_line_break(&self) -> bool {
        self.name == CONTENT
    }

    fn is_text(&self) -> bool {
        self.kind.as_deref().is_none_or(|kind| kind == "string")
    }

    /// The value that the text between this argument's marks stands for.
    pub(crate) fn read_raw(&self, raw: &str, layout: Layout) -> Result<Option<Value>, String> {
        if self.is_nullable && raw == "null" {
            return Ok(Some(Value::Null));
        }
        let is_exact = match layout {
            _ if !self.may_be_file_text() => false,
            Layout::OwnLines => false,
            Layout::Either => !raw.starts_with(['\r', '\n']),
            Layout::Exact => true,
        };
        // Text loses its CDATA later, when the whole call is known.
        let bare = raw.trim().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>"));
        let raw = bare.filter(|_| !self.is_text()).unwrap_or(raw);
        self.fit(if is_exact { raw } else { self.without_layout(raw) }.into())
    }

    /// Without the line breaks that put its marks on lines of their own.
    pub(crate) fn without_layout<'a>(&self, raw: &'a str) -> &'a str {
        let raw = raw.strip_prefix('\n').or_else(|| raw.strip_prefix("\r\n")).unwrap_or(raw);
        let trimmed = raw.strip_suffix("\r\n").or_else(|| raw.strip_suffix('\n'));
        trimmed.filter(|_| !self.keeps_final_line_break()).unwrap_or(raw)
    }

    /// `value` in this argument's type. `None` if it says that an optional argument is left out.
    pub(crate) fn fit(&self, value: Value) -> Result<Option<Value>, String> {
        if let Some(read) = value.as_str().filter(|_| self.kind.is_none()).and_then(|text| self.as_alternative(text)) {
            return Ok(Some(read));
        }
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
            _ if meant.is_null() && self.is_nullable => true,
            _ if meant.is_null() && !self.is_required => return Ok(None),
            // It becomes text once the call is whole.
            Some("string") if self.is_foreign && (meant.is_i64() || meant.is_boolean()) => true,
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
        let kind = match self.kind.as_deref().unwrap_or_default() {
            "array" => "array (a JSON list in square brackets)",
            "object" => "object (JSON in curly brackets)",
            scalar => scalar,
        };
        Err(format!("<{}> must be of type {kind}, not {:.60}.", self.name, value.to_string()))
    }

    /// Where a string is allowed too, only a list or an object is parsed as JSON: 007 and true may be meant as text.
    fn as_alternative(&self, text: &str) -> Option<Value> {
        let admits = |kind: &str| self.alternatives.is_empty() || self.alternatives.iter().any(|own| own == kind);
        let is_container = |read: &Value| (read.is_array() || read.is_object()) && admits(kind_of(read));
        parse(text.trim()).filter(|read| !admits("string") || is_container(read))
    }
}

/// Converts 10.0 to 10.
pub(crate) fn whole(number: &Value) -> Option<Value> {
    number.as_f64().filter(|_| number.is_f64())?.to_string().parse::<i64>().ok().map(Value::from)
}

pub(crate) fn parse(text: &str) -> Option<Value> {
    literal::parse(text, Syntax::Json).ok()
}
