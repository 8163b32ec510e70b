//! One request to the model. Its reply is parsed, shown and saved as it streams in.

use std::sync::Arc;

use helve_gate::Outcome;
use helve_providers::{Chunk, Finish, ProviderError, ReplyStream, Sampling, Usage, unescape_marks, unescape_marks_in};
use helve_text_calls::{Delta, Ending, Parser, Reply, ToolSet, render_result};

use super::context::TurnContext;
use super::groups;
use crate::items::latest_step;
use crate::window::{CHARS_PER_TOKEN, Calibration};
use crate::{EventKind, Halt, Record, TurnEnd};

pub(super) enum Response {
    Reply(Reply),
    /// The reply calls a tool that could not be loaded. Nothing ran, and the model has been told.
    MissingTool {
        name: String,
        outcome: Box<Outcome>,
    },
}

pub(super) async fn request(cx: &mut TurnContext<'_>, step: u32, grammar: Option<&str>) -> Result<Response, Halt> {
    let context = cx.window();
    let spent_before = cx.spending.total();
    cx.spending.count_request(cx.state.memory.items.chars())?;
    cx.io.events.emit(EventKind::StepStarted { step, context });
    let response = receive(cx, grammar).await;
    if let Some(supervisor) = &cx.role.supervisor {
        supervisor.spend(cx.spending.total().saturating_sub(spent_before));
    }
    response
}

async fn receive(cx: &mut TurnContext<'_>, grammar: Option<&str>) -> Result<Response, Halt> {
    let io = cx.io;
    let request_chars = cx.state.memory.items.chars();
    let mut parser = Parser::new(Arc::clone(&cx.role.tools));
    let mut received = Received::default();
    let streaming = async {
        let notify = |notice| io.events.pass_on(notice);
        let sampling = Sampling { effort: cx.role.effort.as_ref(), grammar, ..Sampling::default() };
        let stream = cx.role.model.ask(cx.state.memory.items.request(), sampling, &notify).await;
        let stream = stream.map_err(|error| halt_for(cx, error))?;
        // A model that has only now been loaded may have too small a window for what it was sent.
        if !cx.window().fits() {
            return Err(Halt::out_of_context(&cx.window().describe()));
        }
        received.read(cx, stream, &mut parser).await
    };
    let (finish, usage) = match io.unless_stopped(streaming).await {
        Ok(end) => end,
        Err(halt) => {
            received.keep_unfinished(cx, parser);
            return Err(halt);
        }
    };
    let ending = ending_of(cx, finish);
    let (deltas, mut reply) = parser.finish(ending);
    received.show(cx, deltas);
    let missing = match groups::find_called_tools(cx, &received.words(), |tools| received.parse(tools, ending)).await {
        Ok(reread) => {
            reply = reread.unwrap_or(reply);
            None
        }
        Err(missing) => Some(missing),
    };
    unescape(&mut reply);
    cx.state.has_unopened_reasoning |= reply.has_unopened_reasoning;

    if let Some(calibration) = usage.and_then(|usage| Calibration::new(request_chars, usage.prompt_tokens)) {
        cx.state.record(Record::Usage(calibration));
    }
    cx.state.record(Record::Reply {
        content: reply.transcript.as_str().into(),
        text: reply.text.clone(),
        reasoning: received.reasoning,
        calls: if missing.is_some() { 0 } else { reply.calls.len() + reply.attempts.len() },
        stopped: false,
    });
    cx.spending.settle(usage, cx.state.memory.items.chars());
    let is_final = reply.calls.is_empty() && reply.malformed.is_none() && missing.is_none();
    io.events.emit(EventKind::ReplyEnded { text: reply.text.clone(), is_final });
    let Some((name, outcome)) = missing else { return Ok(Response::Reply(reply)) };
    cx.state.note(render_result(&format!("Error: Nothing in this reply was run. {}", outcome.output.text)));
    Ok(Response::MissingTool { name, outcome })
}

/// Its transcript stays as the model wrote it.
fn unescape(reply: &mut Reply) {
    reply.text = unescape_marks(&reply.text).into_owned();
    let calls = reply.calls.iter_mut().chain(reply.attempts.iter_mut().flatten());
    calls.flat_map(|call| call.arguments.values_mut()).for_each(unescape_marks_in);
}

fn halt_for(cx: &TurnContext<'_>, error: ProviderError) -> Halt {
    // With images, it may be those that a service objects to.
    let has_images = cx.state.memory.items.request().iter().any(|message| !message.images.is_empty());
    // If a shorter request has had a reply, length is the likeliest cause.
    let has_grown = error.is_unexplained() && latest_step(cx.state.memory.items.list()) > 0;
    if error.is_overflow() || error.is_too_large() || (has_grown && !has_images) {
        cx.role.model.shrink_context(&error, cx.window().tokens);
        return Halt::out_of_context(error.to_string().lines().next().unwrap_or_default());
    }
    error.into()
}

fn ending_of(cx: &TurnContext<'_>, finish: Finish) -> Ending {
    match finish {
        Finish::Complete => Ending::Complete,
        Finish::WithCall => Ending::WithCall,
        Finish::Unknown(reason) => {
            cx.io.events.warn_once(format!(
                "The service ended a reply with \"{reason:.100}\", which Helve does not know. It is taken as whole."
            ));
            Ending::Complete
        }
        Finish::Length => Ending::CutOff,
        Finish::GarbledCall => Ending::Garbled,
    }
}

/// The reply so far.
#[derive(Default)]
struct Received {
    /// The prose that has been shown.
    text: String,
    reasoning: String,
    /// All text as it came, for parsing it again with other tools.
    raw: String,
    /// The calls that the service took out of the text: each name, with its arguments.
    lifted: Vec<(String, String)>,
}

impl Received {
    async fn read(
        &mut self,
        cx: &mut TurnContext<'_>,
        mut stream: ReplyStream,
        parser: &mut Parser,
    ) -> Result<(Finish, Option<Usage>), Halt> {
        loop {
            let is_inventing = parser.is_inventing() && !cx.state.has_unopened_reasoning;
            match stream.next_unless(is_inventing).await.map_err(|error| halt_for(cx, error))? {
                Chunk::End(finish, usage) => return Ok((finish, usage)),
                Chunk::Lifted { name, arguments } => {
                    self.lifted.push((name.clone(), arguments.clone()));
                    parser.push_lifted(name, arguments);
                }
                Chunk::Text(text) => {
                    self.raw.push_str(&text);
                    self.show(cx, parser.push(&text));
                    cx.spending.count_streamed(&text)?;
                }
                Chunk::Reasoning(text) => {
                    cx.spending.count_streamed(&text)?;
                    self.show(cx, vec![Delta::Reasoning(text)]);
                }
            }
            let limit = cx.settings.limits.reasoning_limit;
            if limit > 0 && self.reasoning.len() as u64 / CHARS_PER_TOKEN > limit {
                let advice = "Lower the effort, ask for less at once, or raise `reasoningLimit`.";
                return Err(Halt(
                    TurnEnd::TokenBudget,
                    format!("Stopped: the model's reasoning passed {limit} tokens with no answer. {advice}"),
                ));
            }
        }
    }

    fn show(&mut self, cx: &mut TurnContext<'_>, deltas: Vec<Delta>) {
        for delta in deltas {
            cx.io.events.emit(match delta {
                Delta::Text(text) => {
                    self.text.push_str(&text);
                    cx.state.record(Record::Partial { text: text.clone() });
                    EventKind::Text { text }
                }
                Delta::Reasoning(text) => {
                    self.reasoning.push_str(&text);
                    EventKind::Reasoning { text }
                }
                Delta::Retract => {
                    self.reasoning.push_str(&std::mem::take(&mut self.text));
                    cx.state.record(Record::Retract);
                    EventKind::TextRetracted
                }
                Delta::Call(tool) => EventKind::WritingCall { tool },
            });
        }
    }

    /// The parser holds back text that may begin a call. A plain word is kept, but not half of a tag.
    fn keep_unfinished(mut self, cx: &mut TurnContext<'_>, parser: Parser) {
        let is_prose = |delta: &Delta| matches!(delta, Delta::Text(text) if !text.contains(['<', '[', '{']));
        self.show(cx, parser.finish(Ending::CutOff).0.into_iter().filter(is_prose).collect());
        if !self.text.trim().is_empty() {
            cx.state.record(Record::stopped_reply(&self.text));
        }
    }

    /// All text in which a tool may be named.
    fn words(&self) -> String {
        self.lifted.iter().fold(self.raw.clone(), |words, (name, _)| format!("{words} {name}"))
    }

    fn parse(&self, tools: Arc<ToolSet>, ending: Ending) -> Reply {
        let mut parser = Parser::new(tools);
        parser.push(&self.raw);
        self.lifted.iter().cloned().for_each(|(name, arguments)| parser.push_lifted(name, arguments));
        parser.finish(ending).1
    }
}
