//! Takes back what commands did to folders, and to the owner's right to read a file. Both come before any content can.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::target::unfollowed;
use super::{Entry, FolderChange, TurnId, UndoStore};
use crate::change::create_folder;
use crate::stored::StoredError;
use crate::{ConfinedPath, EntryKind, FileError, Workspace, platform};

const OWNER_ALL: u32 = 0o700;
const OWNER_READ: u32 = 0o400;

/// A folder that stays open to its owner until its files are back.
#[derive(Debug)]
pub struct FolderRestoration {
    pub path: ConfinedPath,
    /// `None` if it is new.
    mode: Option<u32>,
}

impl FolderRestoration {
    /// Returns whether it was new, and has gone. One that holds anything stays.
    pub fn remove_if_new(&self) -> bool {
        self.mode.is_none() && self.path.in_parent(|parent| parent.remove_dir(self.path.name())).is_ok()
    }

    /// Returns whether it was there before, and is as it was.
    pub fn finish(&self) -> Result<bool, FileError> {
        let Some(mode) = self.mode else { return Ok(false) };
        make_folder(&self.path, mode).map(|()| true)
    }
}

impl UndoStore {
    /// Gives the owner back what access the commands of `turns` have taken away, and nothing that someone else has.
    /// Returns the folders that are left to finish, innermost first, and the files that are readable again.
    pub fn reopen(
        &self,
        workspace: &Workspace,
        turns: &[TurnId],
    ) -> Result<(Vec<FolderRestoration>, Vec<ConfinedPath>), StoredError> {
        let mut by_path: BTreeMap<PathBuf, Vec<Entry>> = BTreeMap::new();
        for turn in turns {
            for entry in self.journal(turn)?.entries {
                if entry.folder.is_some() || entry.new_mode.is_some() {
                    by_path.entry(entry.path.clone()).or_default().push(entry);
                }
            }
        }
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for (absolute, entries) in &by_path {
            let Ok(path) = unfollowed(workspace, absolute) else { continue };
            let changes: Vec<FolderChange> = entries.iter().filter_map(|entry| entry.folder).collect();
            if let Some((first, last)) = changes.first().zip(changes.last()) {
                folders.extend(reopen_folder(&path, FolderChange { before: first.before, after: last.after }));
            }
            files.extend(reopen_file(&path, entries).map(|()| path));
        }
        folders.reverse();
        Ok((folders, files))
    }
}

fn reopen_folder(path: &ConfinedPath, FolderChange { before, after }: FolderChange) -> Option<FolderRestoration> {
    let is_folder = matches!(path.kind(), Ok(EntryKind::Folder));
    let is_as_left = is_folder == after.is_some() && (!is_folder || bits_of(path).is_none_or(|now| Some(now) == after));
    if !is_as_left || before == after {
        return None;
    }
    // A file may stand in its place until that is undone. If it still fails then, `finish` says so.
    let _ = make_folder(path, before.or(after)? | OWNER_ALL);
    Some(FolderRestoration { path: path.clone(), mode: before })
}

fn reopen_file(path: &ConfinedPath, entries: &[Entry]) -> Option<()> {
    let left = entries.iter().rev().find_map(|entry| entry.new_mode).filter(|mode| mode & OWNER_READ == 0)?;
    if !matches!(path.kind(), Ok(EntryKind::File)) || bits_of(path) != Some(left) {
        return None;
    }
    let mode = entries[0].attributes.mode.unwrap_or(left | 0o600);
    path.in_parent(|parent| platform::set_mode_in(parent, path.name(), mode)).ok()
}

/// Unlike [`ConfinedPath::mode`], it needs no right to read.
fn bits_of(path: &ConfinedPath) -> Option<u32> {
    platform::mode(&path.absolute().symlink_metadata().ok()?)
}

fn make_folder(path: &ConfinedPath, mode: u32) -> Result<(), FileError> {
    let failed = |error| path.error("restore", error);
    path.descend(create_folder, |parent| create_folder(parent, path.name())).map_err(failed)?;
    if path.kind()? != EntryKind::Folder {
        return Err(FileError::NotFolder(path.to_string()));
    }
    path.in_parent(|parent| platform::set_mode_in(parent, path.name(), mode)).map_err(failed)
}
