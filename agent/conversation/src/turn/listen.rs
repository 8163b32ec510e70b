//! Streams one reply through the parser, showing it as it comes.

use std::sync::Arc;

use helve_providers::{Chunk, Finish, Usage};
use helve_text_calls::{Delta, Ending, Parser, Reply};

use super::{Halt, Turn};
use crate::event::Events;
use crate::{EventKind, TurnEnd};

/// About two million tokens: no model's real reply, and little enough to hold in memory.
const MAX_REPLY_BYTES: usize = 8 << 20;

impl Turn<'_> {
    pub(super) async fn listen(&mut self) -> Result<Reply, Halt> {
        let mut parser = Parser::new(Arc::clone(&self.tools));
        self.spending.count_request(self.state.messages());
        let stop = self.stop;
        let (finish, usage) = stop
            .run_until_cancelled(self.stream_into(&mut parser))
            .await
            .unwrap_or_else(|| Err(Halt::interrupted()))?;
        let (deltas, reply) = parser.finish(if finish == Finish::Length { Ending::CutOff } else { Ending::Complete });
        show(self.events, deltas);
        self.spending.settle(usage, &reply.transcript);
        Ok(reply)
    }

    async fn stream_into(&mut self, parser: &mut Parser) -> Result<(Finish, Option<Usage>), Halt> {
        let events = self.events;
        let mut stream = self.setup.model.ask(self.state.messages(), &|message| events.warn(message)).await?;
        let mut received = 0;
        loop {
            let text = match stream.next().await? {
                Chunk::End(finish, usage) => return Ok((finish, usage)),
                Chunk::Text(text) => {
                    show(events, parser.push(&text));
                    text
                }
                Chunk::Reasoning(text) => {
                    events.emit(EventKind::Reasoning { text: text.clone() });
                    text
                }
            };
            received += text.len();
            if received > MAX_REPLY_BYTES {
                let message = "The reply passed 8 MiB without ending, so nothing in it was run. Try another model.";
                return Err(Halt(TurnEnd::Failed, message.to_owned()));
            }
            self.spending.count_streamed(&text)?;
        }
    }
}

fn show(events: &Events, deltas: Vec<Delta>) {
    for delta in deltas {
        events.emit(match delta {
            Delta::Text(text) => EventKind::Text { text },
            Delta::Reasoning(text) => EventKind::Reasoning { text },
            Delta::Call(tool) => EventKind::WritingCall { tool },
            Delta::Retract => EventKind::TextRetracted,
        });
    }
}
