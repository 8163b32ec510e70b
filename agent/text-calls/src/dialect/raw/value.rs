//! Finds where a raw value ends.
//!
//! Nothing in it is escaped, so its end is told by what follows the closing mark. Where that could be read in two ways
//! the call is malformed, because a wrong guess would write half a file.

use serde_json::{Map, Value};

use super::{Frame, Opening};
use crate::dialect::Marks;
use crate::peek::{Lookahead, Peeked, TagKind};
use crate::value::Argument;
use crate::{Malformed, markers};

pub(super) struct OpenValue {
    pub(super) argument: Argument,
    marks: Marks,
    written_name: String,
    start: usize,
    /// Unclosed calls inside the value, as a guide to that tool would have.
    nested_calls: usize,
    /// Unclosed tags like the value's own inside it, as an XML file might have.
    nested_values: usize,
    /// Set at a closing mark that was taken as text. If the value never ends, this was the real mistake.
    suspected_fault: Option<Malformed>,
    /// Another argument that opened inside this value, which suggests that this value's closer is missing.
    unclosed_before: Option<String>,
}

enum Step<'a> {
    GoesOn(Lookahead<'a>),
    Ends(Lookahead<'a>),
    Fails(Malformed),
}

impl OpenValue {
    pub(super) fn new(argument: Argument, opening: Opening<'_>, start: usize) -> Self {
        let marks = opening.marks;
        let written_name = opening.name.to_owned();
        Self {
            argument,
            marks,
            written_name,
            start,
            nested_calls: 0,
            nested_values: 0,
            suspected_fault: None,
            unclosed_before: None,
        }
    }

    /// Returns the value's text, leaving `at` after its closing mark.
    pub(super) fn find_end<'a>(
        &mut self,
        frame: &Frame,
        given: &Map<String, Value>,
        call: Lookahead<'a>,
        at: &mut usize,
    ) -> Peeked<Result<&'a str, Malformed>> {
        loop {
            *at = call.text[*at..].find(['<', ']']).map_or(call.text.len(), |offset| *at + offset);
            let ahead = call.skip(*at);
            // A call that was only being drafted in reasoning is often left unfinished.
            let reasoning_ends = !self.argument.may_be_file_text()
                && call.text[..*at].ends_with('\n')
                && ahead.one_of(markers::lone_closers())?.is_some();
            if reasoning_ends || ahead.first()?.is_none() {
                return Ok(Err(self.never_closed(frame)));
            }
            // A path has no line break or tag in it, so it ends at the call's closer even if its own is missing.
            let line = call.text[self.start..*at].strip_suffix('\n').filter(|_| self.argument.name == "path");
            let line = line.map(str::trim).filter(|line| !line.is_empty() && !line.contains(['\n', '<']));
            if let Some(path) = line
                && frame.after_closer(ahead)?.is_some()
            {
                return Ok(Ok(path));
            }
            match self.step(&call.text[self.start..*at], ahead, frame, given)? {
                Step::GoesOn(rest) => *at = rest.since(call),
                Step::Ends(rest) => return Ok(Ok(&call.text[self.start..std::mem::replace(at, rest.since(call))])),
                Step::Fails(fault) => return Ok(Err(fault)),
            }
        }
    }

    /// All lookahead comes before any change of state, since this runs again if more text is needed.
    fn step<'a>(
        &mut self,
        so_far: &str,
        ahead: Lookahead<'a>,
        frame: &Frame,
        given: &Map<String, Value>,
    ) -> Peeked<Step<'a>> {
        if let Some(rest) = self.marks.after_closer(ahead, &self.written_name)? {
            return self.after_own_closer(so_far, rest, frame, given);
        }
        if let Some(other) = self.restarts_at(ahead, frame)? {
            return Ok(Step::Fails(
                frame.tool.fault_or_own_tags(&format!("<{}> is closed by </{other}>.", self.argument.name)),
            ));
        }
        if let Some(rest) = frame.after_closer(ahead)? {
            self.nested_calls = self.nested_calls.saturating_sub(1);
            return Ok(Step::GoesOn(rest));
        }
        if frame.opens_again(ahead)? {
            self.nested_calls += 1;
        } else if let Some(rest) = self.after_own_opener(ahead)? {
            if let Some(suspected_fault) = self.suspected_fault.as_ref().filter(|_| self.nested_calls == 0) {
                return Ok(Step::Fails(suspected_fault.clone()));
            }
            let opened = frame.value_opening(ahead)?.and_then(|opening| frame.tool.argument(opening.name));
            self.unclosed_before = opened.map(|other| other.name.clone()).filter(|_| !self.marks.has_named_closer());
            self.nested_values += 1;
            return Ok(Step::GoesOn(rest));
        }
        Ok(Step::GoesOn(ahead.skip(1)))
    }

    fn after_own_closer<'a>(
        &mut self,
        so_far: &str,
        rest: Lookahead<'a>,
        frame: &Frame,
        given: &Map<String, Value>,
    ) -> Peeked<Step<'a>> {
        let tool = &frame.tool;
        let next = rest.after_whitespace()?;
        let opening = frame.value_opening(next)?;
        let next_argument = opening.and_then(|opening| tool.argument(opening.name));
        let next_argument = next_argument.as_deref();
        let is_awaited = |next: &Argument| next.name != self.argument.name && !given.contains_key(&next.name);
        let continues_call = frame.after_closer(next)?.is_some() || next_argument.is_some_and(is_awaited);
        // Only a file's text is likely to hold its own marks. For the rest, the mistake is in what follows.
        let is_plain = !self.argument.is_file_text() && (opening.is_some() || next.tag()?.is_some());
        if self.nested_calls == 0 && (continues_call || is_plain) {
            let Some(next) = &self.unclosed_before else { return Ok(Step::Ends(rest)) };
            let problem = format!("<{}> is not closed before <{next}> opens.", self.argument.name);
            return Ok(Step::Fails(tool.fault(&problem)));
        }
        self.unclosed_before = None;
        if self.nested_values > 0 {
            self.nested_values -= 1;
        } else if let Some(opening) = opening.filter(|opening| !opening.is_empty && self.nested_calls == 0) {
            self.suspected_fault.get_or_insert_with(|| match next_argument {
                Some(argument) => {
                    let own = self.argument.read_raw(so_far, frame.markup.layout).ok().flatten();
                    let own = own.map(|value| (self.argument.name.clone(), value));
                    tool.repeated_after(&argument.name, &given.clone().into_iter().chain(own).collect())
                }
                None => tool.no_such_argument(opening.name),
            });
        }
        Ok(Step::GoesOn(rest))
    }

    fn after_own_opener<'a>(&self, ahead: Lookahead<'a>) -> Peeked<Option<Lookahead<'a>>> {
        let is_own = |name: &str| !self.marks.has_named_closer() || name == self.written_name;
        let plain = ahead.matching(self.marks.0)?.filter(|found| is_own(found.name)).map(|found| found.rest);
        let with_attributes = ahead
            .tag()?
            .filter(|tag| self.marks.has_named_closer() && tag.is(TagKind::WithAttributes, &self.written_name));
        Ok(plain.or(with_attributes.map(|tag| tag.rest)))
    }

    /// Another argument's closing tag, and then this one opened afresh: the model mixed up its tags and began again.
    fn restarts_at<'a>(&self, ahead: Lookahead<'a>, frame: &Frame) -> Peeked<Option<&'a str>> {
        let is_file_text =
            |name: &str| frame.tool.arguments.iter().any(|other| other.name == name && other.is_file_text());
        let other = ahead.matching(self.marks.1)?.filter(|other| is_file_text(other.name));
        let Some(other) = other.filter(|_| self.suspected_fault.is_none() && self.nested_calls == 0) else {
            return Ok(None);
        };
        Ok(self.after_own_opener(other.rest.after_whitespace()?)?.map(|_| other.name))
    }

    fn never_closed(&mut self, frame: &Frame) -> Malformed {
        let problem = format!("The reply ended before </{}> and </{}>.", self.argument.name, frame.tool.name);
        match self.suspected_fault.take() {
            Some(suspected_fault) => suspected_fault,
            None if self.nested_calls > 0 || self.nested_values > 0 => frame.tool.fault_or_own_tags(&problem),
            None => frame.tool.fault(&problem),
        }
    }
}
