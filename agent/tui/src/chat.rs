//! The open conversation: its transcript, and the messages that wait their turn.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use helve_conversation::{Command, Conversation, EventKind, Journal, TurnEnd, UserMessage};
use helve_host::AgentEnvironment;

use crate::transcript::{Entry, Transcript};

pub(crate) struct Chat {
    pub(crate) id: String,
    pub(crate) conversation: Conversation,
    pub(crate) transcript: Transcript,
    /// Kept here and not in the conversation, so that they can be taken back.
    pub(crate) queue: VecDeque<UserMessage>,
    pub(crate) busy_since: Option<Instant>,
    /// The running turn's message, until it is part of the conversation.
    unkept: Option<UserMessage>,
}

impl Chat {
    pub(crate) fn open(environment: &Arc<AgentEnvironment>, journal: Journal) -> Self {
        let mut transcript = Transcript::default();
        transcript.push(Entry::Welcome { folder: environment.host().workspace().first_root().display().to_string() });
        journal.replay().into_iter().for_each(|event| transcript.add(event));
        Self {
            id: journal.id().to_owned(),
            conversation: Conversation::start(Arc::clone(environment) as _, journal),
            transcript,
            queue: VecDeque::new(),
            busy_since: None,
            unkept: None,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }

    pub(crate) fn send(&mut self, message: UserMessage) {
        if self.is_busy() {
            return self.queue.push_back(message);
        }
        (self.busy_since, self.unkept) = (Some(Instant::now()), Some(message.clone()));
        self.conversation.send(Command::Send(message));
    }

    /// Returns the messages that should go back into the box, oldest first.
    pub(crate) fn add(&mut self, event: EventKind) -> Vec<UserMessage> {
        let mut returned = Vec::new();
        match &event {
            EventKind::MessageKept { .. } => self.unkept = None,
            EventKind::Rewound { number } => {
                let text = self.transcript.messages().find(|(own, _)| own == number).map(|(_, text)| text.to_owned());
                returned.extend(text.map(|text| UserMessage { text, ..UserMessage::default() }));
            }
            EventKind::TurnEnded { end: TurnEnd::Answered, .. } => {
                self.busy_since = None;
                self.queue.pop_front().into_iter().for_each(|next| self.send(next));
            }
            // What was queued was meant to follow an answer.
            EventKind::TurnEnded { .. } => {
                self.busy_since = None;
                returned.extend(self.unkept.take().filter(|message| !message.text.starts_with('/')));
                returned.extend(self.queue.drain(..));
            }
            _ => {}
        }
        self.transcript.add(event);
        returned
    }
}
