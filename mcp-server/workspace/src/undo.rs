//! The bytes that files held before each write, kept outside the workspace.
//!
//! `blobs/DIGEST` holds contents. `turns/ID.jsonl` holds a header and then one entry for each write of a turn, which is
//! appended before the write is made. A command's changes are appended once it has ended.

mod access;
mod conclusion;
mod observed;
mod pruning;
mod restore;
mod target;

use std::fs::{self, File};
use std::io;
use std::ops::Not;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::access::FolderRestoration;
pub use self::conclusion::Extent;
pub use self::observed::{FolderChange, Observed, Version};
pub use self::restore::{Restoration, RestorePlan, Risk};
pub use self::target::MAX_UNDONE_BYTES;
use crate::stored::{self, DamagedLine, Format, StoredError};
use crate::{Attributes, Digest, FileChange, Sequence, lock_within, private};

const FORMAT: Format = Format { name: "helve-undo", version: 1 };
/// A write can be stopped while it waits.
const WRITE_PATIENCE: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(5);

/// Names the writes that are undone together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TurnId(String);

impl TurnId {
    pub fn fresh() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let time = Sequence::number_at(SystemTime::now());
        Self(format!("{time:017}-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    fn time(&self) -> u64 {
        self.0.split('-').next().and_then(|time| time.parse().ok()).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "each is a field of the stored format")]
struct Entry {
    #[serde(with = "stored::any_path")]
    path: PathBuf,
    /// `None` for no file.
    before: Option<Digest>,
    after: Option<Digest>,
    /// Those that the file had before.
    #[serde(flatten)]
    attributes: Attributes,
    /// How many of the folders above it the write had to create.
    new_folders: usize,
    /// Its place among all of the workspace's writes. One that has none is given its turn's time.
    order: Option<u64>,
    /// The undo of an earlier write to this file has taken this one back too.
    #[serde(default, skip_serializing_if = "Not::not")]
    is_superseded: bool,
    // Only a command's entries have the rest.
    #[serde(default, skip_serializing_if = "Not::not")]
    was_link: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    is_link: bool,
    /// The permission bits afterwards, if they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    new_mode: Option<u32>,
    #[serde(default, skip_serializing_if = "Not::not")]
    is_doubtful: bool,
    /// The entry is about a folder, and has nothing else but its path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    folder: Option<FolderChange>,
    /// The entry is no change, but says what could not be recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gap: Option<String>,
}

/// What can be read of one turn's writes.
struct Journal {
    turn: TurnId,
    entries: Vec<Entry>,
    damage: Vec<DamagedLine>,
}

impl Journal {
    fn standing(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_superseded)
    }

    fn order(&self) -> u64 {
        self.standing().filter_map(|entry| entry.order).max().unwrap_or_else(|| self.turn.time())
    }
}

/// One workspace's undo data. Cheap to clone.
#[derive(Clone, Debug)]
pub struct UndoStore {
    folder: PathBuf,
    unpruned_bytes: Arc<AtomicU64>,
}

impl UndoStore {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, unpruned_bytes: Arc::new(pruning::EVERY_BYTES.into()) }
    }

    /// Makes `change` undoable, and then commits it. A write that fails leaves nothing to undo.
    pub fn commit<E: From<StoredError> + From<crate::FileError>>(
        &self,
        turn: &TurnId,
        change: &FileChange,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<(), E> {
        // Also keeps the journals in the order of the writes, and pruning away from a blob that is about to be named.
        let _lock = self.lock(WRITE_PATIENCE, is_stopped)?;
        change.check()?;
        let length = self.keep(turn, change).map_err(|error| self.error(error))?;
        let committed = change.commit();
        if committed.is_err() {
            let file = self.file_of(turn);
            let _ = match length {
                0 => fs::remove_file(file),
                _ => File::options().write(true).open(file).and_then(|journal| journal.set_len(length)),
            };
        }
        self.prune_if_due(change.before.as_ref().map_or(0, Vec::len) as u64);
        Ok(committed?)
    }

    /// Returns the journal's length before the entry.
    fn keep(&self, turn: &TurnId, change: &FileChange) -> io::Result<u64> {
        let path = change.path.absolute();
        let entry = Entry {
            before: change.before.as_ref().map(Digest::of),
            after: change.after.as_ref().map(Digest::of),
            attributes: change.path.attributes().unwrap_or_default(),
            new_folders: path.ancestors().skip(1).take_while(|folder| !folder.exists()).count(),
            path,
            ..Entry::default()
        };
        if let (Some(digest), Some(bytes)) = (entry.before, &change.before) {
            private::ensure_file(&self.blob(digest), bytes)?;
        }
        self.append(turn, vec![entry])
    }

    /// Returns the journal's length before the entries.
    fn append(&self, turn: &TurnId, entries: Vec<Entry>) -> io::Result<u64> {
        let highest = || self.journals().ok().and_then(|journals| journals.last().map(Journal::order)).unwrap_or(0);
        let order = Some(Sequence(self.folder.join("last-write")).next(highest)?);
        let lines: String = entries.into_iter().map(|entry| stored::line_of(&Entry { order, ..entry })).collect();
        if !self.has(turn) {
            return private::create_file(&self.file_of(turn), (stored::line_of(&FORMAT) + &lines).as_bytes())
                .map(|()| 0);
        }
        let journal = File::options().read(true).append(true).open(self.file_of(turn))?;
        let length = stored::append(&journal, &lines)?;
        journal.sync_data().map(|()| length)
    }

    /// The turn that has made the latest write, of those that have not been undone.
    pub fn last_turn(&self) -> Result<Option<TurnId>, StoredError> {
        let journals = self.journals()?.into_iter();
        let mut with_writes =
            journals.filter(|journal| journal.standing().next().is_some() || !journal.damage.is_empty());
        Ok(with_writes.next_back().map(|journal| journal.turn))
    }

    pub fn has(&self, turn: &TurnId) -> bool {
        self.file_of(turn).exists()
    }

    /// Oldest first.
    fn journals(&self) -> Result<Vec<Journal>, StoredError> {
        let names = names_in(&self.folder.join("turns")).map_err(|error| self.error(error))?;
        let turns = names.iter().filter_map(|name| Some(TurnId(name.strip_suffix(".jsonl")?.to_owned())));
        let mut journals = turns.map(|turn| self.journal(&turn)).collect::<Result<Vec<_>, _>>()?;
        journals.sort_by_cached_key(|journal| (journal.order(), journal.turn.clone()));
        Ok(journals)
    }

    fn journal(&self, turn: &TurnId) -> Result<Journal, StoredError> {
        let mut journal = Journal { turn: turn.clone(), entries: Vec::new(), damage: Vec::new() };
        match FORMAT.read_lines(&self.file_of(turn)) {
            Ok(lines) => lines.for_each(|line: Result<Entry, _>| match line {
                Ok(entry) => journal.entries.push(Entry { order: entry.order.or(Some(turn.time())), ..entry }),
                Err(damaged) => journal.damage.push(damaged),
            }),
            Err(StoredError::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => {}
            Err(StoredError::NoHeader { .. }) => journal.damage.push(DamagedLine { number: 1, is_cut_short: false }),
            Err(error) => return Err(error),
        }
        Ok(journal)
    }

    fn lock(&self, patience: Duration, is_stopped: &dyn Fn() -> bool) -> Result<File, StoredError> {
        let acquire = || {
            private::create_folder(&self.folder.join("turns"))?;
            let file = private::options().create(true).append(true).open(self.folder.join("lock"))?;
            lock_within(&file, patience, is_stopped).map(|()| file)
        };
        acquire().map_err(|error| self.error(error))
    }

    fn file_of(&self, turn: &TurnId) -> PathBuf {
        self.folder.join("turns").join(format!("{}.jsonl", turn.0.replace(['/', '\\'], "")))
    }

    fn blob(&self, digest: Digest) -> PathBuf {
        self.folder.join("blobs").join(digest.to_string())
    }

    fn read_blob(&self, digest: Digest) -> Option<Vec<u8>> {
        fs::read(self.blob(digest)).ok().filter(|bytes| Digest::of(bytes) == digest)
    }

    fn error(&self, source: io::Error) -> StoredError {
        StoredError::io(&self.folder)(source)
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect(),
    }
}
