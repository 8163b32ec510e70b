//! Streams one reply through the parser, showing and saving it as it comes.

use std::sync::Arc;
use std::time::Duration;

use helve_providers::{Chunk, Finish, ReplyStream, Usage};
use helve_text_calls::{Delta, Ending, Parser, Reply, ToolSet, render_result};
use tokio::time::{Instant, timeout_at};

use super::Turn;
use crate::context::{CHARS_PER_TOKEN, Calibration};
use crate::halt::Halt;
use crate::{EventKind, Record, TurnEnd};

/// What is already on its way is still read, since it may show that the result was a file's text or reasoning.
const AFTER_INVENTED_RESULT: Duration = Duration::from_millis(250);

/// What has been shown of a reply so far.
#[derive(Default)]
struct Heard {
    text: String,
    reasoning: String,
    /// All that came, for reading it again with other tools.
    raw: String,
    lifted: Vec<(String, String)>,
}

impl Heard {
    fn read(&self, tools: Arc<ToolSet>, ending: Ending) -> Reply {
        let mut parser = Parser::new(tools);
        parser.push(&self.raw);
        self.lifted.iter().cloned().for_each(|(name, arguments)| parser.push_lifted(name, arguments));
        parser.finish(ending).1
    }
}

impl Turn<'_> {
    /// `None` if it calls a tool that cannot be had, which the model has been told.
    pub(super) async fn listen(&mut self) -> Result<Option<Reply>, Halt> {
        let (io, request_chars) = (self.io, self.state.memory.chars);
        let (mut parser, mut heard) = (Parser::new(Arc::clone(&self.role.tools)), Heard::default());
        let listening = async {
            let notify = |notice| io.events.warn(notice);
            let stream = self.role.model.ask(&self.state.memory.messages, self.role.effort.as_ref(), &notify).await?;
            // A model that has only now been loaded may have too small a window for what it was sent.
            self.state.memory.context(0, self.role.model.context_size()).check()?;
            self.hear(stream, &mut parser, &mut heard).await
        };
        let (finish, usage) = match io.unless_stopped(listening).await {
            Ok(end) => end,
            Err(halt) => {
                self.keep_unfinished(parser, heard);
                return Err(halt);
            }
        };
        let ending = match finish {
            Finish::Complete => Ending::Complete,
            Finish::WithCall => Ending::WithCall,
            Finish::Unknown(reason) => {
                io.events.warn_once(format!(
                    "The service ended a reply with \"{reason:.100}\", which Helve does not know. It is taken as whole."
                ));
                Ending::Complete
            }
            Finish::Length => Ending::CutOff,
            Finish::GarbledCall => Ending::Garbled,
        };
        let (deltas, reply) = parser.finish(ending);
        self.show(deltas, &mut heard);
        let names = heard.lifted.iter().fold(heard.raw.clone(), |names, (name, _)| format!("{names} {name}"));
        let found = self.find_called_tools(&names, |tools| heard.read(tools, ending)).await;
        let (reply, unavailable) = match found {
            Ok(reread) => (reread.unwrap_or(reply), None),
            Err(unavailable) => (reply, Some(unavailable)),
        };
        self.state.has_unopened_reasoning |= reply.has_unopened_reasoning;

        if let Some(calibration) = usage.and_then(|usage| Calibration::new(request_chars, usage.prompt_tokens)) {
            self.state.record(Record::Usage(calibration));
        }
        let (content, text) = (reply.transcript.clone(), reply.text.clone());
        self.state.record(Record::Reply {
            content,
            text,
            reasoning: heard.reasoning,
            calls: if unavailable.is_some() { 0 } else { reply.calls.len() },
            stopped: false,
        });
        self.spending.settle(usage, self.state.memory.chars);
        let is_final = reply.calls.is_empty() && reply.malformed.is_none() && unavailable.is_none();
        io.events.emit(EventKind::ReplyEnded { text: reply.text.clone(), is_final });
        let Some(problem) = unavailable else { return Ok(Some(reply)) };
        self.state.record(Record::Note {
            content: render_result(&format!("Error: Nothing in this reply was run. {problem}")),
        });
        Ok(None)
    }

    /// The parser holds back a word that may begin a call. That is kept, but not half of a tag.
    fn keep_unfinished(&mut self, parser: Parser, mut heard: Heard) {
        let is_prose = |delta: &Delta| matches!(delta, Delta::Text(text) if !text.contains(['<', '[', '{']));
        self.show(parser.finish(Ending::CutOff).0.into_iter().filter(is_prose).collect(), &mut heard);
        if !heard.text.trim().is_empty() {
            self.state.record(Record::stopped_reply(&heard.text));
        }
    }

    async fn hear(
        &mut self,
        mut stream: ReplyStream,
        parser: &mut Parser,
        heard: &mut Heard,
    ) -> Result<(Finish, Option<Usage>), Halt> {
        let mut deadline = None;
        loop {
            deadline = (parser.is_inventing() && !self.state.has_unopened_reasoning)
                .then(|| deadline.unwrap_or_else(|| Instant::now() + AFTER_INVENTED_RESULT));
            let chunk = match deadline {
                // The calls are whole, so there is no need to wait for the end.
                Some(deadline) => match timeout_at(deadline, stream.next()).await {
                    Ok(Ok(chunk)) if Instant::now() < deadline => chunk,
                    Ok(Err(error)) => return Err(error.into()),
                    _ => return Ok((Finish::Complete, None)),
                },
                None => stream.next().await?,
            };
            match chunk {
                Chunk::End(finish, usage) => return Ok((finish, usage)),
                Chunk::Lifted { name, arguments } => {
                    heard.lifted.push((name.clone(), arguments.clone()));
                    parser.push_lifted(name, arguments);
                }
                Chunk::Text(text) => {
                    heard.raw.push_str(&text);
                    self.show(parser.push(&text), heard);
                    self.spending.count_streamed(&text)?;
                }
                Chunk::Reasoning(text) => {
                    self.spending.count_streamed(&text)?;
                    self.show(vec![Delta::Reasoning(text)], heard);
                }
            }
            let limit = self.settings.limits.reasoning_limit;
            if limit > 0 && heard.reasoning.len() as u64 / CHARS_PER_TOKEN > limit {
                let advice = "Lower the effort, ask for less at once, or raise `reasoningLimit`.";
                return Err(Halt(
                    TurnEnd::TokenBudget,
                    format!("Stopped: the model's reasoning passed {limit} tokens with no answer. {advice}"),
                ));
            }
        }
    }

    fn show(&mut self, deltas: Vec<Delta>, heard: &mut Heard) {
        for delta in deltas {
            self.io.events.emit(match delta {
                Delta::Text(text) => {
                    heard.text.push_str(&text);
                    self.state.record(Record::Partial { text: text.clone() });
                    EventKind::Text { text }
                }
                Delta::Reasoning(text) => {
                    heard.reasoning.push_str(&text);
                    EventKind::Reasoning { text }
                }
                Delta::Retract => {
                    heard.reasoning.push_str(&std::mem::take(&mut heard.text));
                    self.state.record(Record::Retract);
                    EventKind::TextRetracted
                }
                Delta::Call(tool) => EventKind::WritingCall { tool },
            });
        }
    }
}
