//! One reply of the model's, read to its end.

use std::mem::take;
use std::sync::Arc;

use helve_providers::{Chunk, Finish, ProviderError, ReplyStream, Usage};
use helve_text_calls::{Delta, Ending, Parser, Reply};
use tokio::sync::mpsc;

use crate::chat::{Piece, Stop};
use crate::prompt::{Prompt, tokens_in};
use crate::prose::Prose;

pub(super) struct Attempt {
    /// `None` if the text passes through.
    pub(super) reply: Option<Reply>,
    /// Set if it was cut short.
    pub(super) stop: Option<Stop>,
    pub(super) shown: Shown,
    pub(super) usage: Usage,
}

/// What the client may see of a reply.
#[derive(Clone, Default)]
pub(super) struct Shown {
    pub(super) reasoning: String,
    pub(super) text: String,
}

impl Shown {
    /// What is left to send after `streamed`. Prose that only announces a call has been sent once already.
    pub(super) fn after(self, streamed: &Self, has_calls: bool) -> Self {
        let text = match self.text.strip_prefix(&streamed.text) {
            Some(rest) => rest.to_owned(),
            None if has_calls || streamed.text.starts_with(&self.text) => String::new(),
            None => format!("\n\n{}", self.text),
        };
        Self { reasoning: String::new(), text }
    }
}

struct Reader<'a> {
    prose: Prose<'a>,
    live: Option<&'a mpsc::Sender<Piece>>,
    shown: Shown,
    /// Text that may yet turn out to be reasoning. `None` once it cannot, or where it can be taken back.
    in_doubt: Option<String>,
}

impl Attempt {
    /// With `live`, prose and reasoning are sent there as they come. `may_retract` says that this model's reasoning has
    /// come without its opening mark before.
    pub(super) async fn read(
        mut stream: ReplyStream,
        prompt: &Prompt,
        live: Option<&mpsc::Sender<Piece>>,
        may_retract: bool,
    ) -> Result<Self, ProviderError> {
        let mut parser = prompt.tools.as_ref().map(|tools| Parser::new(Arc::clone(&tools.shapes)));
        let mut reader = Reader {
            prose: Prose::new(&prompt.options.stop, parser.is_some()),
            live,
            shown: Shown::default(),
            in_doubt: (may_retract && live.is_some() && parser.is_some()).then(String::new),
        };
        let mut bytes = 0;
        let (finish, usage) = loop {
            let is_inventing = !may_retract && parser.as_ref().is_some_and(Parser::is_inventing);
            if reader.prose.stopped_at.is_some() {
                break (Finish::Complete, None);
            }
            match (stream.next_unless(is_inventing).await?, &mut parser) {
                (Chunk::End(finish, usage), _) => break (finish, usage),
                (Chunk::Lifted { name, arguments }, Some(parser)) => parser.push_lifted(name, arguments),
                (Chunk::Lifted { .. }, None) => {}
                (Chunk::Reasoning(text), _) => {
                    bytes += text.len();
                    reader.take(vec![Delta::Reasoning(text)]).await;
                }
                (Chunk::Text(text), parser) => {
                    bytes += text.len();
                    reader
                        .take(
                            parser
                                .as_mut()
                                .map_or_else(|| vec![Delta::Text(text.clone())], |parser| parser.push(&text)),
                        )
                        .await;
                }
            }
        };
        let ending = match finish {
            Finish::Complete | Finish::Unknown(_) => Ending::Complete,
            Finish::WithCall => Ending::WithCall,
            Finish::Length => Ending::CutOff,
            Finish::GarbledCall => Ending::Garbled,
        };
        let (deltas, reply) = parser.map(|parser| parser.finish(ending)).unzip();
        reader.take(deltas.unwrap_or_default()).await;
        reader.finish().await;
        let sequence = reader.prose.stopped_at.map(|sequence| Stop::Sequence(sequence.to_owned()));
        let estimate = || Usage { prompt_tokens: prompt.tokens(), reply_tokens: tokens_in(bytes) };
        let stop = sequence.or((ending == Ending::CutOff).then_some(Stop::Length));
        Ok(Self { reply, stop, shown: reader.shown, usage: usage.unwrap_or_else(estimate) })
    }

    pub(super) fn transcript(&self) -> &str {
        self.reply.as_ref().map_or("", |reply| &reply.transcript)
    }
}

impl Reader<'_> {
    async fn take(&mut self, deltas: Vec<Delta>) {
        for delta in deltas {
            match delta {
                Delta::Text(text) if let Some(held) = &mut self.in_doubt => held.push_str(&text),
                Delta::Text(text) => {
                    let text = self.prose.push(&text);
                    self.show_text(text).await;
                }
                Delta::Reasoning(text) => {
                    self.in_doubt.take_if(|held| held.trim().is_empty());
                    self.show_reasoning(text).await;
                }
                Delta::Retract => {
                    let held = self.in_doubt.take().unwrap_or_default();
                    let unsent = if self.live.is_some() { String::new() } else { take(&mut self.shown.text) };
                    let rest = self.prose.start_again();
                    self.show_reasoning(held + &unsent + &rest).await;
                }
                Delta::Call(_) => {}
            }
        }
    }

    async fn finish(&mut self) {
        let held = self.in_doubt.take().unwrap_or_default();
        let text = self.prose.push(&held) + &self.prose.finish();
        self.show_text(text).await;
    }

    async fn show_text(&mut self, text: String) {
        self.shown.text.push_str(&text);
        if let Some(live) = self.live.filter(|_| !text.is_empty()) {
            let _ = live.send(Piece::Text(text)).await;
        }
    }

    async fn show_reasoning(&mut self, text: String) {
        let text = if self.shown.reasoning.is_empty() { text.trim_start().to_owned() } else { text };
        self.shown.reasoning.push_str(&text);
        if let Some(live) = self.live.filter(|_| !text.is_empty()) {
            let _ = live.send(Piece::Reasoning(text)).await;
        }
    }
}
