//! Values as JSON, Python and Gemma write them. Harmless mistakes are accepted, such as a trailing comma or a raw line
//! break in a string. Ambiguous ones are not, such as a repeated key.

mod scanner;
mod strings;

use serde_json::{Map, Value};

pub(crate) use self::scanner::Scanner;
use self::strings::QUOTES;

const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Json,
    Python,
    /// A server may have stripped its quotes, so a bare word is a string.
    Gemma,
}

/// The error is a clause that says what is wrong.
pub(crate) fn parse(text: &str, syntax: Syntax) -> Result<Value, String> {
    let mut cursor = Cursor::new(text, syntax);
    let value = cursor.value()?;
    cursor.end().map(|()| value)
}

pub(crate) fn quotes_without_escapes() -> impl Iterator<Item = &'static str> {
    QUOTES.iter().filter(|quote| !quote.has_escapes).map(|quote| quote.mark)
}

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    rest: &'a str,
    syntax: Syntax,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str, syntax: Syntax) -> Self {
        Self { rest: text, syntax, depth: 0 }
    }

    pub(crate) fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub(crate) fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|next: char| !next.is_alphanumeric() && !"_-+./".contains(next)).unwrap_or(text.len());
        self.rest = &text[end..];
        &text[..end]
    }

    /// After an item: whether another follows, or else `closer`.
    pub(crate) fn goes_on(&mut self, closer: &str) -> Result<bool, String> {
        match (self.eat(","), self.eat(closer)) {
            (_, true) => Ok(false),
            (true, false) => Ok(true),
            (false, false) => Err(self.expected(&format!("a comma or {closer}"))),
        }
    }

    pub(crate) fn end(&self) -> Result<(), String> {
        if self.rest.trim().is_empty() { Ok(()) } else { Err(self.expected("the end")) }
    }

    pub(crate) fn value_into(&mut self, object: &mut Map<String, Value>, key: String) -> Result<(), String> {
        if object.contains_key(&key) {
            return Err(format!("\"{key:.60}\" is given twice"));
        }
        object.insert(key, self.value()?);
        Ok(())
    }

    fn value(&mut self) -> Result<Value, String> {
        if let Some(text) = self.string()? {
            return Ok(text.into());
        }
        if self.depth == MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let value = if self.eat("{") {
            self.object()
        } else if self.eat("[") {
            self.list("]")
        } else if self.syntax == Syntax::Python && self.eat("(") {
            self.list(")")
        } else {
            self.scalar()
        };
        self.depth -= 1;
        value
    }

    fn object(&mut self) -> Result<Value, String> {
        let mut object = Map::new();
        let mut has_more = !self.eat("}");
        while has_more {
            let key = self.string()?.or_else(|| Some(self.word().to_owned()).filter(|key| !key.is_empty()));
            let key = key.filter(|_| self.eat(":")).ok_or_else(|| self.expected("a key and a colon"))?;
            self.value_into(&mut object, key)?;
            has_more = self.goes_on("}")?;
        }
        Ok(object.into())
    }

    fn list(&mut self, closer: &str) -> Result<Value, String> {
        let mut items = Vec::new();
        let mut has_more = !self.eat(closer);
        while has_more {
            items.push(self.value()?);
            has_more = self.goes_on(closer)?;
        }
        Ok(items.into())
    }

    fn scalar(&mut self) -> Result<Value, String> {
        let start = self.clone();
        match self.word() {
            "true" | "True" => Ok(true.into()),
            "false" | "False" => Ok(false.into()),
            "null" | "None" => Ok(Value::Null),
            word => match serde_json::from_str(word) {
                Ok(number) => Ok(Value::Number(number)),
                Err(_) if self.syntax == Syntax::Gemma && !word.is_empty() => Ok(word.into()),
                Err(_) => Err(start.expected("a literal value")),
            },
        }
    }

    fn string(&mut self) -> Result<Option<String>, String> {
        let text = self.rest.trim_start();
        let unprefixed = text.strip_prefix(['r', 'R']).filter(|_| self.syntax == Syntax::Python);
        let opened = unprefixed.unwrap_or(text);
        let Some(quote) = QUOTES.iter().find(|quote| opened.starts_with(quote.mark)) else { return Ok(None) };
        let (inside, rest) = quote.split(&opened[quote.mark.len()..]).ok_or("a string is not closed")?;
        self.rest = rest;
        match self.syntax {
            _ if unprefixed.is_some() || !quote.has_escapes => Ok(inside.to_owned()),
            Syntax::Json | Syntax::Gemma if quote.mark == "\"" => strings::unescape_json(inside),
            _ => strings::unescape_python(inside),
        }
        .map(Some)
    }

    fn expected(&self, what: &str) -> String {
        format!("{what} should come at `{:.30}`", self.rest.trim_start().lines().next().unwrap_or_default())
    }
}
