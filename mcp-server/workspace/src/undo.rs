//! The bytes that files held before each write, kept outside the workspace.
//!
//! `blobs/DIGEST` holds contents. `turns/ID.jsonl` holds a header and then one entry for each write of a turn, which is
//! appended before the write is made.

mod restore;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::restore::{Restoration, RestorePlan};
use crate::{Digest, FileChange, MIB, private};

const FORMAT: &str = "helve-undo";
const VERSION: u32 = 1;
const MAX_TURNS: usize = 500;
const MAX_BYTES: u64 = 256 * MIB;
/// Pruning reads every journal, so it waits until about this much more has been kept.
const PRUNE_EVERY_BYTES: u64 = 16 * MIB;
/// What a write counts as, at the least, towards the next pruning.
const WRITE_WEIGHT: u64 = PRUNE_EVERY_BYTES / 64;

#[derive(Debug, thiserror::Error)]
pub enum UndoError {
    #[error("Cannot use the undo data in {folder}: {source}. Check that folder's permissions and the free disk space.")]
    Io { folder: String, source: io::Error },
    #[error("{file} is in {FORMAT} format {version}, which is newer than this Helve reads. Upgrade Helve.")]
    Newer { file: String, version: u32 },
}

/// Names the writes that are undone together. Later ones sort later.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TurnId(String);

impl TurnId {
    pub fn fresh() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
        Self(format!("{time:017}-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)))
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    path: PathBuf,
    /// `None` for no file.
    before: Option<Digest>,
    after: Option<Digest>,
    /// The permissions that the file had before.
    mode: Option<u32>,
    /// How many of the folders above it the write had to create.
    new_folders: usize,
}

/// One workspace's undo data. Cheap to clone.
#[derive(Clone, Debug)]
pub struct UndoStore {
    folder: PathBuf,
    unpruned_bytes: Arc<AtomicU64>,
}

impl UndoStore {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, unpruned_bytes: Arc::new(PRUNE_EVERY_BYTES.into()) }
    }

    /// Makes `change` undoable, and then commits it. A write that fails leaves nothing to undo.
    pub fn commit<E: From<UndoError> + From<crate::FileError>>(
        &self,
        turn: &TurnId,
        change: &FileChange,
    ) -> Result<(), E> {
        // Also keeps the journals in the order of the writes, and pruning away from a blob that is about to be named.
        let _lock = self.lock()?;
        change.check()?;
        let (journal, length) = self.keep(turn, change).map_err(|error| self.error(error))?;
        let committed = change.commit();
        if committed.is_err() {
            let _ = if length == 0 { fs::remove_file(self.journal(turn)) } else { journal.set_len(length) };
        }
        let weight = WRITE_WEIGHT.max(change.before.as_ref().map_or(0, Vec::len) as u64);
        if self.unpruned_bytes.fetch_add(weight, Ordering::Relaxed) >= PRUNE_EVERY_BYTES {
            self.unpruned_bytes.store(0, Ordering::Relaxed);
            // If this fails, the next one makes up for it.
            let _ = self.prune(MAX_TURNS, MAX_BYTES);
        }
        Ok(committed?)
    }

    /// Returns the journal, and its length before the entry.
    fn keep(&self, turn: &TurnId, change: &FileChange) -> io::Result<(File, u64)> {
        let path = change.path.absolute();
        let entry = Entry {
            before: change.before.as_ref().map(Digest::of),
            after: change.after.as_ref().map(Digest::of),
            mode: change.path.mode(),
            new_folders: path.ancestors().skip(1).take_while(|folder| !folder.exists()).count(),
            path,
        };
        if let (Some(digest), Some(bytes)) = (entry.before, &change.before) {
            private::create_file(&self.blob(digest), bytes)?;
        }
        let mut journal = private::options().create(true).read(true).write(true).open(self.journal(turn))?;
        let length = journal.metadata()?.len();
        // A full disk may have torn the last line, which must not take this one with it.
        let mut last = [b'\n'];
        if length > 0 {
            journal.seek(SeekFrom::End(-1)).and_then(|_| journal.read_exact(&mut last))?;
        }
        let mending = if last == [b'\n'] { "" } else { "\n" };
        let header =
            (length == 0).then(|| serde_json::to_string(&Header { format: FORMAT.to_owned(), version: VERSION }));
        let lines = header.into_iter().chain([serde_json::to_string(&entry)]).collect::<Result<Vec<_>, _>>()?;
        journal.write_all(format!("{mending}{}\n", lines.join("\n")).as_bytes())?;
        journal.sync_data()?;
        Ok((journal, length))
    }

    /// The latest turn that changed files and has not been undone.
    pub fn last_turn(&self) -> Result<Option<TurnId>, UndoError> {
        for turn in self.turns().map_err(|error| self.error(error))?.into_iter().rev() {
            if !self.entries(&turn)?.is_empty() {
                return Ok(Some(turn));
            }
        }
        Ok(None)
    }

    pub fn has(&self, turn: &TurnId) -> bool {
        self.journal(turn).exists()
    }

    /// Marks these turns as undone.
    pub fn forget(&self, turns: &[TurnId]) -> Result<(), UndoError> {
        turns
            .iter()
            .filter(|turn| self.has(turn))
            .try_for_each(|turn| fs::remove_file(self.journal(turn)))
            .map_err(|error| self.error(error))
    }

    /// Oldest first.
    fn turns(&self) -> io::Result<Vec<TurnId>> {
        let names = names_in(&self.folder.join("turns"))?;
        let mut turns: Vec<TurnId> =
            names.iter().filter_map(|name| Some(TurnId(name.strip_suffix(".jsonl")?.to_owned()))).collect();
        turns.sort();
        Ok(turns)
    }

    fn entries(&self, turn: &TurnId) -> Result<Vec<Entry>, UndoError> {
        let file = self.journal(turn);
        let bytes = match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(|error| self.error(error))?,
        };
        let mut lines = bytes.split(|&byte| byte == b'\n');
        match lines.next().and_then(|line| serde_json::from_slice(line).ok()) {
            Some(Header { version, .. }) if version > VERSION => {
                Err(UndoError::Newer { file: file.display().to_string(), version })
            }
            // A torn line stands for a write that was never begun.
            _ => Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()),
        }
    }

    /// Keeps the newest turns that fit, always at least one, and the blobs that they name.
    fn prune(&self, max_turns: usize, max_bytes: u64) -> io::Result<()> {
        let (mut named, mut bytes) = (HashSet::new(), 0);
        for (age, turn) in self.turns()?.iter().rev().enumerate() {
            let mut blobs: HashSet<String> = self
                .entries(turn)
                .map_err(io::Error::other)?
                .iter()
                .filter_map(|entry| Some(entry.before?.to_string()))
                .collect();
            blobs.retain(|name| !named.contains(name));
            bytes += blobs
                .iter()
                .filter_map(|name| fs::metadata(self.folder.join("blobs").join(name)).ok())
                .map(|blob| blob.len())
                .sum::<u64>();
            if age == 0 || (age < max_turns && bytes <= max_bytes) {
                named.extend(blobs);
            } else {
                fs::remove_file(self.journal(turn))?;
            }
        }
        let blobs = self.folder.join("blobs");
        names_in(&blobs)?
            .iter()
            .filter(|name| !named.contains(*name))
            .try_for_each(|name| fs::remove_file(blobs.join(name)))
    }

    fn lock(&self) -> Result<File, UndoError> {
        let acquire = || {
            private::create_folder(&self.folder.join("turns"))?;
            let file = private::options().create(true).append(true).open(self.folder.join("lock"))?;
            file.lock().map(|()| file)
        };
        acquire().map_err(|error| self.error(error))
    }

    fn journal(&self, turn: &TurnId) -> PathBuf {
        self.folder.join("turns").join(format!("{}.jsonl", turn.0.replace(['/', '\\'], "")))
    }

    fn blob(&self, digest: Digest) -> PathBuf {
        self.folder.join("blobs").join(digest.to_string())
    }

    fn error(&self, source: io::Error) -> UndoError {
        UndoError::Io { folder: self.folder.display().to_string(), source }
    }
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Workspace;

    #[test]
    fn pruning_drops_the_oldest_turns_and_their_blobs() {
        let (project, data) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let path = Workspace::open(&[project.path()]).unwrap().resolve("a").unwrap();
        let store = UndoStore::at(data.path().to_owned());
        let turns = [(); 6].map(|()| TurnId::fresh());
        for (byte, turn) in (0..).zip(&turns) {
            let change = FileChange::new(path.clone(), path.read_if_present(MIB).unwrap(), Some(vec![byte; 10]));
            store.commit::<Box<dyn std::error::Error>>(turn, &change).unwrap();
        }
        for (max_turns, max_bytes, kept) in [(4, 1000, 4), (4, 25, 2), (4, 0, 1)] {
            store.prune(max_turns, max_bytes).unwrap();
            assert_eq!(store.turns().unwrap(), turns[6 - kept..]);
            assert_eq!(names_in(&data.path().join("blobs")).unwrap().len(), kept);
        }
    }
}
