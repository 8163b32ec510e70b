//! Calls in Python's syntax, alone or in a list. Only literals are read, and nothing is evaluated.

use serde_json::Map;

use super::{CallReader, Dialect, Evidence, Opened, Place, Read, Reading};
use crate::literal::{Cursor, Scanner, Syntax};
use crate::peek::{Lookahead, Peeked};
use crate::{Malformed, ToolCall, ToolSet, ToolShape};

/// Gemma was trained to print what a tool returns.
const PRINT: &str = "print(";

pub(super) struct Python;

impl Dialect for Python {
    fn open(&'static self, ahead: Lookahead<'_>, place: Place<'_>) -> Peeked<Option<Opened>> {
        let is_list = ahead.text.starts_with('[');
        let start = ahead.after_any(["([ )"])?.unwrap_or(ahead);
        let Some(head) = start.after(PRINT)?.unwrap_or(start).matching("$")? else { return Ok(None) };
        let Some(arguments) = head.rest.after("(")? else { return Ok(None) };
        let has_keyword = arguments.matching(" $ =")?.is_some();
        // `list(…)` and `read(…)` are everyday code, so an alias alone proves nothing.
        let is_named = place.tools.find(head.name).is_some_and(|tool| has_keyword || head.name.ends_with(&tool.name));
        if !(is_named || place.follows_wrapper || (is_list && has_keyword && !place.follows_prose)) {
            return Ok(None);
        }
        let Some(tool) = place.tools.find(head.name) else {
            return Ok(Some(Opened::Fault(place.tools.no_such_tool(head.name))));
        };
        let reader = Reader { first_tool: tool.clone(), scanner: Scanner::default() };
        Ok(Some(Opened::Call(Box::new(reader), if is_list { Evidence::Last } else { Evidence::Alone })))
    }
}

struct Reader {
    first_tool: ToolShape,
    scanner: Scanner,
}

impl CallReader for Reader {
    fn tool(&self) -> Option<&str> {
        Some(&self.first_tool.name)
    }

    fn read(&mut self, call: Lookahead<'_>, tools: &ToolSet) -> Peeked<Read> {
        Ok(match self.scanner.scan(call)? {
            Ok(length) => {
                let calls = read_list(&mut Cursor::new(&call.text[..length], Syntax::Python), tools);
                Read { length, reading: calls.map_or_else(Reading::Wrong, Reading::Calls) }
            }
            Err(length) => Read { length, reading: Reading::Broken(self.first_tool.left_open()) },
        })
    }
}

fn read_list(cursor: &mut Cursor<'_>, tools: &ToolSet) -> Result<Vec<ToolCall>, Malformed> {
    let is_list = cursor.eat("[");
    let mut calls = vec![read_call(cursor, tools)?];
    while is_list && cursor.goes_on("]").map_err(|_| tools.wrong_format())? {
        calls.push(read_call(cursor, tools)?);
    }
    cursor.end().map_err(|_| tools.wrong_format())?;
    Ok(calls)
}

fn read_call(cursor: &mut Cursor<'_>, tools: &ToolSet) -> Result<ToolCall, Malformed> {
    let is_printed = cursor.eat(PRINT);
    let name = cursor.word();
    if !cursor.eat("(") {
        return Err(tools.wrong_format());
    }
    let tool = tools.find(name).ok_or_else(|| tools.no_such_tool(name))?;
    let call = tool.call_with(read_arguments(cursor, tool).map(Into::into))?;
    if is_printed && !cursor.eat(")") { Err(tools.wrong_format()) } else { Ok(call) }
}

fn read_arguments(cursor: &mut Cursor<'_>, tool: &ToolShape) -> Result<Map<String, serde_json::Value>, String> {
    let mut arguments = Map::new();
    let mut has_more = !cursor.eat(")");
    while has_more {
        let mut trial = cursor.clone();
        let mut key = trial.word();
        if trial.eat("=") {
            *cursor = trial;
        } else {
            key = tool.main_argument().filter(|_| arguments.is_empty()).ok_or("an argument has no name")?;
        }
        cursor.value_into(&mut arguments, key.to_owned())?;
        has_more = cursor.goes_on(")")?;
    }
    Ok(arguments)
}
