//! Keeps the undo data within its limits.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::{fs, io};

use super::{UndoStore, names_in};
use crate::MIB;

const MAX_TURNS: usize = 500;
const MAX_BYTES: u64 = 256 * MIB;
/// Pruning reads every journal, so it waits until about this much more has been kept.
pub(super) const EVERY_BYTES: u64 = 16 * MIB;
/// What a write counts as, at the least, towards the next pruning.
const WRITE_WEIGHT: u64 = EVERY_BYTES / 64;

impl UndoStore {
    /// Call it with the lock held.
    pub(super) fn prune_if_due(&self, new_bytes: u64) {
        if self.unpruned_bytes.fetch_add(WRITE_WEIGHT.max(new_bytes), Ordering::Relaxed) >= EVERY_BYTES {
            self.unpruned_bytes.store(0, Ordering::Relaxed);
            // If this fails, the next one makes up for it.
            let _ = self.prune(MAX_TURNS, MAX_BYTES);
        }
    }

    /// Keeps the newest turns, and of their files' first contents all of the latest turn's and the newest that fit.
    /// A turn stays when its contents go, so that its undo names them and no older turn is taken for it.
    fn prune(&self, max_turns: usize, max_bytes: u64) -> io::Result<()> {
        let (mut kept, mut bytes) = (HashSet::new(), 0);
        for (age, journal) in self.journals().map_err(io::Error::other)?.iter().rev().enumerate() {
            if age >= max_turns {
                fs::remove_file(self.file_of(&journal.turn))?;
                continue;
            }
            let mut paths = HashSet::new();
            let files = journal.standing().filter(|entry| entry.folder.is_none());
            for digest in files.filter(|entry| paths.insert(&entry.path)).filter_map(|first| first.before) {
                let size = self.blob(digest).metadata().map_or(0, |blob| blob.len());
                if (age == 0 || bytes + size <= max_bytes) && kept.insert(digest.to_string()) {
                    bytes += size;
                }
            }
        }
        let blobs = self.folder.join("blobs");
        let mut unwanted = names_in(&blobs)?.into_iter().filter(|name| !kept.contains(name));
        unwanted.try_for_each(|name| fs::remove_file(blobs.join(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FileChange, TurnId, Workspace};

    #[test]
    fn a_large_turn_costs_only_itself_and_says_so() {
        let (project, data) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let workspace = Workspace::open(&[project.path()]).unwrap();
        let store = UndoStore::at(data.path().to_owned());
        let turns =
            [("oldest", 10), ("small", 11), ("large", 100), ("edited", 12), ("newest", 13)].map(|(name, size)| {
                let (turn, path) = (TurnId::fresh(), workspace.resolve(name).unwrap());
                fs::write(path.absolute(), vec![0; size]).unwrap();
                for byte in 1..5 {
                    let change = FileChange::new(path.clone(), Some(vec![byte - 1; size]), Some(vec![byte; size]));
                    store.commit::<Box<dyn std::error::Error>>(&turn, &change, &|| false).unwrap();
                }
                [turn]
            });
        store.prune(4, 40).unwrap();
        let plans = turns.map(|turn| store.plan(&workspace, &turn).unwrap());
        assert_eq!(plans.each_ref().map(|plan| plan.files.len()), [0, 1, 0, 1, 1]);
        assert_eq!(plans[2].problems[0].0.as_deref(), Some("large"));
        assert_eq!(names_in(&data.path().join("blobs")).unwrap().len(), 3);
    }
}
