//! One open conversation: its records, and the place where they are saved.

use super::{History, HistoryError, Record, Writer, record};
use crate::{BUILD, Request, UserMessage};

pub struct Journal {
    pub(crate) id: String,
    /// Without partial text, and without what was rewound.
    pub(crate) records: Vec<Record>,
    /// What could not be read of it, for the user.
    pub(crate) damage: Option<String>,
    pub(crate) writer: Writer,
}

impl Journal {
    /// `kept` is how many conversations the workspace keeps, if not all.
    pub fn create(history: History, kept: Option<usize>) -> Self {
        let journal = Self::in_memory();
        Self { writer: Writer::new(history, journal.id.clone(), None, kept), ..journal }
    }

    /// For the subagent `name` of the conversation that `caller` saves.
    pub(crate) fn below(caller: &Writer, name: &str) -> Self {
        let journal = Self::in_memory();
        Self { writer: caller.below(&journal.id, name), ..journal }
    }

    /// One that is never saved.
    pub fn in_memory() -> Self {
        let id = format!("{:012x}", uuid::Uuid::new_v4().as_u128() >> 80);
        Self { id, records: Vec::new(), damage: None, writer: Writer::default() }
    }

    pub fn reopen(history: History, id: &str) -> Result<Self, HistoryError> {
        let id = history.find(id)?;
        let file = history.lock(&id)?;
        let (saved, repairs) = history.load(&id)?;
        let writer = Writer::new(history, id.clone(), Some(file), None);
        let mut journal = Self { id, records: saved.records, damage: saved.damage, writer };
        repairs.into_iter().try_for_each(|repair| journal.append(repair))?;
        Ok(journal)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The primary agent that it had last.
    pub fn agent(&self) -> &str {
        let latest = self.records.iter().rev().find_map(|record| match record {
            Record::Agent { name } => Some(name.as_str()),
            _ => None,
        });
        latest.unwrap_or(BUILD)
    }

    /// The user's last message, if it reached no model.
    pub fn unsent(&self) -> Option<Request> {
        let last = self.records.iter().rfind(|record| matches!(record, Record::User { .. } | Record::Unsent { .. }))?;
        let Record::Unsent { text, picked, .. } = last.clone() else { return None };
        Some(Request::parse(UserMessage { text, picked, ..UserMessage::default() }))
    }

    /// The record counts in memory even if it cannot be saved.
    pub(crate) fn append(&mut self, record: Record) -> Result<(), HistoryError> {
        let saved = self.writer.save(&record);
        record::add(&mut self.records, record);
        saved
    }
}
