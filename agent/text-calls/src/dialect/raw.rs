//! Dialects that put each argument's value between marks, with nothing escaped. A call may instead hold one JSON
//! object.

mod value;

use serde_json::Map;

use self::value::OpenValue;
use super::{CallReader, Dialect, Echo, Evidence, Marks, Opened, Place, Read, Reading, TAG};
use crate::literal::{self, Scanner, Syntax};
use crate::peek::{Lookahead, Peeked, TagKind};
use crate::value::{Argument, Layout};
use crate::{Malformed, ToolSet, ToolShape, stray_marks};

pub(super) struct Markup {
    pub(super) call: Marks,
    /// The ways to mark a value. Models that are taught one format often mix it with their own.
    pub(super) values: &'static [Marks],
    pub(super) layout: Layout,
}

impl Dialect for Markup {
    fn open(&'static self, ahead: Lookahead<'_>, place: Place<'_>) -> Peeked<Option<Opened>> {
        let Some(head) = ahead.matching(self.call.0)?.filter(|_| self.call.may_open_at(place)) else { return Ok(None) };
        if !has_body(head.rest)? {
            return Ok(None);
        }
        Ok(Some(match place.tools.find(head.name) {
            Some(tool) => {
                Opened::Call(Box::new(Reader::new(self, tool, head.name, head.rest.since(ahead))), Evidence::Marked)
            }
            None => Opened::Fault(place.tools.no_such_tool(head.name)),
        }))
    }

    fn claims(&self, ahead: Lookahead<'_>) -> Peeked<bool> {
        self.call.begins(ahead)
    }
}

pub(super) fn has_body(after_opener: Lookahead<'_>) -> Peeked<bool> {
    Ok(matches!(after_opener.after_whitespace()?.first()?, Some('<' | '{' | ']')))
}

/// A call's marks, with the tool's name as the model wrote it.
struct Frame {
    markup: &'static Markup,
    tool: ToolShape,
    written_name: String,
    /// The pattern of any call that the same closer would close.
    opener: String,
}

/// The mark that opens a value.
#[derive(Clone, Copy)]
struct Opening<'a> {
    marks: Marks,
    name: &'a str,
    /// `<name/>`
    is_empty: bool,
    rest: Lookahead<'a>,
}

impl Marks {
    /// What follows the closer. If closers have names, it must be this one's.
    fn after_closer<'a>(self, ahead: Lookahead<'a>, name: &str) -> Peeked<Option<Lookahead<'a>>> {
        Ok(ahead.matching(self.1)?.filter(|found| found.name.is_empty() || found.name == name).map(|found| found.rest))
    }

    fn has_named_closer(self) -> bool {
        self.1.contains('$')
    }
}

impl Frame {
    fn new(markup: &'static Markup, tool: &ToolShape, written_name: &str) -> Self {
        let opener = match markup.call {
            // A bare name opens a call only inside the wrapper, whose closer is the call's.
            Marks("$", closer) => format!("{} $", closer.replace('/', "")),
            call if call.has_named_closer() => call.0.replace('$', written_name),
            call => call.0.to_owned(),
        };
        Self { markup, tool: tool.clone(), written_name: written_name.to_owned(), opener }
    }

    fn after_closer<'a>(&self, ahead: Lookahead<'a>) -> Peeked<Option<Lookahead<'a>>> {
        self.markup.call.after_closer(ahead, &self.written_name)
    }

    fn opens_again(&self, ahead: Lookahead<'_>) -> Peeked<bool> {
        ahead.matching(&self.opener)?.map_or(Ok(false), |found| has_body(found.rest))
    }

    fn value_opening<'a>(&self, ahead: Lookahead<'a>) -> Peeked<Option<Opening<'a>>> {
        for &marks in self.markup.values {
            if let Some(found) = ahead.matching(marks.0)? {
                return Ok(Some(Opening { marks, name: found.name, is_empty: false, rest: found.rest }));
            }
        }
        let empty = ahead.tag()?.filter(|tag| tag.kind == TagKind::Empty);
        Ok(empty.map(|tag| Opening { marks: TAG, name: tag.name, is_empty: true, rest: tag.rest }))
    }

    fn echo(&self) -> Option<Echo> {
        let closer = self.markup.call.1.replace('$', &self.written_name);
        Echo::of(&self.tool, &self.opener, self.markup.values.iter().map(|marks| format!("{} {closer}", marks.1)))
    }
}

pub(super) struct Reader {
    frame: Frame,
    arguments: Map<String, serde_json::Value>,
    is_raw: bool,
    is_as_taught: bool,
    /// How far the call's text has been read.
    at: usize,
    state: State,
}

enum State {
    BetweenArguments,
    InValue(OpenValue),
    InJson(Scanner),
    Closed,
}

impl CallReader for Reader {
    fn tool(&self) -> Option<&str> {
        Some(&self.frame.tool.name)
    }

    fn read(&mut self, call: Lookahead<'_>, _: &ToolSet) -> Peeked<Read> {
        loop {
            let step = match &mut self.state {
                State::BetweenArguments => self.between_arguments(call)?,
                State::InValue(value) => match value.find_end(&self.frame, &self.arguments, call, &mut self.at)? {
                    Ok(raw) => {
                        let argument = value.argument.clone();
                        self.take(&argument, raw)
                    }
                    Err(fault) => Err(fault),
                },
                State::InJson(scanner) => match scanner.scan(call.skip(self.at))? {
                    Ok(length) => self.take_json(&call.text[self.at..self.at + length]),
                    Err(length) => {
                        self.at += length;
                        Err(self.frame.tool.left_open())
                    }
                },
                State::Closed => return Ok(Read { length: self.at, reading: self.reading() }),
            };
            if let Err(fault) = step {
                return Ok(Read { length: self.at, reading: Reading::Broken(fault) });
            }
        }
    }
}

impl Reader {
    /// The opener takes up the first `at` bytes.
    pub(super) fn new(markup: &'static Markup, tool: &ToolShape, written_name: &str, at: usize) -> Self {
        Self {
            frame: Frame::new(markup, tool, written_name),
            arguments: Map::new(),
            is_raw: true,
            is_as_taught: markup.call == TAG && tool.name == written_name,
            at,
            state: State::BetweenArguments,
        }
    }

    pub(super) fn close(&mut self) {
        self.state = State::Closed;
    }

    fn between_arguments(&mut self, call: Lookahead<'_>) -> Peeked<Result<(), Malformed>> {
        let rest = &call.text[self.at..];
        self.at += rest.len() - rest.trim_start().len();
        let ahead = call.skip(self.at);
        let tool = &self.frame.tool;
        match ahead.first()? {
            None => return Ok(Err(tool.fault(&format!("The reply ended before </{}>.", tool.name)))),
            Some('{') if self.is_raw && self.arguments.is_empty() => self.state = State::InJson(Scanner::default()),
            Some(_) => {
                if let Some(rest) = self.frame.after_closer(ahead)? {
                    self.at = rest.since(call);
                    self.close();
                } else if let Some(opening) = self.frame.value_opening(ahead)?.filter(|_| self.is_raw) {
                    self.at = opening.rest.since(call);
                    return Ok(self.open_value(opening));
                } else {
                    let problem = format!("The {} call holds something that is not an argument's tag.", tool.name);
                    return Ok(Err(tool.fault(&problem)));
                }
            }
        }
        Ok(Ok(()))
    }

    fn open_value(&mut self, opening: Opening<'_>) -> Result<(), Malformed> {
        let tool = &self.frame.tool;
        let argument = tool.argument(opening.name).ok_or_else(|| tool.no_such_argument(opening.name))?.into_owned();
        if self.arguments.contains_key(&argument.name) {
            return Err(tool.repeated_after(&argument.name, &self.arguments));
        }
        self.is_as_taught &= opening.marks == TAG && opening.name == argument.name;
        if opening.is_empty {
            return self.take(&argument, "");
        }
        self.state = State::InValue(OpenValue::new(argument, opening, self.at));
        Ok(())
    }

    fn take(&mut self, argument: &Argument, raw: &str) -> Result<(), Malformed> {
        self.state = State::BetweenArguments;
        if let Some(value) =
            argument.read_raw(raw, self.frame.markup.layout).map_err(|problem| self.frame.tool.fault(&problem))?
        {
            self.arguments.insert(argument.name.clone(), value);
        }
        Ok(())
    }

    fn take_json(&mut self, json: &str) -> Result<(), Malformed> {
        self.at += json.len();
        self.is_raw = false;
        self.state = State::BetweenArguments;
        let tool = &self.frame.tool;
        let written = literal::parse(json, Syntax::Json);
        // In the taught format, JSON is the escape hatch for any text, so its values are not cleaned.
        let call = if self.frame.markup.call == TAG { tool.exact_call_with(written) } else { tool.call_with(written) };
        self.arguments = call?.arguments;
        Ok(())
    }

    fn reading(&mut self) -> Reading {
        let tool = &self.frame.tool;
        if self.is_raw {
            match stray_marks::remove(tool, &mut self.arguments, true) {
                Ok(has_changed) => self.is_as_taught &= !has_changed,
                Err(fault) => return Reading::Wrong(fault),
            }
        }
        let has_layout = self.is_raw && self.frame.markup.layout != Layout::Exact;
        match tool.call(std::mem::take(&mut self.arguments), has_layout) {
            Ok(call) if self.is_raw => {
                Reading::Unescaped { call, echo: self.frame.echo(), is_as_taught: self.is_as_taught }
            }
            Ok(call) => Reading::Calls(vec![call]),
            Err(fault) => Reading::Wrong(fault),
        }
    }
}
