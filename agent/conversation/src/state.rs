//! An open conversation: its journal, and the model's memory that follows from it.

use std::sync::Arc;

use helve_workspace::TurnId;
use parking_lot::Mutex;

use crate::events::Events;
use crate::history::Writer;
use crate::memory::Memory;
use crate::{EventKind, GoalStatus, Journal, Record};

pub(crate) struct State {
    journal: Journal,
    events: Events,
    pub(crate) memory: Memory,
    /// This model closes reasoning that it never opened, so any text may still turn out to be reasoning.
    pub(crate) has_unopened_reasoning: bool,
    /// A running goal's latest status. It is recorded after each result, so that a kill does not lose it.
    pub(crate) unsaved_board: Arc<Mutex<Option<Arc<GoalStatus>>>>,
}

impl State {
    pub(crate) fn new(journal: Journal, events: Events) -> Self {
        let memory = Memory::of(&journal.records);
        Self { memory, journal, events, has_unopened_reasoning: false, unsaved_board: Arc::default() }
    }

    pub(crate) fn records(&self) -> &[Record] {
        &self.journal.records
    }

    /// What a subagent leaves in its caller's conversation. It is never resumed, so its prompt is left out.
    pub(crate) fn into_transcript(self, name: &str) -> Record {
        let Journal { id, mut records, .. } = self.journal;
        records.retain(|record| !matches!(record, Record::Opening { .. }));
        Record::Subagent { id, name: name.to_owned(), records }
    }

    pub(crate) fn writer(&self) -> Writer {
        self.journal.writer.clone()
    }

    pub(crate) fn damage(&self) -> Option<String> {
        self.journal.damage.clone()
    }

    pub(crate) fn agent(&self) -> &str {
        self.journal.agent()
    }

    /// The user's messages, with their turns. The first is number 1.
    pub(crate) fn messages(&self) -> impl Iterator<Item = (&TurnId, &str)> {
        self.records().iter().filter_map(|record| match record {
            Record::User { turn, text, .. } => Some((turn, text.as_str())),
            _ => None,
        })
    }

    /// Tells the model something in Helve's own words.
    pub(crate) fn note(&mut self, text: impl AsRef<str>) {
        self.record(Record::Note { content: text.as_ref().into() });
    }

    /// Passes on a decision of the user's. Like a message, it stays word for word when room is made.
    /// The chat shows `text` for it, unless that is empty.
    pub(crate) fn users_words(&mut self, text: &str, content: &str) {
        let (words, images, mentions) = Default::default();
        self.record(Record::Interjection { text: text.to_owned(), content: content.into(), words, images, mentions });
        if !text.is_empty() {
            self.events.emit(EventKind::Interjection { text: text.to_owned() });
        }
    }

    /// Records and shows `text` as if the model had answered with it.
    pub(crate) fn answer_without_model(&mut self, text: &str) {
        self.record(Record::reply(text, text, 0));
        self.events.emit(EventKind::Text { text: text.to_owned() });
        self.events.emit(EventKind::ReplyEnded { text: text.to_owned(), is_final: true });
    }

    pub(crate) fn record(&mut self, record: Record) {
        self.memory.apply(&record);
        let is_rewind = matches!(record, Record::Rewound { .. });
        let is_result = matches!(record, Record::Result { .. });
        if let Err(error) = self.journal.append(record) {
            self.events.warn_once(format!("This conversation is not being saved. {error}"));
        }
        if is_rewind {
            self.memory = Memory::of(&self.journal.records);
        }
        if is_result {
            self.save_board();
        }
    }

    pub(crate) fn save_board(&mut self) {
        let board = self.unsaved_board.lock().take();
        if let Some(board) = board {
            self.record(Record::Board(board));
        }
    }
}
