//! The format that the prompt teaches: `<tool><argument>raw value</argument></tool>`, or `<tool>{JSON}</tool>`.
//!
//! Nothing in a raw value is escaped, so its end is told by what follows the closing tag. Where that could be read
//! in two ways the call is malformed, because a wrong guess would write half a file.

use serde_json::{Map, Value};

use super::{CallReader, Read};
use crate::json::ObjectScanner;
use crate::markdown::Position;
use crate::peek::{Ahead, NeedMore, Peeked, Tag, TagKind};
use crate::tool_set::Argument;
use crate::{Malformed, ToolSet, ToolShape, markers};

pub(super) fn open(ahead: Ahead<'_>, position: Position, tools: &ToolSet) -> Peeked<Option<Box<dyn CallReader>>> {
    let Some(tag) = ahead.tag()? else { return Ok(cut_in_opening_tag(ahead, position, tools)) };
    if tag.kind == TagKind::Close {
        return Ok(None);
    }
    let Some(tool) = tools.get(tag.name) else {
        let child = tag.rest.after_whitespace()?.tag()?;
        let has_argument = child.is_some_and(|child| child.is(TagKind::Open, "path"));
        let looks_like_a_call =
            position == Position::LineStart && has_body(tag)? && (tag.name.contains('_') || has_argument);
        return Ok(looks_like_a_call.then(|| Box::new(tools.no_such_tool(tag.name)) as _));
    };
    // A tag with no body that is part of a sentence is only being mentioned.
    let is_word = tag.kind == TagKind::Open && tag.rest.one_of([". ", ", ", " "])?.is_some();
    if (position == Position::MidSentence || is_word) && !has_body(tag)? {
        return Ok(None);
    }
    let state = match tag.kind {
        TagKind::WithAttributes => return Ok(Some(Box::new(tool.fault("Arguments go in tags, not in attributes.")))),
        TagKind::Empty => State::Closed,
        _ => State::BetweenArguments,
    };
    let at = tag.rest.since(ahead);
    Ok(Some(Box::new(Reader { tool: tool.clone(), arguments: Map::new(), is_raw: true, at, state })))
}

fn cut_in_opening_tag(ahead: Ahead<'_>, position: Position, tools: &ToolSet) -> Option<Box<dyn CallReader>> {
    let start = ahead
        .text
        .strip_prefix('<')
        .filter(|start| ahead.ended && start.len() > 2 && position != Position::MidSentence)?;
    let tool = tools.tools.iter().find(|tool| tool.name.starts_with(start))?;
    Some(Box::new(tool.fault(&format!("The reply ended before </{}>.", tool.name))))
}

fn has_body(tag: Tag<'_>) -> Peeked<bool> {
    Ok(tag.kind == TagKind::Open && matches!(tag.rest.after_whitespace()?.first()?, Some('<' | '{')))
}

/// Catches file text that held its own call's closing tags: the call then ended early, and they come a second time.
///
/// `before` is the reply up to `ahead`, and `last_tool` is that call's.
pub(crate) fn ended_early(
    before: &str,
    ahead: Ahead<'_>,
    last_tool: Option<&str>,
    tools: &ToolSet,
) -> Peeked<Option<Malformed>> {
    let Some(tool) =
        last_tool.and_then(|name| tools.get(name)).filter(|tool| tool.arguments.iter().any(Argument::is_file_text))
    else {
        return Ok(None);
    };
    let closes_again = ahead.tag()?.is_some_and(|tag| tag.is(TagKind::Close, &tool.name))
        && tool.arguments.iter().any(|argument| before.trim_end().ends_with(&format!("</{}>", argument.name)));
    Ok(closes_again.then(|| use_json(tool, &format!("The {} call is closed twice.", tool.name))))
}

fn use_json(tool: &ToolShape, problem: &str) -> Malformed {
    let name = &tool.name;
    let advice =
        format!("If its text holds these very tags, give the arguments as one JSON object: <{name}>{{…}}</{name}>");
    Malformed::call(name, format!("{problem} {advice}"))
}

struct Reader {
    tool: ToolShape,
    arguments: Map<String, Value>,
    is_raw: bool,
    /// How far the call's text has been read.
    at: usize,
    state: State,
}

enum State {
    BetweenArguments,
    InValue(OpenValue),
    InJson(ObjectScanner),
    Closed,
}

struct OpenValue {
    argument: Argument,
    start: usize,
    /// Calls to the same tool that the value has opened, as a guide to that tool would.
    nested_calls: usize,
    /// Tags of the argument's own name that the value has opened, as an XML file might.
    nested_values: usize,
    /// Set at a closing tag that was taken as text. If the value never ends, this was the real mistake.
    doubt: Option<Malformed>,
}

/// `Ok(true)` when the call is whole.
type Step = Peeked<Result<bool, Malformed>>;

impl CallReader for Reader {
    fn tool(&self) -> Option<&str> {
        Some(&self.tool.name)
    }

    fn read(&mut self, call: Ahead<'_>) -> Peeked<Read> {
        loop {
            let step = match &mut self.state {
                State::BetweenArguments => self.between_arguments(call)?,
                State::InValue(value) => match value.find_end(&self.tool, &self.arguments, call, &mut self.at)? {
                    Ok(end) => {
                        let (argument, raw) = (value.argument.clone(), &call.text[value.start..end]);
                        self.take(&argument, raw)
                    }
                    Err(fault) => Err(fault),
                },
                State::InJson(scanner) => match scanner.scan(&call.text[self.at..]) {
                    Some(length) => self.take_json(&call.text[self.at..self.at + length]),
                    None if call.ended => {
                        self.at = call.text.len();
                        Err(self.unfinished())
                    }
                    None => return Err(NeedMore),
                },
                State::Closed => Ok(true),
            };
            let call = match step {
                Ok(false) => continue,
                Ok(true) => self.tool.call(std::mem::take(&mut self.arguments), self.is_raw),
                Err(fault) => Err(fault),
            };
            return Ok(Read { length: self.at, call });
        }
    }
}

impl Reader {
    fn between_arguments(&mut self, call: Ahead<'_>) -> Step {
        let rest = &call.text[self.at..];
        self.at += rest.len() - rest.trim_start().len();
        let ahead = call.skip(self.at);
        match ahead.first()? {
            None => return Ok(Err(self.unfinished())),
            Some('{') if self.is_raw && self.arguments.is_empty() => {
                self.state = State::InJson(ObjectScanner::default());
                return Ok(Ok(false));
            }
            Some(_) => {}
        }
        let tag = ahead.tag()?;
        let Some(tag) = tag.filter(|tag| match tag.kind {
            TagKind::Close => tag.name == self.tool.name,
            TagKind::Open | TagKind::Empty => self.is_raw,
            TagKind::WithAttributes => false,
        }) else {
            let problem = format!("The {} call holds something that is not an argument's tag.", self.tool.name);
            return Ok(Err(self.tool.fault(&problem)));
        };
        self.at = tag.rest.since(call);
        if tag.kind == TagKind::Close {
            return Ok(Ok(true));
        }
        Ok(match self.tool.argument(tag.name).cloned() {
            None => Err(self.tool.no_such_argument(tag.name)),
            Some(_) if self.arguments.contains_key(tag.name) => Err(self.tool.repeated_argument(tag.name)),
            Some(argument) if tag.kind == TagKind::Empty => self.take(&argument, ""),
            Some(argument) => {
                let value = OpenValue { argument, start: self.at, nested_calls: 0, nested_values: 0, doubt: None };
                self.state = State::InValue(value);
                Ok(false)
            }
        })
    }

    fn take(&mut self, argument: &Argument, raw: &str) -> Result<bool, Malformed> {
        self.state = State::BetweenArguments;
        match argument.parse(raw) {
            Some(value) => drop(self.arguments.insert(argument.name.clone(), value)),
            None if !argument.is_required && raw.trim().is_empty() => {}
            None => {
                let problem =
                    format!("<{}> must be of type {}, not \"{:.60}\".", argument.name, argument.kind, raw.trim());
                return Err(self.tool.fault(&problem));
            }
        }
        Ok(false)
    }

    fn take_json(&mut self, json: &str) -> Result<bool, Malformed> {
        (self.at, self.is_raw, self.state) = (self.at + json.len(), false, State::BetweenArguments);
        self.arguments = self.tool.read_json(json)?;
        Ok(false)
    }

    fn unfinished(&self) -> Malformed {
        self.tool.fault(&format!("The reply ended before </{}>.", self.tool.name))
    }
}

impl OpenValue {
    /// Returns where the value ends, leaving `at` after its closing tag.
    fn find_end(
        &mut self,
        tool: &ToolShape,
        given: &Map<String, Value>,
        call: Ahead<'_>,
        at: &mut usize,
    ) -> Peeked<Result<usize, Malformed>> {
        loop {
            *at = call.text[*at..].find('<').map_or(call.text.len(), |offset| *at + offset);
            let ahead = call.skip(*at);
            // A call that was only being drafted in reasoning is often left unfinished.
            let reasoning_ends = !self.argument.is_file_text()
                && call.text[..*at].ends_with('\n')
                && ahead.one_of(markers::lone_closers())?.is_some();
            if reasoning_ends || ahead.first()?.is_none() {
                return Ok(Err(self.never_closed(tool)));
            }
            let Some(tag) = ahead.tag()? else {
                *at += 1;
                continue;
            };
            let ends = self.ends_at(tag, tool, given)?;
            let end = std::mem::replace(at, tag.rest.since(call));
            match ends {
                Ok(false) => {}
                Ok(true) => return Ok(Ok(end)),
                Err(fault) => return Ok(Err(fault)),
            }
        }
    }

    /// Every look ahead comes before any change, since this runs again if more text is needed.
    fn ends_at(&mut self, tag: Tag<'_>, tool: &ToolShape, given: &Map<String, Value>) -> Step {
        let name = self.argument.name.as_str();
        if self.doubt.is_none() && self.restarts_at(tag, tool)? {
            return Ok(Err(use_json(tool, &format!("<{name}> is closed by </{}>.", tag.name))));
        } else if tag.name == tool.name && has_body(tag)? {
            self.nested_calls += 1;
        } else if tag.is(TagKind::Close, &tool.name) {
            self.nested_calls = self.nested_calls.saturating_sub(1);
        } else if tag.name == name && matches!(tag.kind, TagKind::Open | TagKind::WithAttributes) {
            if let Some(doubt) = self.doubt.as_ref().filter(|_| self.nested_calls == 0) {
                return Ok(Err(doubt.clone()));
            }
            self.nested_values += 1;
        } else if tag.is(TagKind::Close, name) {
            let next = tag.rest.after_whitespace()?.tag()?;
            let is_awaited = |name| tool.argument(name).is_some() && !given.contains_key(name);
            let continues_call = next.is_some_and(|next| match next.kind {
                TagKind::Close => next.name == tool.name,
                _ => next.name != name && is_awaited(next.name),
            });
            if self.nested_calls == 0 && (continues_call || (next.is_some() && !self.argument.is_file_text())) {
                return Ok(Ok(true));
            }
            if self.nested_values > 0 {
                self.nested_values -= 1;
            } else if let Some(next) = next.filter(|next| next.kind == TagKind::Open && self.nested_calls == 0) {
                self.doubt.get_or_insert_with(|| match tool.argument(next.name) {
                    Some(_) => tool.repeated_argument(next.name),
                    None => tool.no_such_argument(next.name),
                });
            }
        }
        Ok(Ok(false))
    }

    /// Another argument's closing tag, and then this one opened afresh: the model mixed up its tags and began again.
    fn restarts_at(&self, tag: Tag<'_>, tool: &ToolShape) -> Peeked<bool> {
        let name = &self.argument.name;
        let is_other = tag.kind == TagKind::Close
            && tag.name != name
            && tool.argument(tag.name).is_some_and(Argument::is_file_text);
        Ok(is_other
            && self.nested_calls == 0
            && tag.rest.after_whitespace()?.tag()?.is_some_and(|next| next.is(TagKind::Open, name)))
    }

    fn never_closed(&mut self, tool: &ToolShape) -> Malformed {
        let problem = format!("The reply ended before </{}> and </{}>.", self.argument.name, tool.name);
        match self.doubt.take() {
            Some(doubt) => doubt,
            None if self.nested_calls > 0 || self.nested_values > 0 => use_json(tool, &problem),
            None => tool.fault(&problem),
        }
    }
}
