//! What the text protocol needs to know of tools, all of it taken from their JSON Schemas.

use serde_json::{Map, Value};

use crate::{Malformed, ToolCall};

/// The argument whose final line break is part of its value.
pub(crate) const CONTENT: &str = "content";

#[derive(Debug, Default)]
pub struct ToolSet {
    pub(crate) tools: Vec<ToolShape>,
}

#[derive(Clone, Debug)]
pub struct ToolShape {
    pub(crate) name: String,
    /// The first paragraph of the description.
    pub(crate) purpose: String,
    pub(crate) arguments: Vec<Argument>,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub(crate) name: String,
    /// Its JSON Schema type.
    pub(crate) kind: String,
    pub(crate) is_required: bool,
}

impl FromIterator<ToolShape> for ToolSet {
    fn from_iter<I: IntoIterator<Item = ToolShape>>(tools: I) -> Self {
        Self { tools: tools.into_iter().collect() }
    }
}

impl ToolSet {
    pub(crate) fn get(&self, name: &str) -> Option<&ToolShape> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub(crate) fn no_such_tool(&self, name: &str) -> Malformed {
        let names: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        Malformed::new(format!(
            "There is no tool {name:.60}. Use one of: {}. If it was not meant as a call, put it in a code fence.",
            names.join(", ")
        ))
    }

    pub(crate) fn wrong_format(&self) -> Malformed {
        let example = self.tools.first().map(ToolShape::template).unwrap_or_default();
        Malformed::new(format!(
            "That call is in another format. Use the tool's name as a tag, with a tag for each argument, like \
             this:\n{example}"
        ))
    }
}

impl ToolShape {
    pub fn new(name: &str, description: &str, schema: &Map<String, Value>) -> Self {
        let required = schema.get("required").and_then(Value::as_array);
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        let arguments = properties.map(|(name, schema)| Argument {
            name: name.clone(),
            kind: schema["type"].as_str().unwrap_or("string").to_owned(),
            is_required: required.is_some_and(|names| names.iter().any(|required| required == name)),
        });
        let purpose = description.split("\n\n").next().unwrap_or_default().to_owned();
        Self { name: name.to_owned(), purpose, arguments: arguments.collect() }
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    /// Makes a call of `arguments`, if the required ones are there and no others.
    pub(crate) fn call(&self, arguments: Map<String, Value>, is_raw: bool) -> Result<ToolCall, Malformed> {
        if let Some(unknown) = arguments.keys().find(|name| self.argument(name).is_none()) {
            return Err(self.no_such_argument(unknown));
        }
        match self.arguments.iter().find(|argument| argument.is_required && !arguments.contains_key(&argument.name)) {
            Some(missing) => Err(self.fault(&format!("The {} call has no <{}>.", self.name, missing.name))),
            None => Ok(ToolCall { name: self.name.clone(), arguments, is_raw }),
        }
    }

    pub(crate) fn read_json(&self, json: &str) -> Result<Map<String, Value>, Malformed> {
        crate::json::parse_arguments(json)
            .map_err(|error| self.fault(&format!("The JSON in the {} call is wrong: {error}.", self.name)))
    }

    pub(crate) fn no_such_argument(&self, name: &str) -> Malformed {
        self.fault(&format!("{} has no argument <{name:.60}>.", self.name))
    }

    pub(crate) fn repeated_argument(&self, name: &str) -> Malformed {
        self.fault(&format!("The {} call gives <{name}> twice. Make one call for each.", self.name))
    }

    /// `problem`, followed by the right form.
    pub(crate) fn fault(&self, problem: &str) -> Malformed {
        Malformed::call(&self.name, format!("{problem} Write it like this:\n{}", self.template()))
    }
}

impl Argument {
    /// Whether this holds a file's text, which may have any markup in it. Such arguments are named `content` or
    /// `…_text`.
    pub(crate) fn is_file_text(&self) -> bool {
        self.kind == "string" && (self.name == CONTENT || self.name.ends_with("_text"))
    }

    /// The value that the text between this argument's tags stands for. `None` if that text is not of its type.
    pub(crate) fn parse(&self, raw: &str) -> Option<Value> {
        if self.kind == "string" {
            let raw = raw.strip_prefix('\n').or_else(|| raw.strip_prefix("\r\n")).unwrap_or(raw);
            let trimmed = raw.strip_suffix("\r\n").or_else(|| raw.strip_suffix('\n')).filter(|_| self.name != CONTENT);
            return Some(trimmed.unwrap_or(raw).into());
        }
        let value: Value = match self.kind.as_str() {
            "boolean" => serde_json::from_str(&raw.to_ascii_lowercase()).ok()?,
            _ => serde_json::from_str(raw).ok()?,
        };
        let fits = match self.kind.as_str() {
            "integer" => value.is_i64() || value.is_u64(),
            "number" => value.is_number(),
            "boolean" => value.is_boolean(),
            "array" => value.is_array(),
            _ => value.is_object(),
        };
        fits.then_some(value)
    }
}
