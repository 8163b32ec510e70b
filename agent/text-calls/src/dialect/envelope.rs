//! A JSON object that holds both the tool's name and its arguments, or a list of such objects.

use serde_json::{Map, Value};

use super::{CallReader, Dialect, Evidence, Opened, Place, Read, Reading};
use crate::literal::{self, Scanner, Syntax};
use crate::peek::{Lookahead, Peeked};
use crate::{Malformed, ToolCall, ToolSet};

const NAME_KEYS: [&str; 4] = ["name", "tool", "tool_name", "function"];
const ARGUMENT_KEYS: [&str; 5] = ["arguments", "parameters", "args", "input", "params"];
/// The APIs' own bookkeeping, which models imitate.
const IGNORED_KEYS: [&str; 4] = ["id", "type", "tool_call_id", "index"];
/// Keys under which the APIs nest a call, or a list of them.
const NESTING_KEYS: [&str; 2] = ["function", "tool_calls"];

pub(super) struct Envelope;

impl Dialect for Envelope {
    fn open(&'static self, ahead: Lookahead<'_>, place: Place<'_>) -> Peeked<Option<Opened>> {
        let Some(key) = ahead.matching("([ ){ $ : ")? else { return Ok(None) };
        let name = key.rest.matching("$")?.filter(|_| NAME_KEYS.contains(&key.name));
        let tool = name.and_then(|name| place.tools.find(name.name)).map(|tool| tool.name.clone());
        let is_known_key = [&NAME_KEYS[..], &ARGUMENT_KEYS, &IGNORED_KEYS, &NESTING_KEYS].concat().contains(&key.name);
        let names_something_else = name.is_some() && tool.is_none() && place.follows_prose;
        if !place.follows_wrapper && (!is_known_key || names_something_else) {
            return Ok(None);
        }
        let second_key = name.filter(|_| tool.is_some()).map(|name| name.rest.matching(" , $")).transpose()?.flatten();
        let starts_like_a_call =
            key.name == "arguments" || second_key.is_some_and(|key| ARGUMENT_KEYS.contains(&key.name));
        let reader = Reader { tool, starts_like_a_call, place: place.into(), scanner: Scanner::default() };
        Ok(Some(Opened::Call(Box::new(reader), Evidence::Last)))
    }
}

struct Reader {
    tool: Option<String>,
    starts_like_a_call: bool,
    place: Surroundings,
    scanner: Scanner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Surroundings {
    Wrapper,
    Prose,
    Nothing,
}

impl From<Place<'_>> for Surroundings {
    fn from(place: Place<'_>) -> Self {
        match place {
            Place { follows_wrapper: true, .. } => Self::Wrapper,
            Place { follows_prose: true, .. } => Self::Prose,
            _ => Self::Nothing,
        }
    }
}

impl CallReader for Reader {
    fn tool(&self) -> Option<&str> {
        self.tool.as_deref().filter(|_| self.starts_like_a_call)
    }

    fn read(&mut self, call: Lookahead<'_>, tools: &ToolSet) -> Peeked<Read> {
        let scanned = self.scanner.scan(call)?;
        let (Ok(length) | Err(length)) = scanned;
        let tool = self.tool.as_deref().and_then(|name| tools.find(name));
        let fault = match scanned.map(|length| literal::parse(&call.text[..length], Syntax::Json)) {
            Ok(Ok(value)) => {
                let reading = self.calls(value, tools).map_or_else(|reading| *reading, Reading::Calls);
                return Ok(Read { length, reading });
            }
            Ok(Err(problem)) => tool.map_or_else(|| tools.wrong_format(), |tool| tool.unreadable(&problem)),
            Err(_) => tool.map_or_else(|| tools.wrong_format(), crate::ToolShape::left_open),
        };
        let reading = match (self.starts_like_a_call, scanned) {
            (false, _) => Reading::NoCall(fault),
            (true, Ok(_)) => Reading::Wrong(fault),
            (true, Err(_)) => Reading::Broken(fault),
        };
        Ok(Read { length, reading })
    }
}

impl Reader {
    fn calls(&self, value: Value, tools: &ToolSet) -> Result<Vec<ToolCall>, Box<Reading>> {
        let mut object = match value {
            Value::Array(list) if !list.is_empty() => {
                let calls: Result<Vec<_>, _> = list.into_iter().map(|item| self.calls(item, tools)).collect();
                return Ok(calls?.concat());
            }
            Value::Object(object) => object,
            _ => return Err(Reading::NoCall(tools.wrong_format()).into()),
        };
        object.retain(|key, _| !IGNORED_KEYS.contains(&key.as_str()));
        let nested = NESTING_KEYS.iter().find(|&&key| object.get(key).is_some_and(|value| !value.is_string()));
        match nested.filter(|_| object.len() == 1).and_then(|key| object.remove(*key)) {
            Some(nested) => self.calls(nested, tools),
            None => Ok(vec![self.call(object, tools)?]),
        }
    }

    fn call(&self, mut object: Map<String, Value>, tools: &ToolSet) -> Result<ToolCall, Box<Reading>> {
        let no_call = || Box::new(Reading::NoCall(tools.wrong_format()));
        let wrong = |fault: Malformed| Box::new(Reading::Wrong(fault));
        // Try `name` last: beside another of these keys it is an argument.
        let name = NAME_KEYS.iter().rev().find_map(|key| object.shift_remove(*key));
        let name = name.as_ref().and_then(Value::as_str).ok_or_else(no_call)?;
        let arguments = match ARGUMENT_KEYS.iter().find_map(|key| object.remove(*key)) {
            // With a description or a schema, this is a tool's definition and not a call.
            Some(arguments) if !object.is_empty() || arguments.get("properties").is_some() => return Err(no_call()),
            Some(Value::String(text)) if text.trim().is_empty() => Ok(Value::Null),
            Some(Value::String(text)) => literal::parse(&text, Syntax::Json),
            Some(arguments) => Ok(arguments),
            None if self.place == Surroundings::Wrapper => Ok(object.into()),
            None => return Err(no_call()),
        };
        match tools.find(name) {
            Some(tool) => tool.call_with(arguments).map_err(wrong),
            None if self.place == Surroundings::Prose => Err(no_call()),
            None => Err(wrong(tools.no_such_tool(name))),
        }
    }
}
