//! The state machine that sorts a streamed reply into prose, reasoning and calls.

use std::mem::take;
use std::sync::Arc;

use crate::block::{Block, Found, Start, Verdict};
use crate::dialect::{Echo, Place};
use crate::markdown::{self, Markdown, Position};
use crate::peek::{Lookahead, NeedMore, Peeked};
use crate::sentences::{announces_example, introduces_example, is_mentioned, opens_quotation};
use crate::slip::{Slip, continues_earlier_call};
use crate::whole_reply::{add_lifted, fault_of};
use crate::{Delta, Ending, Malformed, Reply, ToolSet, markers};

/// How much of a broken call stays in the conversation: enough for the model to see its mistake.
const KEPT_OF_BROKEN_CALL: usize = 1500;
/// After this many wrong calls, the rest of a reply is not read.
const MAX_SLIPS: usize = 8;

/// Gives the same [`Reply`] however the text is split among calls to [`Parser::push`].
pub struct Parser {
    tools: Arc<ToolSet>,
    received: String,
    lifted: Vec<(String, String)>,
    machine: Machine,
}

#[derive(Default)]
struct Machine {
    at: usize,
    mode: Mode,
    markdown: Markdown,
    reply: Reply,
    deltas: Vec<Delta>,
    /// Reasoning has been closed once, so no template can have left it open.
    has_reasoned: bool,
    /// Watches for the latest call's closing marks, if its text could have held them.
    echo: Option<Echo>,
    shown: Shown,
    is_inventing: bool,
    /// Why it is discarding, if that is only one wrong call.
    slip: Option<Slip>,
}

/// What the reply's text has held so far.
#[derive(Default)]
struct Shown {
    prose: bool,
    /// An unmarked call turned out to be an example, so later unmarked ones are too.
    examples: bool,
    /// A mark of reasoning was quoted, so a closer is probably quoted too.
    quotes_reasoning: bool,
}

#[derive(Default)]
enum Mode {
    #[default]
    Prose,
    Reasoning {
        closer: &'static str,
    },
    Calls(Box<Block>),
    /// After a fault or an invented result, the rest is ignored, unless a closer shows that it was all reasoning.
    Discarding {
        from: usize,
        awaited_closer: Option<&'static str>,
    },
}

impl Parser {
    pub fn new(tools: Arc<ToolSet>) -> Self {
        Self { tools, received: String::new(), lifted: Vec::new(), machine: Machine::default() }
    }

    pub fn parse(tools: Arc<ToolSet>, reply: &str, ending: Ending) -> Reply {
        let mut parser = Self::new(tools);
        parser.push(reply);
        parser.finish(ending).1
    }

    pub fn push(&mut self, chunk: &str) -> Vec<Delta> {
        self.received.push_str(chunk);
        self.run(false)
    }

    /// Adds a call that the service extracted from the text, with its arguments as JSON.
    pub fn push_lifted(&mut self, tool: String, arguments: String) {
        self.lifted.push((tool, arguments));
    }

    /// Whether the model has begun to make up a result, so that the rest of its reply is of no use.
    pub fn is_inventing(&self) -> bool {
        self.machine.is_inventing
    }

    /// The text that was still held back, and the whole reply. Only now may its calls run.
    pub fn finish(mut self, ending: Ending) -> (Vec<Delta>, Reply) {
        let deltas = self.run(true);
        let is_discarding = matches!(self.machine.mode, Mode::Discarding { .. });
        // The calls before an invented result are complete, so a cut after it does not matter.
        let ending = if is_discarding && self.machine.reply.malformed.is_none() { Ending::Complete } else { ending };
        let mut reply = self.read_past_slips(MAX_SLIPS);
        if !is_discarding {
            add_lifted(&mut reply, &self.lifted, &self.tools);
        }
        for text in [&mut reply.text, &mut reply.reasoning, &mut reply.transcript] {
            *text = text.trim_start_matches(['\r', '\n']).trim_end().to_owned();
        }
        reply.malformed = fault_of(&reply, ending, &self.tools);
        if let Some(fault) = &mut reply.malformed {
            let names = reply.calls.drain(..).chain(reply.attempts.iter().flatten().cloned()).map(|call| call.name);
            fault.tools.extend(names);
        }
        if matches!(ending, Ending::CutOff | Ending::Garbled) || reply.attempts.iter().all(Result::is_err) {
            reply.attempts.clear();
        }
        (deltas, reply)
    }

    /// The reply, once the text has ended. If it has a slip, all of its calls are in `attempts`.
    fn read_past_slips(&mut self, slips_left: usize) -> Reply {
        let Machine { mut reply, mode, is_inventing, echo, slip, .. } = take(&mut self.machine);
        // A made-up result is not kept, since the model would copy it.
        let (Mode::Discarding { from, .. }, Some(_), false) = (mode, &reply.malformed, is_inventing) else {
            return reply;
        };
        let text = &self.received[from..];
        let slip = slip.filter(|_| !echo.is_some_and(|echo| continues_earlier_call(text, &echo)));
        let end = slip.as_ref().and_then(|slip| slip.end_in(text)).filter(|_| slips_left > 1);
        let (broken, after) = text.split_at(end.unwrap_or(text.len()));
        reply.transcript.push_str(&broken[..broken.floor_char_boundary(KEPT_OF_BROKEN_CALL)]);
        let Some(slip) = slip else { return reply };

        let mut parser = Self::new(Arc::clone(&self.tools));
        // The text after a slip is no longer the start of a reply.
        parser.machine.shown.prose = true;
        parser.received.push_str(after);
        parser.run(true);
        let rest = parser.read_past_slips(slips_left - 1);
        reply.transcript.push_str(&rest.transcript);
        let later = match rest.malformed {
            Some(fault) if rest.attempts.is_empty() => vec![Err(fault)],
            _ => rest.calls.into_iter().map(Ok).chain(rest.attempts).collect(),
        };
        reply.attempts = reply.calls.drain(..).map(Ok).chain(slip.attempts).chain(later).collect();
        reply
    }

    fn run(&mut self, ended: bool) -> Vec<Delta> {
        let all = Lookahead { text: &self.received, ended };
        while self.machine.step(all, &self.tools).is_ok() {}
        take(&mut self.machine.deltas)
    }
}

impl Machine {
    /// Fails with `NeedMore` when the text so far is used up.
    fn step(&mut self, all: Lookahead<'_>, tools: &ToolSet) -> Peeked<()> {
        let ahead = all.skip(self.at);
        match &mut self.mode {
            Mode::Prose => self.in_prose(all, tools),
            Mode::Reasoning { closer } => {
                let closer = *closer;
                self.in_reasoning(ahead, closer)
            }
            Mode::Calls(block) => {
                let read = block.read(ahead, tools);
                self.deltas.extend(block.begun.drain(..).map(Delta::Call));
                let (length, verdict) = read?;
                self.take_block(&ahead.text[..length], verdict, tools);
                Ok(())
            }
            Mode::Discarding { from, awaited_closer } => {
                let from = *from;
                let awaited_closer = *awaited_closer;
                self.discard(all, from, awaited_closer)
            }
        }
    }

    fn in_prose(&mut self, all: Lookahead<'_>, tools: &ToolSet) -> Peeked<()> {
        let ahead = all.skip(self.at);
        let first = ahead.first()?.ok_or(NeedMore)?;
        // Models also put invented results in a fence, so this check ignores quoting.
        if let Some(call) = self.reply.calls.last().filter(|_| self.markdown.position() == Position::LineStart)
            && markers::starts_result(ahead, &call.name, |name| tools.find(name).is_some())?
        {
            self.start_inventing(None);
            return Ok(());
        }
        if self.at == 0
            && let Some(rest) = markers::after_bare_opener(ahead)?
        {
            self.at = rest.since(all);
            self.mode = Mode::Reasoning { closer: markers::BARE_CLOSER };
            return Ok(());
        }
        let starts_line = self.markdown.position() == Position::LineStart && !first.is_whitespace();
        if (starts_line || markers::FIRST_CHARACTERS.contains(&first)) && self.take_marker(all, tools)? {
            return Ok(());
        }
        let length = self.markdown.advance(first, ahead)?;
        self.take_prose(&ahead.text[..length]);
        Ok(())
    }

    /// Acts on the marker or call that is next, if there is one and it is not merely quoted.
    fn take_marker(&mut self, all: Lookahead<'_>, tools: &ToolSet) -> Peeked<bool> {
        let before = &all.text[..self.at];
        let ahead = all.skip(self.at);
        let position = self.markdown.position();
        let is_quoted = self.markdown.is_quoting() || opens_quotation(before);

        if let Some(echo) = self.echo.as_ref().filter(|_| !self.markdown.is_in_span())
            && let Some(fault) = echo.fault_at(ahead)?
        {
            self.start_discarding(Some(fault));
        } else if let Some(opener) = ahead.one_of(markers::reasoning_openers())? {
            if is_quoted || is_mentioned(before, position, ahead.skip(opener.len()))? {
                self.shown.quotes_reasoning |= is_quoted;
                return Ok(false);
            }
            self.at += opener.len();
            self.mode = Mode::Reasoning { closer: markers::closer_of(opener) };
        } else if let Some(closer) = ahead.one_of(markers::lone_closers())? {
            // Reasoning may leave a fence open, and that must not hide its end.
            let ends_despite_fence = self.markdown.is_in_fence()
                && position == Position::LineStart
                && !(self.has_reasoned || self.shown.quotes_reasoning);
            if ends_despite_fence && markdown::closes_open_fence(ahead)? {
                self.shown.quotes_reasoning = true;
                return Ok(false);
            }
            let is_harmless = self.reply.calls.is_empty() && is_mentioned(before, position, ahead.skip(closer.len()))?;
            if is_harmless || (is_quoted && !ends_despite_fence) {
                return Ok(false);
            }
            self.retract("", closer);
        } else if is_quoted {
            return Ok(false);
        } else if let Some(framing) = ahead.one_of(markers::FRAMING.iter().copied())? {
            self.at += framing.len();
            self.markdown = Markdown::default();
        } else if ahead.one_of(markers::RESULTS.iter().copied())?.is_some() {
            let fault = Malformed::new("Results come from the tools, so never write one. Call a tool, then stop.");
            match (self.reply.calls.is_empty(), position) {
                (false, _) => self.start_inventing(None),
                (true, Position::LineStart) => self.start_inventing(Some(fault)),
                (true, _) => return Ok(false),
            }
        } else {
            return self.open_block(ahead, position, tools);
        }
        Ok(true)
    }

    fn open_block(&mut self, ahead: Lookahead<'_>, position: Position, tools: &ToolSet) -> Peeked<bool> {
        let place = Place { tools, position, follows_wrapper: false, follows_prose: self.shown.prose };
        match Block::open(ahead, place, || !self.shown.examples && !introduces_example(&self.reply.text))? {
            Some(Start::Block(mut block)) => {
                block.is_announced_example = announces_example(&self.reply.text);
                self.mode = Mode::Calls(block);
            }
            Some(Start::Fault(fault)) => self.start_slip(Slip::at_start(fault)),
            None => return Ok(false),
        }
        Ok(true)
    }

    fn in_reasoning(&mut self, ahead: Lookahead<'_>, closer: &str) -> Peeked<()> {
        let first = ahead.first()?.ok_or(NeedMore)?;
        if let Some(rest) = markers::after_closer(ahead, closer)?
            && !(self.reply.reasoning.ends_with('`') && rest.first()? == Some('`'))
        {
            self.at += rest.since(ahead);
            self.end_reasoning();
            return Ok(());
        }
        self.at += first.len_utf8();
        self.reply.reasoning.push(first);
        match self.deltas.last_mut() {
            Some(Delta::Reasoning(text)) => text.push(first),
            _ => self.deltas.push(Delta::Reasoning(first.into())),
        }
        Ok(())
    }

    fn discard(&mut self, all: Lookahead<'_>, from: usize, awaited_closer: Option<&'static str>) -> Peeked<()> {
        let ahead = all.skip(self.at);
        let first = ahead.first()?.ok_or(NeedMore)?;
        // What looked like an invented result may be the rest of a file's text, unless another call opens first.
        if let Some(echo) = self.echo.as_ref().filter(|_| self.reply.malformed.is_none()) {
            let is_over = echo.ends_at(ahead)?;
            self.reply.malformed = echo.fault_at(ahead)?;
            self.echo.take_if(|_| is_over);
        }
        if markers::FIRST_CHARACTERS.contains(&first) && !self.has_reasoned {
            // A reasoning block that opens in the discarded text does not make the earlier text reasoning.
            if let Some(closer) = awaited_closer {
                let awaited_closer = ahead.after(closer)?.is_none().then_some(closer);
                self.mode = Mode::Discarding { from, awaited_closer };
            } else if let Some(opener) = ahead.one_of(markers::reasoning_openers())? {
                self.mode = Mode::Discarding { from, awaited_closer: Some(markers::closer_of(opener)) };
            } else if let Some(closer) = ahead.one_of(markers::lone_closers())? {
                self.retract(&all.text[from..self.at], closer);
                return Ok(());
            }
        }
        self.at += first.len_utf8();
        Ok(())
    }

    fn take_prose(&mut self, text: &str) {
        self.at += text.len();
        self.shown.prose |= !text.trim().is_empty();
        self.reply.text.push_str(text);
        self.reply.transcript.push_str(text);
        match self.deltas.last_mut() {
            Some(Delta::Text(earlier)) => earlier.push_str(text),
            _ => self.deltas.push(Delta::Text(text.to_owned())),
        }
    }

    fn take_block(&mut self, text: &str, verdict: Verdict, tools: &ToolSet) {
        self.mode = Mode::Prose;
        match verdict {
            // The block is read again as prose. The flag stops it from opening as a block again.
            Verdict::Example => return self.shown.examples = true,
            Verdict::Mention(echo) => {
                self.echo = echo;
                return self.take_prose(text);
            }
            Verdict::Slip(slip) => self.start_slip(slip),
            Verdict::Fault(fault) => self.start_discarding(Some(fault)),
            Verdict::Calls(Found { calls, echo, is_as_taught }) => {
                if is_as_taught {
                    // Keep the model's own bytes, since its server has them cached.
                    self.reply.calls.extend(calls);
                    self.reply.transcript.push_str(text);
                } else {
                    for call in calls {
                        tools.add_as_taught(call, &mut self.reply);
                    }
                }
                self.echo = echo;
                self.markdown = Markdown::default();
            }
        }
        self.at += text.len();
    }

    fn end_reasoning(&mut self) {
        self.mode = Mode::Prose;
        self.markdown = Markdown::default();
        self.has_reasoned = true;
    }

    fn start_slip(&mut self, slip: Slip) {
        self.start_discarding(slip.attempts.iter().find_map(|attempt| attempt.as_ref().err()).cloned());
        self.slip = Some(slip);
    }

    fn start_inventing(&mut self, fault: Option<Malformed>) {
        self.is_inventing = true;
        self.start_discarding(fault);
    }

    fn start_discarding(&mut self, fault: Option<Malformed>) {
        self.reply.malformed = fault;
        self.mode = Mode::Discarding { from: self.at, awaited_closer: None };
    }

    /// `closer` is next and has no opener, so all before it was reasoning.
    fn retract(&mut self, discarded: &str, closer: &str) {
        let Reply { mut reasoning, transcript, .. } = take(&mut self.reply);
        reasoning.extend([&transcript, discarded]);
        self.reply.reasoning = reasoning;
        self.reply.has_unopened_reasoning = true;
        // `examples` is reset only the first time, or the same text could be reread over and over.
        self.shown = Shown { examples: self.shown.examples && self.has_reasoned, ..Shown::default() };
        self.echo = None;
        self.slip = None;
        self.is_inventing = false;
        self.deltas.push(Delta::Retract);
        self.at += closer.len();
        self.end_reasoning();
    }
}
