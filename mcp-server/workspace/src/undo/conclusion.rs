//! What an undo leaves in the journals. Others may have written while it asked, so it changes only what it has read.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::target::{MAX_UNDONE_BYTES, unfollowed};
use super::{Entry, FORMAT, Journal, PATIENCE, TurnId, UndoStore};
use crate::stored::{self, StoredError};
use crate::{Digest, Workspace, private};

/// The writes that a plan covers.
#[derive(Debug, Default)]
pub struct Extent {
    /// Each turn, with the number of its latest write.
    pub(super) turns: Vec<(TurnId, Option<u64>)>,
    /// For each file that is to change, the number of the first write and what was there before it.
    pub(super) files: HashMap<PathBuf, (Option<u64>, Option<Digest>)>,
}

impl Extent {
    /// Whether `entry`, of the journal of `turn`, is a write outside of these that builds on one of them.
    pub(super) fn is_followed_by(&self, turn: &TurnId, entry: &Entry) -> bool {
        !self.covers(turn, entry)
            && entry.folder.is_none()
            && self.files.get(&entry.path).is_some_and(|(first, _)| entry.order > *first)
    }

    fn covers(&self, turn: &TurnId, entry: &Entry) -> bool {
        self.turns.iter().any(|(own, latest)| own == turn && entry.order <= *latest)
    }

    fn is_restored(&self, workspace: &Workspace, absolute: &Path) -> bool {
        let Ok(path) = unfollowed(workspace, absolute) else { return false };
        let now = path.link_target().map_or_else(|| path.read_if_present(MAX_UNDONE_BYTES), |target| Ok(Some(target)));
        now.is_ok_and(|now| self.files.get(absolute).is_some_and(|(_, original)| now.map(Digest::of) == *original))
    }
}

impl UndoStore {
    /// A file that is back as it was has lost its later writes too, and their undo must not bring back what was just
    /// undone. If the undo `is_finished`, its own writes are forgotten.
    pub fn conclude(&self, workspace: &Workspace, extent: &Extent, is_finished: bool) -> Result<(), StoredError> {
        if extent.turns.iter().all(|(turn, _)| !self.has(turn)) {
            return Ok(());
        }
        let _lock = self.lock(PATIENCE, &|| false)?;
        for Journal { turn, mut entries, damage } in self.journals()? {
            let mut has_changed = false;
            for entry in entries.iter_mut().filter(|entry| !entry.is_superseded) {
                entry.is_superseded = extent.is_followed_by(&turn, entry) && extent.is_restored(workspace, &entry.path);
                has_changed |= entry.is_superseded;
            }
            let is_undone = is_finished && extent.turns.iter().any(|(own, _)| *own == turn);
            if is_undone {
                entries.retain(|entry| !extent.covers(&turn, entry));
            }
            let file = self.file_of(&turn);
            let saved = match entries.as_slice() {
                [] if is_undone => fs::remove_file(file),
                // To rewrite a damaged journal would hide that it is damaged.
                _ if is_undone || (has_changed && damage.is_empty()) => {
                    let lines: String = entries.iter().map(stored::line_of).collect();
                    private::replace_file(&file, (stored::line_of(&FORMAT) + &lines).as_bytes())
                }
                _ => Ok(()),
            };
            saved.map_err(|error| self.error(error))?;
        }
        Ok(())
    }
}
