//! What a conversation remembers from one turn to the next.

use helve_providers::{Message, Role};

use crate::seen::Seen;

#[derive(Default)]
pub(crate) struct State {
    /// The next request. It only grows, so that the service's prompt cache holds.
    messages: Vec<Message>,
    pub(crate) seen: Seen,
    pub(crate) calls_made: u64,
}

impl State {
    pub(crate) fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// Many services insist that roles alternate, so two messages of one role in a row become one.
    pub(crate) fn push(&mut self, message: Message) {
        match self.messages.last_mut() {
            Some(last) if last.role == message.role => last.content.extend(["\n\n", &message.content]),
            _ => self.messages.push(message),
        }
    }

    pub(crate) fn push_reply(&mut self, transcript: &str) {
        // Some services refuse an empty message.
        self.push(Message::new(Role::Assistant, if transcript.is_empty() { "…" } else { transcript }));
    }
}
