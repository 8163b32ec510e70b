//! A run of calls with the wrappers or the fence around them, and whether it is meant to run at all.

use std::mem::take;

use crate::dialect::{self, CallReader, Echo, Evidence, Opened, Place, Read, Reading, WRAPPERS};
use crate::markdown::Position;
use crate::peek::{Lookahead, Peeked};
use crate::sentences::is_inside_sentence;
use crate::slip::Slip;
use crate::{Attempt, Malformed, ToolCall, ToolSet, markers};

const FENCE: &str = "```";
/// A fence of one of these languages is a wrapper.
const CALL_FENCES: [&str; 3] = ["tool_code", "tool_call", "tool_calls"];
const DATA_FENCES: [&str; 3] = ["json", "JSON", ""];
const CODE_FENCES: [&str; 5] = ["xml", "python", "py", "text", "plaintext"];
/// The most wrapper or fence marks in a row. It bounds the lookahead.
const MAX_MARKS: usize = 4;

pub(crate) struct Block {
    /// Where the call that is being read starts, or else where the last one ended.
    at: usize,
    reader: Option<Box<dyn CallReader>>,
    enclosure: Enclosure,
    evidence: Evidence,
    position: Position,
    follows_prose: bool,
    found: Found,
    /// All of the block's calls, once one of them is wrong.
    attempts: Vec<Attempt>,
    /// The tools whose calls have begun, until the parser takes them.
    pub(crate) begun: Vec<String>,
    /// The prose announced an example, so even a marked call runs only if it ends the reply.
    pub(crate) is_announced_example: bool,
}

#[derive(Default)]
pub(crate) struct Found {
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) echo: Option<Echo>,
    pub(crate) is_as_taught: bool,
}

pub(crate) enum Verdict {
    Calls(Found),
    Slip(Slip),
    Fault(Malformed),
    /// It has marks, but is part of a sentence.
    Mention(Option<Echo>),
    /// It has no marks, and is data or an example.
    Example,
}

pub(crate) enum Start {
    Block(Box<Block>),
    Fault(Malformed),
}

/// The wrappers and fences that are open.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Enclosure {
    is_wrapped: bool,
    is_fenced: bool,
    /// A fence came first and names no call language, so it may be quoting whatever it holds.
    quoting: Option<Evidence>,
}

impl Enclosure {
    /// Takes the opening marks that are next, and returns what follows them.
    fn open<'a>(&mut self, mut ahead: Lookahead<'a>, position: Position) -> Peeked<Lookahead<'a>> {
        for count in 0..MAX_MARKS {
            if let Some(rest) = ahead.after_any(WRAPPERS.iter().map(|marks| marks.0))? {
                self.is_wrapped = true;
                ahead = rest.after_whitespace()?;
            } else if let Some(info) = ahead.after(FENCE)?.filter(|_| !self.is_fenced) {
                let (language, rest) = info.run(|byte| byte.is_ascii_alphabetic() || byte == b'_')?;
                let starts_line = count > 0 || position == Position::LineStart;
                match language {
                    _ if CALL_FENCES.contains(&language) => self.is_wrapped = true,
                    _ if self.is_wrapped => {}
                    _ if !starts_line || rest.after_spaces()?.first()? != Some('\n') => break,
                    _ if DATA_FENCES.contains(&language) => self.quoting = Some(Evidence::Last),
                    _ if CODE_FENCES.contains(&language) => self.quoting = Some(Evidence::Alone),
                    _ => break,
                }
                self.is_fenced = true;
                ahead = rest.after_whitespace()?;
            } else {
                break;
            }
        }
        Ok(ahead)
    }

    /// Takes the closing marks that are next, and returns what follows them.
    fn close<'a>(&mut self, mut ahead: Lookahead<'a>) -> Peeked<Lookahead<'a>> {
        for _ in 0..MAX_MARKS {
            let next = ahead.after_whitespace()?;
            if let Some(rest) = next.after_any(WRAPPERS.iter().map(|marks| marks.1))? {
                self.is_wrapped = false;
                ahead = rest;
            } else if let Some(rest) = next.after(FENCE)?.filter(|_| self.is_fenced) {
                *self = Self::default();
                ahead = rest;
            } else {
                break;
            }
        }
        Ok(ahead)
    }

    fn evidence_for(self, own: Evidence) -> Evidence {
        match self.quoting {
            Some(Evidence::Last) if own == Evidence::Last && !self.is_wrapped => Evidence::Last,
            Some(_) => Evidence::Alone,
            None if self.is_wrapped => Evidence::Marked,
            None => own,
        }
    }
}

impl Block {
    /// Opens a block if a call starts here. An unmarked call counts only if `takes_unmarked` allows it.
    pub(crate) fn open(
        ahead: Lookahead<'_>,
        place: Place<'_>,
        takes_unmarked: impl Fn() -> bool,
    ) -> Peeked<Option<Start>> {
        let mut enclosure = Enclosure::default();
        let inside = enclosure.open(ahead, place.position)?;
        let follows_wrapper = enclosure.is_wrapped;
        let position = if enclosure == Enclosure::default() { place.position } else { Position::LineStart };
        let (reader, own) = match dialect::open(inside, Place { position, follows_wrapper, ..place })? {
            Some(Opened::Call(reader, own)) => (reader, own),
            _ if place.position == Position::MidSentence || enclosure.quoting.is_some() => return Ok(None),
            Some(Opened::Fault(fault)) => return Ok(Some(Start::Fault(fault))),
            // As in "<tool_call> is the marker".
            None if !follows_wrapper || ahead.text[..inside.since(ahead)].ends_with(' ') => return Ok(None),
            None => return Ok(Some(Start::Fault(place.tools.wrong_format()))),
        };
        let evidence = enclosure.evidence_for(own);
        let may_be_meant = match evidence {
            Evidence::Marked => true,
            Evidence::Last => place.position == Position::LineStart && takes_unmarked(),
            Evidence::Alone => !place.follows_prose && takes_unmarked(),
        };
        Ok(may_be_meant.then(|| {
            Start::Block(Box::new(Self {
                at: inside.since(ahead),
                begun: reader.tool().map(str::to_owned).into_iter().collect(),
                reader: Some(reader),
                found: Found { is_as_taught: enclosure == Enclosure::default(), ..Found::default() },
                attempts: Vec::new(),
                enclosure,
                evidence,
                position: place.position,
                is_announced_example: false,
                follows_prose: place.follows_prose,
            }))
        }))
    }

    /// `block` is the text from the block's start, as far as it has arrived. Returns the block's length and verdict.
    pub(crate) fn read(&mut self, block: Lookahead<'_>, tools: &ToolSet) -> Peeked<(usize, Verdict)> {
        loop {
            let verdict = if let Some(reader) = &mut self.reader {
                let read = reader.read(block.skip(self.at), tools)?;
                let is_cut = block.ended && self.at + read.length == block.text.len();
                self.take(read, is_cut)
            } else {
                self.after_call(block, tools)?
            };
            if let Some(verdict) = verdict {
                return Ok((self.at, verdict));
            }
        }
    }

    fn take(&mut self, Read { length, reading }: Read, is_cut: bool) -> Option<Verdict> {
        self.at += length;
        self.reader = None;
        let is_unmarked = self.evidence != Evidence::Marked;
        match reading {
            Reading::NoCall(_) if is_unmarked => return Some(Verdict::Example),
            Reading::Broken(_) if is_unmarked && self.follows_prose && !is_cut => return Some(Verdict::Example),
            Reading::Broken(fault) if is_unmarked => return Some(Verdict::Fault(fault)),
            Reading::Broken(fault) | Reading::NoCall(fault) => {
                self.add_fault(fault);
                return Some(Verdict::Slip(Slip { attempts: take(&mut self.attempts), length: None }));
            }
            Reading::Wrong(fault) => self.add_fault(fault),
            Reading::Calls(calls) => {
                self.found.calls.extend(calls);
                self.found.echo = None;
                self.found.is_as_taught = false;
            }
            Reading::Unescaped { call, echo, is_as_taught } => {
                self.found.calls.push(call);
                self.found.echo = echo;
                self.found.is_as_taught &= is_as_taught;
            }
        }
        None
    }

    fn add_fault(&mut self, fault: Malformed) {
        self.attempts.extend(self.found.calls.drain(..).map(Ok).chain([Err(fault)]));
        self.found.echo = None;
    }

    /// All lookahead comes before any change of state, since this runs again if more text is needed.
    fn after_call(&mut self, block: Lookahead<'_>, tools: &ToolSet) -> Peeked<Option<Verdict>> {
        let mut enclosure = self.enclosure;
        let rest = enclosure.close(block.skip(self.at))?;
        if enclosure != Enclosure::default() || self.evidence != Evidence::Marked {
            let next = rest.after_any([" (,)(;) "])?.unwrap_or(rest);
            let mut reopened = enclosure;
            let inside = reopened.open(next, Position::LineStart)?;
            let follows_wrapper = reopened.is_wrapped && inside.since(next) > 0;
            let place =
                Place { tools, position: Position::LineStart, follows_wrapper, follows_prose: self.follows_prose };
            if let Some(Opened::Call(reader, _)) = dialect::open(inside, place)? {
                self.begun.extend(reader.tool().map(str::to_owned));
                self.at = inside.since(block);
                self.enclosure = reopened;
                self.reader = Some(reader);
                return Ok(None);
            }
        }
        let is_last = markers::ends_reply(rest.after_whitespace()?)?;
        let is_mention = self.evidence == Evidence::Marked
            && (is_inside_sentence(self.position, rest)? || (self.is_announced_example && !is_last));
        self.at = rest.since(block);
        let found = take(&mut self.found);
        Ok(Some(if self.evidence != Evidence::Marked && !is_last {
            Verdict::Example
        } else if enclosure.is_fenced && !is_last {
            Verdict::Fault(tools.wrong_format())
        } else if is_mention {
            Verdict::Mention(found.echo)
        } else if self.attempts.is_empty() {
            Verdict::Calls(found)
        } else {
            let attempts = self.attempts.drain(..).chain(found.calls.into_iter().map(Ok)).collect();
            Verdict::Slip(Slip { attempts, length: Some(self.at) })
        }))
    }
}
