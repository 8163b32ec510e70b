//! The writing end of one conversation.

use std::fs::File;
use std::io::Write;

use helve_workspace::{TurnId, private};

use super::{FORMAT, Header, History, HistoryError, Record, VERSION, failed, read_records, record};
use crate::{BUILD, prompt};

const USUALLY_KEPT: usize = 50;

/// Holds the conversation's lock from its first record on.
pub struct Journal {
    pub(crate) id: String,
    /// What stands, so without partial text and without what was rewound.
    pub(crate) records: Vec<Record>,
    /// With none, the conversation lives in memory only.
    history: Option<History>,
    /// How many conversations to keep, once this one's first turn has ended.
    kept: Option<usize>,
    file: Option<File>,
    /// The file may end in half a line.
    may_be_torn: bool,
}

impl Journal {
    pub fn create(history: History, kept: Option<usize>) -> Self {
        Self { history: Some(history), kept: kept.or(Some(USUALLY_KEPT)), ..Self::in_memory([]) }
    }

    /// One that is never saved. It goes on from `earlier`: messages of the user's, each with its answer.
    pub fn in_memory(earlier: impl IntoIterator<Item = (String, String)>) -> Self {
        let exchange = |(text, answer): (String, String)| {
            let (turn, content) = (TurnId::fresh(), text.clone());
            [
                Record::User { turn, text, content, images: Vec::new(), mentions: Vec::new() },
                Record::Reply {
                    content: answer.clone(),
                    text: answer,
                    reasoning: String::new(),
                    calls: 0,
                    stopped: false,
                },
            ]
        };
        let mut records: Vec<Record> = earlier.into_iter().flat_map(exchange).collect();
        if !records.is_empty() {
            // The next turn puts in the system message.
            let messages = prompt::opening(String::new(), prompt::examples());
            records.insert(0, Record::Opening { date: prompt::today(), messages });
        }
        let id = format!("{:012x}", uuid::Uuid::new_v4().as_u128() >> 80);
        Self { id, records, history: None, kept: None, file: None, may_be_torn: false }
    }

    pub fn reopen(history: History, id: &str) -> Result<Self, HistoryError> {
        let id = history.find(id)?;
        let file = history.lock(&id)?;
        let (records, repairs) = record::settle(read_records(&history.path(&id))?);
        let may_be_torn = !ends_with_line_break(&file);
        let mut journal = Self { id, records, history: Some(history), kept: None, file: Some(file), may_be_torn };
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

    /// The record counts in memory even if it cannot be saved.
    pub(crate) fn append(&mut self, record: Record) -> Result<(), HistoryError> {
        let saved = self.save(&record);
        record::add(&mut self.records, record);
        saved
    }

    fn save(&mut self, record: &Record) -> Result<(), HistoryError> {
        let Some(history) = &self.history else { return Ok(()) };
        let path = history.path(&self.id);
        let mut file = if let Some(file) = &self.file {
            file
        } else {
            // What could not be saved earlier goes in now, so that the file has no gap.
            let header = line_of(&Header { format: FORMAT.to_owned(), version: VERSION });
            let start: String = std::iter::once(header).chain(self.records.iter().map(line_of)).collect();
            private::create_file(&path, start.as_bytes()).map_err(failed(&path))?;
            self.file.insert(history.lock(&self.id)?)
        };
        let line = format!("{}{}", if self.may_be_torn { "\n" } else { "" }, line_of(record));
        self.may_be_torn = true;
        file.write_all(line.as_bytes()).map_err(failed(&path))?;
        self.may_be_torn = false;
        // A kill loses nothing that has been written. Only a power cut could, and one turn is the most that it takes.
        if matches!(record, Record::TurnEnded { .. } | Record::Compacted { .. } | Record::Rewound { .. }) {
            file.sync_data().map_err(failed(&path))?;
            // Not sooner, since listing the others would delay the first request.
            self.kept.take().into_iter().for_each(|count| history.keep_newest(count));
        }
        Ok(())
    }
}

fn line_of(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).map(|json| json + "\n").unwrap_or_default()
}

fn ends_with_line_break(mut file: &File) -> bool {
    use std::io::{Read, Seek, SeekFrom};
    let mut last = [0];
    file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last)).is_ok() && last == *b"\n"
}
