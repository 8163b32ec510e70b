//! Where a conversation's records are saved. A subagent's go into the same file, as they are made.

use std::fs::File;
use std::io;
use std::sync::Arc;

use helve_workspace::private;
use helve_workspace::stored::{self, StoredError};
use parking_lot::Mutex;

use super::{FORMAT, History, HistoryError, Record};

/// Cheap to clone. By default it saves nothing.
#[derive(Clone, Default)]
pub(crate) struct Writer {
    file: Option<Arc<Mutex<ConversationFile>>>,
    /// The id and name of each subagent that leads to this one.
    path: Vec<(String, String)>,
}

impl Writer {
    /// With no `file`, it is created for the first record. `kept` is how many conversations to keep.
    pub(super) fn new(history: History, id: String, file: Option<File>, kept: Option<usize>) -> Self {
        let file = ConversationFile { history, id, file, kept, unsaved: String::new() };
        Self { file: Some(Arc::new(Mutex::new(file))), path: Vec::new() }
    }

    pub(super) fn below(&self, id: &str, name: &str) -> Self {
        let mut below = self.clone();
        below.path.push((id.to_owned(), name.to_owned()));
        below
    }

    pub(crate) fn history(&self) -> Option<History> {
        Some(self.file.as_ref()?.lock().history.clone())
    }

    pub(super) fn save(&self, record: &Record) -> Result<(), HistoryError> {
        let Some(file) = &self.file else { return Ok(()) };
        if self.path.is_empty() {
            return file.lock().save(record);
        } else if matches!(record, Record::Opening { .. }) {
            return Ok(());
        }
        let nest = |record, (id, name): &(String, String)| Record::SubagentProgress {
            id: id.clone(),
            name: name.clone(),
            record: Box::new(record),
        };
        file.lock().save(&self.path.iter().rfold(record.clone(), nest))
    }
}

/// Holds the conversation's lock from its first record on.
struct ConversationFile {
    history: History,
    id: String,
    file: Option<File>,
    /// How many conversations to keep, once this one's first turn has ended.
    kept: Option<usize>,
    /// Lines that could not be saved. They go in with the next, so that the file has no gap.
    unsaved: String,
}

impl ConversationFile {
    fn save(&mut self, record: &Record) -> Result<(), HistoryError> {
        self.unsaved.push_str(&stored::line_of(record));
        let path = self.history.path(&self.id);
        let failed = |error: io::Error| StoredError::io(&path)(error);
        let file = if let Some(file) = &self.file {
            file
        } else {
            private::create_file(&path, stored::line_of(&FORMAT).as_bytes()).map_err(failed)?;
            self.file.insert(self.history.lock(&self.id)?)
        };
        stored::append(file, &self.unsaved).map_err(failed)?;
        self.unsaved = String::new();
        let is_end = matches!(record, Record::TurnEnded { .. } | Record::Compacted { .. } | Record::Rewound { .. });
        if is_end || matches!(record, Record::User { .. } | Record::Unsent { .. }) {
            self.history.make_newest(&self.id).map_err(failed)?;
        }
        // A kill loses nothing that has been written. A power cut could, but at most one turn.
        if is_end {
            file.sync_data().map_err(failed)?;
            // Not sooner, since listing the others would delay the first request.
            self.kept.take().into_iter().for_each(|count| self.history.keep_newest(count));
        }
        Ok(())
    }
}
