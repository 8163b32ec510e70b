//! Works out what undoing some turns would write.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::target::{MAX_UNDONE_BYTES, through_link, unfollowed};
use super::{Entry, Extent, Journal, TurnId, UndoStore};
use crate::stored::{self, StoredError};
use crate::{Digest, FileChange, FileError, Workspace, platform};

const SUPERSEDED: &str = "A file that an earlier undo has taken further back is left as it is.";

#[derive(Debug, Default)]
pub struct RestorePlan {
    pub files: Vec<Restoration>,
    /// Why some files cannot be restored at all, each with its path if that is known.
    pub problems: Vec<(Option<String>, String)>,
    /// What the user should know, and can do nothing about.
    pub notes: Vec<String>,
    pub extent: Extent,
}

#[derive(Debug)]
pub struct Restoration {
    /// A link's bytes are its target.
    pub change: FileChange,
    pub risk: Option<Risk>,
    is_link: bool,
    was_link: bool,
    /// Set if a command changed it.
    mode: Option<u32>,
    new_folders: usize,
}

/// Why restoring a file could lose the user's own work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Risk {
    ChangedSince,
    /// It has changed since, and one of the changes is a later turn's.
    LaterTurn,
    /// It changed while a command ran, and perhaps not by that alone.
    Doubtful,
}

impl Restoration {
    pub fn apply(self) -> Result<(), FileError> {
        let mut change = self.change;
        let path = change.path.clone();
        let failed = |error| path.error("write", error);
        if self.is_link {
            if path.link_target() != change.before.take() {
                return Err(FileError::Changed(path.to_string()));
            }
            path.in_parent(|folder| folder.remove_file(path.name())).map_err(failed)?;
        }
        let target = change.after.take_if(|_| self.was_link);
        // The mode comes first, since a command may have made the file read-only.
        if let Some(mode) = self.mode.filter(|_| change.before.is_some() && change.after.is_some()) {
            platform::set_mode(&path.open()?.file, mode).map_err(failed)?;
        }
        if change.before != change.after {
            change.commit()?;
        }
        match target {
            Some(target) => {
                path.create_link_and_folders(Path::new(&*String::from_utf8_lossy(&target))).map_err(failed)?;
            }
            None if change.after.is_none() => path.remove_empty_parents(self.new_folders),
            None => {}
        }
        Ok(())
    }
}

impl UndoStore {
    /// `turns` are oldest first. Files that are already as they were are left out.
    pub fn plan(&self, workspace: &Workspace, turns: &[TurnId]) -> Result<RestorePlan, StoredError> {
        let mut paths: Vec<PathBuf> = Vec::new();
        let mut by_path: HashMap<PathBuf, Vec<Entry>> = HashMap::new();
        let mut plan = RestorePlan::default();
        for turn in turns {
            let Journal { entries, damage, .. } = self.journal(turn)?;
            plan.extent.turns.push((turn.clone(), entries.iter().filter_map(|entry| entry.order).max()));
            match stored::describe_damage(&self.file_of(turn), &damage) {
                // An entry is saved before its write begins.
                Some(place) if damage.iter().all(|line| line.is_cut_short) => {
                    plan.notes.push(format!("{place}, which is cut short. That write was most likely never made."));
                }
                Some(place) => plan.problems.push((
                    None,
                    format!(
                        "{place}, so a write of this turn cannot be undone. Check your files, then add --keep to go on."
                    ),
                )),
                None => {}
            }
            for entry in entries.into_iter().filter(|entry| entry.folder.is_none()) {
                if let Some(note) = if entry.is_superseded { Some(SUPERSEDED.to_owned()) } else { entry.gap.clone() } {
                    plan.notes.extend(Some(note).filter(|note| !plan.notes.contains(note)));
                    continue;
                }
                paths.extend((!by_path.contains_key(&entry.path)).then(|| entry.path.clone()));
                by_path.entry(entry.path.clone()).or_default().push(entry);
            }
        }
        for (path, entries) in &mut by_path {
            // A turn that was retried, or ran in another process, has writes between those of others.
            entries.sort_by_key(|entry| entry.order);
            plan.extent.files.insert(path.clone(), (entries[0].order, entries[0].before));
        }
        for path in paths.iter().rev() {
            match self.restoration(workspace, path, &by_path[path]) {
                Ok(Some(restoration)) => plan.files.push(restoration),
                // Nothing is written, so no later write to it is taken back.
                Ok(None) => drop(plan.extent.files.remove(path)),
                Err(problem) => {
                    let shown = workspace.found(path);
                    plan.problems.push((shown.map(|path| path.to_string()), problem));
                }
            }
        }
        self.blame_later_turns(&mut plan)?;
        // Files come back before others go, so that an interrupted undo of a move leaves two copies and never none.
        plan.files.sort_by_key(|file| file.change.after.is_none());
        Ok(plan)
    }

    fn blame_later_turns(&self, RestorePlan { files, extent, .. }: &mut RestorePlan) -> Result<(), StoredError> {
        let mut changed = files.iter_mut().filter(|file| file.risk == Some(Risk::ChangedSince)).peekable();
        let journals = if changed.peek().is_some() { self.journals()? } else { Vec::new() };
        let mut later = HashSet::new();
        for journal in &journals {
            let following = journal.standing().filter(|entry| extent.is_followed_by(&journal.turn, entry));
            later.extend(following.map(|entry| &entry.path));
        }
        for file in changed.filter(|file| later.contains(&file.change.path.absolute())) {
            file.risk = Some(Risk::LaterTurn);
        }
        Ok(())
    }

    /// What the file held before `turn` first wrote it: `None` if that is not known, and nothing if it was new.
    pub fn earlier_bytes(&self, turn: &TurnId, absolute: &Path) -> Option<Vec<u8>> {
        let first = self
            .journal(turn)
            .ok()?
            .entries
            .into_iter()
            .find(|entry| entry.path == absolute && entry.folder.is_none())?;
        first.before.map_or(Some(Vec::new()), |digest| self.read_blob(digest))
    }

    fn restoration(
        &self,
        workspace: &Workspace,
        absolute: &Path,
        entries: &[Entry],
    ) -> Result<Option<Restoration>, String> {
        let path = unfollowed(workspace, absolute)?;
        let target = path.link_target();
        let is_link = target.is_some();
        if is_link && !entries.iter().any(|entry| entry.is_link || entry.was_link) {
            return Err(through_link(absolute));
        }
        let read = || path.read_if_present(MAX_UNDONE_BYTES).map_err(|error| error.to_string());
        let now = if is_link { target } else { read()? };
        let first = &entries[0];
        let original = (first.before, first.was_link);
        let current = (now.as_ref().map(Digest::of), is_link);
        let new_mode = entries.iter().rev().find_map(|entry| entry.new_mode);
        let mode =
            first.attributes.mode.filter(|mode| new_mode.is_some_and(|new| new != *mode) && path.mode() == new_mode);
        if current == original && mode.is_none() {
            return Ok(None);
        }
        // Walking back through the writes must lead, with no gap, from what is there now to what was there at first.
        let reached = entries.iter().rev().fold(current, |held, entry| {
            if held == (entry.after, entry.is_link) { (entry.before, entry.was_link) } else { held }
        });
        let risk = if reached == original {
            entries.iter().any(|entry| entry.is_doubtful).then_some(Risk::Doubtful)
        } else {
            Some(Risk::ChangedSince)
        };
        let missing = || {
            format!(
                "The earlier content of {path} is missing from the undo data, or damaged. Add --keep to go on without it."
            )
        };
        let old = first.before.map(|digest| self.read_blob(digest).ok_or_else(missing)).transpose()?;
        let attributes = Some(first.attributes.clone()).filter(|kept| kept.mode.is_some());
        let change = FileChange { attributes, ..FileChange::new(path, now, old) };
        Ok(Some(Restoration { change, risk, is_link, was_link: first.was_link, mode, new_folders: first.new_folders }))
    }
}
