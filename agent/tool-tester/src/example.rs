//! The values that an author gives for arguments that cannot be made up, such as a path or an id.

use std::str::FromStr;

use serde_json::Value;

use crate::schema::parts;
use crate::tool::Tool;

#[derive(Clone)]
pub struct Example {
    /// `ARGUMENT` or `TOOL.ARGUMENT`.
    pub(crate) key: String,
    value: String,
}

impl FromStr for Example {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("write it as ARGUMENT=VALUE, or TOOL.ARGUMENT=VALUE")?;
        Ok(Self { key: key.to_owned(), value: value.to_owned() })
    }
}

impl Example {
    /// Whether the tool has such an argument, at any depth.
    pub(crate) fn fits(&self, tool: &Tool) -> bool {
        let name = self.key.strip_prefix(&format!("{}.", tool.name)).unwrap_or(&self.key);
        parts(&tool.input).iter().any(|(_, schema)| schema["properties"].get(name).is_some())
    }
}

/// One tool's.
#[derive(Clone, Copy)]
pub(crate) struct Examples<'a> {
    pub(crate) tool: &'a str,
    pub(crate) all: &'a [Example],
}

impl Examples<'_> {
    /// Those for this tool alone hide the others. `kind` is the argument's type.
    pub(crate) fn of(self, argument: &str, kind: &str) -> Vec<Value> {
        let value = |Example { value, .. }: &Example| match (kind, serde_json::from_str::<Value>(value)) {
            ("array", Ok(list @ Value::Array(_))) => list,
            ("array", item) => vec![item.unwrap_or_else(|_| value.as_str().into())].into(),
            ("string", _) | (_, Err(_)) => value.as_str().into(),
            (_, Ok(json)) => json,
        };
        let under = |key: String| self.all.iter().filter(|example| example.key == key).map(value).collect::<Vec<_>>();
        let own = under(format!("{}.{argument}", self.tool));
        if own.is_empty() { under(argument.to_owned()) } else { own }
    }
}
