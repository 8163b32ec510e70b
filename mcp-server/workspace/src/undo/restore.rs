//! Works out what undoing some turns would write.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Entry, Journal, TurnId, UndoStore};
use crate::stored::{self, StoredError};
use crate::{Digest, FileChange, FileError, MIB, Workspace};

const MAX_FILE_BYTES: u64 = 64 * MIB;

#[derive(Debug, Default)]
pub struct RestorePlan {
    pub files: Vec<Restoration>,
    /// Why some files cannot be restored at all.
    pub problems: Vec<String>,
    /// Damage that loses nothing.
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct Restoration {
    pub change: FileChange,
    /// Someone else has changed the file since, and restoring it would lose that.
    pub would_lose_changes: bool,
    new_folders: usize,
}

impl Restoration {
    pub fn apply(&self) -> Result<(), FileError> {
        self.change.commit()?;
        if self.change.after.is_none() {
            self.change.path.remove_empty_parents(self.new_folders);
        }
        Ok(())
    }
}

impl UndoStore {
    /// `turns` are oldest first. Files that are already as they were are left out.
    pub fn plan(&self, workspace: &Workspace, turns: &[TurnId]) -> Result<RestorePlan, StoredError> {
        let mut by_path: Vec<(PathBuf, Vec<Entry>)> = Vec::new();
        let mut plan = RestorePlan::default();
        for turn in turns {
            let Journal { entries, damage, .. } = self.journal(turn)?;
            match stored::describe_damage(&self.file_of(turn), &damage) {
                // An entry is saved before its write begins.
                Some(place) if damage.iter().all(|line| line.is_cut_short) => {
                    plan.notes.push(format!("{place}, which is cut short. That write was most likely never made."));
                }
                Some(place) => plan.problems.push(format!(
                    "{place}, so a write of this turn cannot be undone. Check your files, then add --keep to go on."
                )),
                None => {}
            }
            for entry in entries {
                match by_path.iter_mut().find(|(path, _)| *path == entry.path) {
                    Some((_, entries)) => entries.push(entry),
                    None => by_path.push((entry.path.clone(), vec![entry])),
                }
            }
        }
        for (path, entries) in by_path.iter().rev() {
            match self.restoration(workspace, path, entries) {
                Ok(restoration) => plan.files.extend(restoration),
                Err(problem) => plan.problems.push(problem),
            }
        }
        // Files come back before others go, so that an interrupted undo of a move leaves two copies and never none.
        plan.files.sort_by_key(|file| file.change.after.is_none());
        Ok(plan)
    }

    /// What the file held before `turn` first wrote it: `None` if that is not known, and nothing if it was new.
    pub fn earlier_bytes(&self, turn: &TurnId, absolute: &Path) -> Option<Vec<u8>> {
        let first = self.journal(turn).ok()?.entries.into_iter().find(|entry| entry.path == absolute)?;
        first.before.map_or(Some(Vec::new()), |digest| self.read_blob(digest))
    }

    fn read_blob(&self, digest: Digest) -> Option<Vec<u8>> {
        fs::read(self.blob(digest)).ok().filter(|bytes| Digest::of(bytes) == digest)
    }

    fn restoration(
        &self,
        workspace: &Workspace,
        absolute: &Path,
        entries: &[Entry],
    ) -> Result<Option<Restoration>, String> {
        let path = workspace.resolve(&absolute.to_string_lossy()).map_err(|error| error.to_string())?;
        if path.absolute() != absolute {
            return Err(format!("{} now leads through a link. Remove the link to restore it.", absolute.display()));
        }
        let now = path.read_if_present(MAX_FILE_BYTES).map_err(|error| error.to_string())?;
        let (first, current) = (&entries[0], now.as_ref().map(Digest::of));
        if current == first.before {
            return Ok(None);
        }
        // Walking back through the writes must lead, with no gap, from what is there now to what was there at first.
        let reached =
            entries.iter().rev().fold(current, |held, entry| if held == entry.after { entry.before } else { held });
        let missing = || format!("The earlier content of {path} is missing from the undo data, or damaged.");
        let old = first.before.map(|digest| self.read_blob(digest).ok_or_else(missing)).transpose()?;
        let attributes = Some(first.attributes.clone()).filter(|kept| kept.mode.is_some());
        let change = FileChange { attributes, ..FileChange::new(path, now, old) };
        Ok(Some(Restoration { change, would_lose_changes: reached != first.before, new_folders: first.new_folders }))
    }
}
