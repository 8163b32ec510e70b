//! What a conversation remembers. It changes only by records, so a reopened one is exactly as it was left.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use helve_gate::ReadableFolders;
use helve_providers::{ContextSize, Message, Role};
use helve_workspace::TurnId;

use crate::context::{Calibration, chars_in};
use crate::event::Events;
use crate::history::Writer;
use crate::seen::Seen;
use crate::{ContextUse, Journal, Record};

pub(crate) struct State {
    journal: Journal,
    events: Events,
    pub(crate) memory: Memory,
    /// The model has ended reasoning that it never opened, so what looks like a reply may yet prove to be reasoning.
    pub(crate) has_unopened_reasoning: bool,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// The next request. It only grows, so that the service's prompt cache holds.
    pub(crate) messages: Vec<Message>,
    pub(crate) chars: u64,
    /// How many of the messages are the system message and the examples.
    pub(crate) opening: usize,
    pub(crate) start_date: Option<String>,
    pub(crate) calibration: Calibration,
    pub(crate) seen: Seen,
    /// The skills whose instructions are among the messages.
    pub(crate) skills: BTreeMap<String, PathBuf>,
    /// The groups of tools whose descriptions are among the messages.
    pub(crate) groups: BTreeSet<String>,
    pub(crate) readable: ReadableFolders,
}

impl State {
    pub(crate) fn new(journal: Journal, events: Events) -> Self {
        Self { memory: Memory::of(&journal.records), journal, events, has_unopened_reasoning: false }
    }

    pub(crate) fn records(&self) -> &[Record] {
        &self.journal.records
    }

    /// What a subagent leaves in its caller's conversation. It never goes on, so its prompt is of no use.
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

    pub(crate) fn record(&mut self, record: Record) {
        self.memory.apply(&record);
        let is_rewind = matches!(record, Record::Rewound { .. });
        if let Err(error) = self.journal.append(record) {
            self.events.warn_once(format!("This conversation is not being saved. {error}"));
        }
        if is_rewind {
            self.memory = Memory::of(&self.journal.records);
        }
    }
}

impl Memory {
    fn of(records: &[Record]) -> Self {
        let mut memory = Self::default();
        for record in records {
            memory.apply(record);
        }
        memory
    }

    /// The next request's size, if `extra_chars` were added to it.
    pub(crate) fn context(&self, extra_chars: u64, window: ContextSize) -> ContextUse {
        self.calibration.measure(self.chars + extra_chars, window)
    }

    /// How long a result may be, if `extra_chars` come before it.
    pub(crate) fn room(&self, extra_chars: u64, window: ContextSize) -> usize {
        self.calibration.room(self.context(extra_chars, window))
    }

    fn apply(&mut self, record: &Record) {
        match record {
            Record::Opening { date, messages } => {
                (self.start_date, self.opening) = (Some(date.clone()), messages.len());
                self.messages.clone_from(messages);
                self.recount();
            }
            Record::System { content } => {
                self.messages.first_mut().into_iter().for_each(|system| system.content = content.clone().into());
                self.recount();
            }
            Record::User { content, images, .. } | Record::Result { content, images, .. } => {
                self.push(Message { images: images.clone(), ..Message::new(Role::User, content) });
            }
            // Some services refuse an empty message.
            Record::Reply { content, .. } => {
                self.push(Message::new(Role::Assistant, if content.is_empty() { "…" } else { content }));
            }
            Record::Note { content } => self.push(Message::new(Role::User, content)),
            Record::Seen { path, version } => self.seen.know(path.clone(), *version),
            Record::Skill { name, folder } => {
                self.readable.grant(folder);
                self.skills.insert(name.clone(), folder.clone());
            }
            Record::Group { name } => drop(self.groups.insert(name.clone())),
            Record::Usage(calibration) => self.calibration = *calibration,
            Record::Compacted { content } => {
                self.messages.truncate(self.opening);
                self.recount();
                self.push(Message::new(Role::User, content));
                (self.seen, self.skills, self.groups, self.calibration) = Default::default();
            }
            Record::Partial { .. }
            | Record::Retract
            | Record::Agent { .. }
            | Record::Subagent { .. }
            | Record::SubagentProgress { .. }
            | Record::Board(_)
            | Record::Changed(_)
            | Record::TurnEnded { .. }
            | Record::Undone { .. }
            | Record::Rewound { .. } => {}
        }
    }

    /// Many services insist that roles alternate, so two messages of one role in a row become one.
    fn push(&mut self, message: Message) {
        self.chars += chars_in(&message);
        match self.messages.last_mut() {
            Some(last) if last.role == message.role => {
                last.content.push_str("\n\n");
                last.content.push_str(&message.content);
                last.images.extend(message.images);
                self.chars += 2;
            }
            _ => self.messages.push(message),
        }
    }

    fn recount(&mut self) {
        self.chars = self.messages.iter().map(chars_in).sum();
    }
}
