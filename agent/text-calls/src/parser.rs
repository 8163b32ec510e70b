//! The state machine that sorts a streamed reply into prose, reasoning and calls.

use std::mem::take;
use std::sync::Arc;

use crate::dialect::{self, CallReader};
use crate::markdown::{Markdown, Position};
use crate::peek::{Ahead, NeedMore, Peeked, TagKind};
use crate::sentences::{is_inside_sentence, is_mentioned};
use crate::verdict::{add_lifted, verdict};
use crate::{Delta, Ending, Malformed, Reply, ToolSet, markers};

/// How much of a broken call stays in the conversation: enough for the model to see its mistake.
const KEPT_OF_BROKEN_CALL: usize = 1500;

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
    /// The prose shows an opener of reasoning as an example, so a closer is likely part of that example.
    quotes_reasoning: bool,
    /// The tool of the latest call with raw values, whose text may have held its own closing tags.
    last_raw_tool: Option<String>,
}

#[derive(Default)]
enum Mode {
    #[default]
    Prose,
    Reasoning {
        closer: &'static str,
    },
    Call {
        reader: Box<dyn CallReader>,
        position: Position,
    },
    /// A call has ended, and only what follows can tell whether it was meant or is part of a sentence.
    Undecided(dialect::Read, Position),
    /// After a fault or an invented result, nothing counts unless it all proves to be reasoning.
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

    /// Takes a call that the service found in the text and sent apart from it, with its arguments as JSON.
    pub fn push_lifted(&mut self, tool: String, arguments: String) {
        self.lifted.push((tool, arguments));
    }

    /// The text that was still held back, and the whole reply. Only now may its calls run.
    pub fn finish(mut self, ending: Ending) -> (Vec<Delta>, Reply) {
        let deltas = self.run(true);
        let Machine { mut reply, mode, .. } = self.machine;
        if let (Mode::Discarding { from, .. }, Some(_)) = (&mode, &reply.malformed) {
            let broken = &self.received[*from..];
            reply.transcript.push_str(&broken[..broken.floor_char_boundary(KEPT_OF_BROKEN_CALL)]);
        }
        if !matches!(mode, Mode::Discarding { .. }) {
            self.lifted.iter().for_each(|(tool, arguments)| add_lifted(&mut reply, tool, arguments, &self.tools));
        }
        for text in [&mut reply.text, &mut reply.reasoning, &mut reply.transcript] {
            *text = text.trim_start_matches(['\r', '\n']).trim_end().to_owned();
        }
        // Once the model makes up a result its calls are whole, and what was cut is discarded anyway.
        let has_invented = matches!(mode, Mode::Discarding { .. }) && reply.malformed.is_none();
        reply.malformed = verdict(&reply, if has_invented { Ending::Complete } else { ending }, &self.tools);
        if let Some(fault) = &mut reply.malformed {
            fault.tools.extend(reply.calls.drain(..).map(|call| call.name));
        }
        (deltas, reply)
    }

    fn run(&mut self, ended: bool) -> Vec<Delta> {
        let all = Ahead { text: &self.received, ended };
        while self.machine.step(all, &self.tools).is_ok() {}
        take(&mut self.machine.deltas)
    }
}

impl Machine {
    /// Fails when nothing more can be done with the text so far.
    fn step(&mut self, all: Ahead<'_>, tools: &ToolSet) -> Peeked<()> {
        let ahead = all.skip(self.at);
        match &mut self.mode {
            Mode::Prose => self.in_prose(all, tools),
            Mode::Reasoning { closer } => {
                let closer = *closer;
                self.in_reasoning(ahead, closer)
            }
            Mode::Call { reader, position } => {
                let read = reader.read(ahead)?;
                if let Ok(call) = &read.call {
                    self.last_raw_tool = call.is_raw.then(|| call.name.clone());
                    self.mode = Mode::Undecided(read, *position);
                } else {
                    self.take_call(ahead, read);
                }
                Ok(())
            }
            Mode::Undecided(read, position) => {
                let is_prose = is_inside_sentence(*position, ahead.skip(read.length))?;
                match take(&mut self.mode) {
                    Mode::Undecided(read, _) if is_prose => self.take_prose(&ahead.text[..read.length]),
                    Mode::Undecided(read, _) => self.take_call(ahead, read),
                    _ => {}
                }
                Ok(())
            }
            Mode::Discarding { from, awaited_closer } => {
                let (from, awaited_closer) = (*from, *awaited_closer);
                self.discard(all, from, awaited_closer, tools)
            }
        }
    }

    fn in_prose(&mut self, all: Ahead<'_>, tools: &ToolSet) -> Peeked<()> {
        let ahead = all.skip(self.at);
        let first = ahead.first()?.ok_or(NeedMore)?;
        // Models also put the result that they make up in a fence, so quoting does not count here.
        if let Some(call) = self.reply.calls.last().filter(|_| self.markdown.position() == Position::LineStart)
            && markers::starts_result(ahead, &call.name)?
        {
            self.start_discarding(None);
            return Ok(());
        }
        if markers::FIRST_CHARACTERS.contains(&first) && self.take_marker(all, tools)? {
            return Ok(());
        }
        let length = self.markdown.advance(first, ahead)?;
        self.take_prose(&ahead.text[..length]);
        Ok(())
    }

    /// Acts on the marker or call that is next, if there is one and it is not merely quoted.
    fn take_marker(&mut self, all: Ahead<'_>, tools: &ToolSet) -> Peeked<bool> {
        let (before, ahead) = (&all.text[..self.at], all.skip(self.at));
        let position = self.markdown.position();
        let is_quoted = self.markdown.is_quoting() || before.ends_with(['"', '\'', '“', '‘']);

        if !self.markdown.is_in_span()
            && let Some(fault) = dialect::ended_early(before, ahead, self.last_raw_tool.as_deref(), tools)?
        {
            self.start_discarding(Some(fault));
        } else if let Some(opener) = ahead.one_of(markers::reasoning_openers())? {
            if is_quoted || is_mentioned(before, position, ahead.skip(opener.len()))? {
                self.quotes_reasoning |= is_quoted;
                return Ok(false);
            }
            self.at += opener.len();
            self.mode = Mode::Reasoning { closer: markers::closer_of(opener) };
        } else if let Some(closer) = ahead.one_of(markers::lone_closers())? {
            // Reasoning may leave a fence open, and that must not hide its end.
            let ends_despite_fence = self.markdown.is_in_fence()
                && position == Position::LineStart
                && !(self.has_reasoned || self.quotes_reasoning);
            let is_harmless = self.reply.calls.is_empty() && is_mentioned(before, position, ahead.skip(closer.len()))?;
            if is_harmless || (is_quoted && !ends_despite_fence) {
                return Ok(false);
            }
            self.retract("", closer);
        } else if is_quoted {
            return Ok(false);
        } else if let Some(framing) = ahead.one_of(markers::FRAMING.iter().copied())? {
            self.at += framing.len();
        } else if ahead.one_of(markers::RESULTS.iter().copied())?.is_some() {
            let fault = Malformed::new("Results come from the tools, so never write one. Call a tool, then stop.");
            match (self.reply.calls.is_empty(), position) {
                (false, _) => self.start_discarding(None),
                (true, Position::LineStart) => self.start_discarding(Some(fault)),
                (true, _) => return Ok(false),
            }
        } else if let Some(reader) = dialect::open(ahead, position, tools)? {
            self.deltas.extend(reader.tool().map(|tool| Delta::Call(tool.to_owned())));
            self.mode = Mode::Call { reader, position };
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn in_reasoning(&mut self, ahead: Ahead<'_>, closer: &str) -> Peeked<()> {
        let first = ahead.first()?.ok_or(NeedMore)?;
        if let Some(rest) = ahead.after(closer)?
            && !(self.reply.reasoning.ends_with('`') && rest.first()? == Some('`'))
        {
            self.at += closer.len();
            (self.mode, self.markdown, self.has_reasoned) = (Mode::Prose, Markdown::default(), true);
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

    fn discard(
        &mut self,
        all: Ahead<'_>,
        from: usize,
        awaited_closer: Option<&'static str>,
        tools: &ToolSet,
    ) -> Peeked<()> {
        let ahead = all.skip(self.at);
        let first = ahead.first()?.ok_or(NeedMore)?;
        // What looked like an invented result may be the rest of a file's text, unless another call opens first.
        if first == '<' && self.reply.malformed.is_none() {
            let opens_again = ahead
                .tag()?
                .is_some_and(|tag| tag.kind == TagKind::Open && Some(tag.name) == self.last_raw_tool.as_deref());
            self.reply.malformed =
                dialect::ended_early(&all.text[..self.at], ahead, self.last_raw_tool.as_deref(), tools)?;
            self.last_raw_tool.take_if(|_| opens_again);
        }
        if markers::FIRST_CHARACTERS.contains(&first) && !self.has_reasoned {
            // A block of reasoning that opens down here says nothing about the text above it.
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
        self.reply.text.push_str(text);
        self.reply.transcript.push_str(text);
        match self.deltas.last_mut() {
            Some(Delta::Text(earlier)) => earlier.push_str(text),
            _ => self.deltas.push(Delta::Text(text.to_owned())),
        }
    }

    fn take_call(&mut self, ahead: Ahead<'_>, read: dialect::Read) {
        match read.call {
            Ok(call) => {
                self.reply.calls.push(call);
                self.reply.transcript.push_str(&ahead.text[..read.length]);
                (self.mode, self.markdown) = (Mode::Prose, Markdown::default());
            }
            Err(fault) => self.start_discarding(Some(fault)),
        }
        self.at += read.length;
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
        self.last_raw_tool = None;
        self.deltas.push(Delta::Retract);
        self.at += closer.len();
        (self.mode, self.markdown, self.has_reasoned) = (Mode::Prose, Markdown::default(), true);
    }
}
