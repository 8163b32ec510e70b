//! Changes that Helve did not make, but saw a command make.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Entry, PATIENCE, TurnId, UndoStore};
use crate::stored::StoredError;
use crate::{Attributes, Digest};

/// What a path held. A link's content is its target.
#[derive(Clone, Copy, Debug)]
pub struct Version<T> {
    pub content: T,
    pub is_link: bool,
    pub mode: Option<u32>,
}

/// A folder's permission bits. `None` is no folder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FolderChange {
    pub before: Option<u32>,
    pub after: Option<u32>,
}

#[derive(Debug)]
pub enum Observed {
    /// `None` is no file.
    Change {
        path: PathBuf,
        before: Option<Version<Vec<u8>>>,
        after: Option<Version<Digest>>,
        new_folders: usize,
        /// It may not be the command's alone.
        is_doubtful: bool,
    },
    Folder(PathBuf, FolderChange),
    /// A sentence on what cannot be undone, which an undo repeats.
    Gap(String),
}

impl UndoStore {
    /// Makes changes undoable that have already happened.
    pub fn record(&self, turn: &TurnId, observed: impl Iterator<Item = Observed>) -> Result<(), StoredError> {
        // The changes are made, so a record without the lock is better than none.
        let lock = self.lock(PATIENCE, &|| false);
        let mut bytes = 0;
        let entries: io::Result<Vec<Entry>> = observed.map(|observed| self.entry_of(observed, &mut bytes)).collect();
        match entries.map_err(|error| self.error(error))? {
            entries if entries.is_empty() => return Ok(()),
            entries => self.append(turn, entries).map_err(|error| self.error(error))?,
        };
        if lock.is_ok() {
            self.prune_if_due(bytes);
        }
        Ok(())
    }

    /// What `turn` has left in each file that it changed, as far as that is recorded.
    pub fn results_of(&self, turn: &TurnId) -> Result<HashMap<PathBuf, Option<Digest>>, StoredError> {
        let files = self.journal(turn)?.entries.into_iter().filter(|entry| entry.folder.is_none());
        Ok(files.map(|entry| (entry.path, entry.after)).collect())
    }

    fn entry_of(&self, observed: Observed, bytes: &mut u64) -> io::Result<Entry> {
        let (path, before, after, new_folders, is_doubtful) = match observed {
            Observed::Change { path, before, after, new_folders, is_doubtful } => {
                (path, before, after, new_folders, is_doubtful)
            }
            Observed::Folder(path, change) => return Ok(Entry { path, folder: Some(change), ..Entry::default() }),
            Observed::Gap(gap) => return Ok(Entry { gap: Some(gap), ..Entry::default() }),
        };
        let mut entry = Entry { path, new_folders, is_doubtful, ..Entry::default() };
        if let Some(Version { content, is_link, mode }) = before {
            let digest = Digest::of(&content);
            // Not synced, as a formatter may have changed thousands. A damaged blob is noticed when it is read.
            if self.read_blob(digest).is_none() {
                crate::private::create_folder(&self.folder.join("blobs"))?;
                fs::write(self.blob(digest), &content)?;
            }
            *bytes += content.len() as u64;
            entry.before = Some(digest);
            entry.was_link = is_link;
            entry.attributes = Attributes::with_mode(mode.filter(|_| !is_link));
        }
        if let Some(Version { content, is_link, mode }) = after {
            entry.after = Some(content);
            entry.is_link = is_link;
            entry.new_mode = mode.filter(|_| !is_link && mode != entry.attributes.mode);
        }
        Ok(entry)
    }
}
