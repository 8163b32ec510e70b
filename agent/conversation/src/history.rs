//! Conversations on disk: one append-only JSONL file each, with a version header.

mod journal;
mod record;
mod recovery;
mod writer;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use helve_workspace::stored::{self, Format, StoredError};
use helve_workspace::{Sequence, private};
use jiff::Timestamp;
use serde::Serialize;

pub use self::journal::Journal;
pub use self::record::Record;
pub(crate) use self::record::today;
pub(crate) use self::writer::Writer;

const FORMAT: Format = Format { name: "helve-conversation", version: 1 };

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("This workspace has no conversation \"{0}\". `helve history list` shows the ones that it has.")]
    Unknown(String),
    #[error("Several conversations start with \"{0}\". Give more of the id.")]
    Ambiguous(String),
    #[error("The conversation {0} is open in another Helve. Close it there, or start a new one.")]
    InUse(String),
    #[error(transparent)]
    Stored(#[from] StoredError),
}

/// A conversation, without what was rewound.
pub struct Saved {
    pub records: Vec<Record>,
    /// What could not be read of it, for the user.
    pub damage: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub id: String,
    pub first_message: String,
    pub changed: Timestamp,
    /// Why it cannot be opened, if it cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// One workspace's conversations.
#[derive(Clone, Debug)]
pub struct History {
    folder: PathBuf,
    /// For each conversation, a file with the number of its latest change.
    order_folder: PathBuf,
}

impl History {
    /// `data` is the workspace's data folder.
    pub fn at(data: &Path) -> Self {
        Self { folder: data.join("conversations"), order_folder: data.join("conversation-order") }
    }

    /// Newest first.
    pub fn list(&self) -> Result<Vec<Summary>, HistoryError> {
        let summarise = |Listed { id, changed, .. }| {
            let first =
                FORMAT.read_lines(&self.path(&id)).map(|lines| lines.flatten().find_map(Record::into_typed_text));
            let problem = first.as_ref().err().map(ToString::to_string);
            let changed = changed.try_into().unwrap_or_default();
            Summary { id, first_message: first.ok().flatten().unwrap_or_default(), changed, problem }
        };
        Ok(self.newest_first()?.into_iter().map(summarise).collect())
    }

    /// A turn that a killed process left open is shown as stopped.
    pub fn read(&self, id: &str) -> Result<Saved, HistoryError> {
        let (mut saved, repairs) = self.load(&self.find(id)?)?;
        saved.records.extend(repairs);
        Ok(saved)
    }

    /// Also returns the records that would close whatever a killed process left open.
    fn load(&self, id: &str) -> Result<(Saved, Vec<Record>), StoredError> {
        let path = self.path(id);
        let mut damaged = Vec::new();
        let readable = FORMAT.read_lines(&path)?.filter_map(|line| line.map_err(|line| damaged.push(line)).ok());
        let (records, repairs) = recovery::settle(readable);
        let damage = stored::describe_damage(&path, &damaged)
            .map(|place| format!("{place}. That part of the conversation is left out, so repeat what still matters."));
        Ok((Saved { records, damage }, repairs))
    }

    pub fn delete(&self, id: &str) -> Result<(), HistoryError> {
        let id = self.find(id)?;
        let path = self.path(&id);
        let _lock = self.lock(&id)?;
        if let Err(newer @ StoredError::Newer { .. }) = FORMAT.read_lines::<Record>(&path) {
            return Err(newer.into());
        }
        fs::remove_file(&path).map_err(StoredError::io(&path))?;
        let _ = fs::remove_file(self.order_folder.join(id));
        Ok(())
    }

    pub fn latest(&self) -> Result<Option<String>, HistoryError> {
        Ok(self.newest_first()?.into_iter().next().map(|listed| listed.id))
    }

    /// Conversations that are open, or in a newer format, are left.
    fn keep_newest(&self, count: usize) {
        for listed in self.newest_first().unwrap_or_default().iter().skip(count) {
            let _ = self.delete(&listed.id);
        }
    }

    fn make_newest(&self, id: &str) -> io::Result<()> {
        private::create_folder(&self.order_folder)?;
        let highest = || self.newest_first().unwrap_or_default().first().map_or(0, |listed| listed.order);
        let number = Sequence(self.order_folder.join(".last")).next(highest)?;
        let mut file = private::options().create(true).write(true).truncate(true).open(self.order_folder.join(id))?;
        file.write_all(number.to_string().as_bytes())
    }

    fn newest_first(&self) -> Result<Vec<Listed>, HistoryError> {
        let describe = |id: String| {
            let changed = self.path(&id).metadata().and_then(|file| file.modified()).ok()?;
            let order = fs::read_to_string(self.order_folder.join(&id)).ok().and_then(|text| text.parse().ok());
            Some(Listed { order: order.unwrap_or_else(|| Sequence::number_at(changed)), id, changed })
        };
        let mut found: Vec<_> = self.ids()?.into_iter().filter_map(describe).collect();
        found.sort_by(|a, b| b.cmp(a));
        Ok(found)
    }

    fn ids(&self) -> Result<Vec<String>, StoredError> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(StoredError::io(&self.folder))?,
        };
        Ok(entries
            .flatten()
            .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned()))
            .collect())
    }

    /// The start of an id is enough. Only names that are in the folder are used, so no id can lead out of it.
    fn find(&self, start: &str) -> Result<String, HistoryError> {
        let mut ids = self.ids()?;
        let is_whole = ids.iter().any(|id| id == start);
        ids.retain(|id| if is_whole { id == start } else { !start.is_empty() && id.starts_with(start) });
        match (ids.pop(), ids.is_empty()) {
            (Some(id), true) => Ok(id),
            (Some(_), false) => Err(HistoryError::Ambiguous(start.to_owned())),
            (None, _) => Err(HistoryError::Unknown(start.to_owned())),
        }
    }

    /// The file, open for appending. No other process gets it while it stays open.
    fn lock(&self, id: &str) -> Result<File, HistoryError> {
        let path = self.path(id);
        let file = File::options().read(true).append(true).open(&path).map_err(StoredError::io(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(fs::TryLockError::WouldBlock) => Err(HistoryError::InUse(id.to_owned())),
            Err(fs::TryLockError::Error(error)) => Err(StoredError::io(&path)(error).into()),
        }
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.jsonl"))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Listed {
    order: u64,
    id: String,
    changed: SystemTime,
}
