//! One snapshot, and how it differs from another.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve_workspace::FolderChange;

use crate::contents::Pack;
use crate::listing::{Content, Entry, FileState, Listing, Stamp, blob_id, folder_mode};
use crate::repository::Repository;

/// Git is asked for this many files at once.
const BATCH: usize = 64;

pub struct Snapshot {
    pub(crate) listing: Listing,
    pub(crate) repositories: Vec<Repository>,
    pub(crate) pack: Arc<Pack>,
}

/// `None` is no file.
#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    /// How many of the folders above it are new.
    pub new_folders: usize,
}

/// The path is ignored, or in a folder that is not watched.
struct Unwatched;

impl Snapshot {
    /// In the order of their paths. Only what `before` watches counts, even if it is ignored by now.
    pub fn changes_since(&self, before: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (one, other) in [(self, before), (before, self)] {
            let differing = one.listing.iter().filter(|(path, folder)| other.listing.get(*path) != Some(folder));
            for path in differing.flat_map(|(path, folder)| folder.files().map(|(name, _)| path.join(name))) {
                let Ok(old) = before.file(&path) else { continue };
                // Behind a folder that has been locked, it may have changed in any way.
                let new = self.file(&path).or_else(|_| file_on_disk(&path)).unwrap_or(old.map(FileState::unreadable));
                if old.zip(new).is_none_or(|(old, new)| !old.is_same_as(&new)) {
                    let is_new = |folder: &&Path| !before.listing.contains_key(*folder);
                    let new_folders = path.ancestors().skip(1).take_while(is_new).count();
                    changes.push(Change { path, before: old, after: new, new_folders });
                }
            }
        }
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        changes.dedup_by(|one, other| one.path == other.path);
        changes
    }

    /// A new folder counts only if it holds nothing that is ignored, since an undo could not remove it otherwise.
    pub fn folder_changes_since(&self, before: &Self) -> BTreeMap<PathBuf, FolderChange> {
        let known = before.listing.iter().filter_map(|(path, old)| {
            let after = match self.listing.get(path) {
                Some(new) => Some(new.mode),
                None => on_disk(path).ok()?.filter(Metadata::is_dir).map(|found| folder_mode(&found)),
            };
            (after != Some(old.mode)).then(|| (path.clone(), FolderChange { before: Some(old.mode), after }))
        });
        let added = self.listing.iter().filter(|(path, new)| {
            !before.listing.contains_key(*path)
                && before.file(path).is_ok()
                && !matches!(before.entry(path), Some((true, Some(Entry::Folder))))
                && new.entries.iter().all(|(_, entry)| *entry != Entry::Ignored)
        });
        let added = added.map(|(path, new)| (path.clone(), FolderChange { before: None, after: Some(new.mode) }));
        known.chain(added).collect()
    }

    /// Each change with the bytes that this snapshot has of its `before`, if it has them. A link's are its target.
    pub fn with_bytes<'a>(&'a self, changes: &'a [Change]) -> impl Iterator<Item = (&'a Change, Option<Vec<u8>>)> {
        changes.chunks(BATCH).flat_map(move |batch| {
            let in_git = |change: &Change| match change.before?.content {
                Content::InGit(id) => Some(id),
                _ => None,
            };
            let ids: Vec<_> = batch.iter().filter_map(in_git).collect();
            let asked = self.repositories.iter().filter(|_| !ids.is_empty());
            let mut from_git: Vec<_> = asked.map(|repository| repository.read(&ids).into_iter()).collect();
            batch.iter().map(move |change| {
                let bytes = change.before.and_then(|file| {
                    let bytes = match file.content {
                        Content::Copied(_, offset) => self.pack.read(offset, file.stamp.size),
                        Content::InGit(_) => {
                            from_git.iter_mut().map(|read| read.next().flatten()).fold(None, Option::or)
                        }
                        _ => None,
                    };
                    bytes.filter(|bytes| Some(blob_id(bytes)) == file.content.id())
                });
                (change, bytes)
            })
        })
    }

    fn file(&self, path: &Path) -> Result<Option<FileState>, Unwatched> {
        match self.entry(path).ok_or(Unwatched)? {
            (true, Some(Entry::File(file))) => Ok(Some(file)),
            (_, Some(Entry::Ignored)) | (false, Some(Entry::Folder)) => Err(Unwatched),
            _ => Ok(None),
        }
    }

    /// What the nearest listed folder has on the way to `path`, and whether that is `path` itself.
    fn entry(&self, path: &Path) -> Option<(bool, Option<Entry>)> {
        path.ancestors().find_map(|child| {
            let entry = self.listing.get(child.parent()?)?.get(child.file_name()?.to_str()?);
            Some((child == path, entry.copied()))
        })
    }
}

fn on_disk(path: &Path) -> Result<Option<Metadata>, Unwatched> {
    match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some).map_err(|_| Unwatched),
    }
}

fn file_on_disk(path: &Path) -> Result<Option<FileState>, Unwatched> {
    let found = on_disk(path)?.filter(|found| found.is_file() || found.is_symlink());
    Ok(found.map(|found| FileState { stamp: Stamp::of(&found), content: Content::Unknown, is_fresh: false }))
}
