//! Conversations on disk: one append-only JSONL file each, with a version header.

mod journal;
mod record;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::journal::Journal;
pub use self::record::Record;

const FORMAT: &str = "helve-conversation";
const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("This workspace has no conversation \"{0}\". `helve history list` shows the ones that it has.")]
    Unknown(String),
    #[error("Several conversations start with \"{0}\". Give more of the id.")]
    Ambiguous(String),
    #[error("The conversation {0} is open in another Helve. Close it there, or start a new one.")]
    InUse(String),
    #[error(
        "{file} is in {FORMAT} format {version}, and this Helve reads only {VERSION}. Upgrade Helve. The \
         file is unchanged."
    )]
    Newer { file: String, version: u32 },
    #[error("{0} does not start with a conversation's header, so it cannot be opened. The file is unchanged.")]
    Foreign(String),
    #[error("Cannot use {path}: {source}. Check its permissions and the free disk space.")]
    Io { path: String, source: io::Error },
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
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
}

impl History {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Newest first.
    pub fn list(&self) -> Result<Vec<Summary>, HistoryError> {
        let summarise = |(changed, id): (Timestamp, String)| {
            let first = read_records(&self.path(&id)).map(|mut records| records.find_map(Record::into_typed_text));
            let problem = first.as_ref().err().map(ToString::to_string);
            Summary { id, first_message: first.ok().flatten().unwrap_or_default(), changed, problem }
        };
        Ok(self.newest_first()?.into_iter().map(summarise).collect())
    }

    /// A conversation as it stands: without what was rewound, and with what was cut short marked so.
    pub fn read(&self, id: &str) -> Result<Vec<Record>, HistoryError> {
        let (mut records, repairs) = record::settle(read_records(&self.path(&self.find(id)?))?);
        records.extend(repairs);
        Ok(records)
    }

    pub fn delete(&self, id: &str) -> Result<(), HistoryError> {
        let id = self.find(id)?;
        let (path, _lock) = (self.path(&id), self.lock(&id)?);
        if let Err(newer @ HistoryError::Newer { .. }) = read_records(&path) {
            return Err(newer);
        }
        fs::remove_file(&path).map_err(failed(&path))
    }

    pub fn latest(&self) -> Result<Option<String>, HistoryError> {
        Ok(self.newest_first()?.into_iter().next().map(|(_, id)| id))
    }

    /// Conversations that are open, or in a newer format, are left.
    fn keep_newest(&self, count: usize) {
        for (_, id) in self.newest_first().unwrap_or_default().iter().skip(count) {
            let _ = self.delete(id);
        }
    }

    fn newest_first(&self) -> Result<Vec<(Timestamp, String)>, HistoryError> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(failed(&self.folder))?,
        };
        let describe = |entry: fs::DirEntry| {
            let changed = Timestamp::try_from(entry.metadata().ok()?.modified().ok()?).ok()?;
            Some((changed, entry.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned()))
        };
        let mut found: Vec<_> = entries.flatten().filter_map(describe).collect();
        found.sort_by(|a, b| b.cmp(a));
        Ok(found)
    }

    /// The start of an id is enough. Only names that are in the folder are used, so no id can lead out of it.
    fn find(&self, start: &str) -> Result<String, HistoryError> {
        let mut ids: Vec<String> = self.newest_first()?.into_iter().map(|(_, id)| id).collect();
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
        let file = File::options().read(true).append(true).open(&path).map_err(failed(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(fs::TryLockError::WouldBlock) => Err(HistoryError::InUse(id.to_owned())),
            Err(fs::TryLockError::Error(error)) => Err(failed(&path)(error)),
        }
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.jsonl"))
    }
}

/// A line that a crash tore is passed over.
fn read_records(path: &Path) -> Result<impl Iterator<Item = Record> + use<>, HistoryError> {
    let mut lines = BufReader::new(File::open(path).map_err(failed(path))?).split(b'\n').map_while(Result::ok);
    let file = path.display().to_string();
    match lines.next().and_then(|line| serde_json::from_slice::<Header>(&line).ok()) {
        Some(Header { version, .. }) if version > VERSION => Err(HistoryError::Newer { file, version }),
        Some(Header { format, .. }) if format == FORMAT => {
            Ok(lines.filter_map(|line| serde_json::from_slice(&line).ok()))
        }
        _ => Err(HistoryError::Foreign(file)),
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> HistoryError {
    move |source| HistoryError::Io { path: path.display().to_string(), source }
}
