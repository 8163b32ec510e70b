//! One snapshot, and how it differs from another.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::contents::Pack;
use crate::listing::{Content, Entry, FileState, Listing, blob_id};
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
    /// In the order of their paths. Only what both snapshots watch counts.
    pub fn changes_since(&self, before: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (one, other) in [(self, before), (before, self)] {
            let differing = one.listing.iter().filter(|(path, folder)| other.listing.get(*path) != Some(folder));
            for path in differing.flat_map(|(path, folder)| folder.files().map(|(name, _)| path.join(name))) {
                let (Ok(old), Ok(new)) = (before.file(&path), self.file(&path)) else { continue };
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
        let with_folder = |child: &'_ Path| {
            let entry = self.listing.get(child.parent()?)?.get(child.file_name()?.to_str()?);
            Some((child == path, entry.copied()))
        };
        match path.ancestors().find_map(with_folder).ok_or(Unwatched)? {
            (true, Some(Entry::File(file))) => Ok(Some(file)),
            (_, Some(Entry::Ignored)) | (false, Some(Entry::Folder)) => Err(Unwatched),
            _ => Ok(None),
        }
    }
}
