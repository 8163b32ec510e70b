//! What a command did to the workspace's files: found by two snapshots, and kept for undo.

mod background;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use helve_process::{Author, Trace};
use helve_snapshot::{Change, FileState, Snapshot, Snapshots};
use helve_wording::count;
use helve_workspace::{
    ConfinedPath, Diff, Digest, FileChange, MAX_UNDONE_BYTES, MIB, Observed, TurnId, UndoStore, Version, Workspace,
};

pub(crate) use self::background::BackgroundWatch;
pub use self::background::Period;
use crate::{CommandChanges, Policy, WrittenFile};

/// The others are undone too, but only counted.
const MAX_LISTED: usize = 100;
const MAX_GAPS_NAMED: usize = 5;
/// A file's times come from a clock that may be this far behind.
const CLOCK_LAG: Duration = Duration::from_millis(50);

/// A snapshot, or why there is none.
type Taken = Result<Arc<Snapshot>, String>;

/// What it takes to watch a workspace.
#[derive(Clone)]
pub(crate) struct Watcher {
    pub(crate) workspace: Workspace,
    pub(crate) policy: Arc<Policy>,
    pub(crate) snapshots: Snapshots,
    pub(crate) undo: UndoStore,
}

/// The workspace as it was before a command.
pub(crate) struct Watch {
    watcher: Watcher,
    before: Taken,
    began: SystemTime,
}

/// Which of the changes that a watch has seen are the command's to answer for.
#[derive(Default)]
struct Share {
    /// What someone else may have done is left out, and not asked about at an undo.
    is_only_certain: bool,
    /// What others have written meanwhile, and recorded themselves.
    recorded: HashMap<PathBuf, Option<Digest>>,
}

impl Watch {
    /// It blocks.
    pub(crate) fn begin(watcher: Watcher) -> Self {
        let before = watcher.snapshot(&|_| true);
        Self { watcher, before, began: SystemTime::now() - CLOCK_LAG }
    }

    /// Returns the command's changes, and a sentence for the user if some cannot be undone. It blocks.
    pub(crate) fn end(self, trace: &Trace, turn: &TurnId) -> (CommandChanges, Option<String>) {
        if trace.shows_no_change() {
            return (CommandChanges::default(), None);
        }
        self.end_at(&self.watcher.snapshot(&trace.may_have_changed()), &Share::default(), trace, turn)
    }

    fn end_at(&self, after: &Taken, share: &Share, trace: &Trace, turn: &TurnId) -> (CommandChanges, Option<String>) {
        let mut changes = CommandChanges::default();
        let cannot = |cause: &str| format!("What a command changed cannot be undone: {cause}.");
        let gap = match self.record(after, share, trace, turn, &mut changes) {
            Ok(lost) if lost.is_empty() => return (changes, None),
            Ok(lost) => {
                let named = lost[..lost.len().min(MAX_GAPS_NAMED)].join(", ");
                let more = if lost.len() > MAX_GAPS_NAMED { ", …" } else { "" };
                let files = count(lost.len(), "file", "files");
                format!(
                    "A command changed {files} of which no copy could be kept, so that cannot be undone: {named}{more}"
                )
            }
            Err(cause) => cannot(&cause),
        };
        changes.has_gaps = true;
        let _ = self.watcher.undo.record(turn, [Observed::Gap(gap.clone())].into_iter());
        (changes, Some(gap))
    }

    /// Returns the paths that cannot be restored.
    fn record(
        &self,
        after: &Taken,
        share: &Share,
        trace: &Trace,
        turn: &TurnId,
        account: &mut CommandChanges,
    ) -> Result<Vec<String>, String> {
        let before = self.before.clone()?;
        let after = after.clone()?;
        let author_of = |change: &Change| trace.author_of(&change.path, change.after.map(|file| file.changed_at()));
        let counts =
            |author: Author| author == Author::Command || (author == Author::Unknown && !share.is_only_certain);
        let mut changes = after.changes_since(&before);
        changes.retain(|change| counts(author_of(change)));
        let mut folders = after.folder_changes_since(&before);
        // Nobody is asked about a folder, so a new one is removed only if it is surely the command's.
        folders.retain(|path, change| match trace.author_of(path, None) {
            Author::Unknown if change.before.is_none() => false,
            author => counts(author),
        });
        if changes.is_empty() && folders.is_empty() {
            return Ok(Vec::new());
        }
        let kept: HashSet<u64> = changes
            .iter()
            .filter_map(|change| change.before)
            .filter(FileState::is_kept)
            .map(|file| file.identity())
            .collect();

        let mut lost = Vec::new();
        let observed = before.with_bytes(&changes).filter_map(|(change, old)| {
            let path = self.watcher.workspace.found(&change.path)?;
            let read =
                |file: FileState| if file.is_link() { path.link_target() } else { path.read(MAX_UNDONE_BYTES).ok() };
            // If it cannot be read, it is taken to be unchanged. An undo finds out, and asks if it is not.
            let unreadable = |file: FileState| {
                file.mode().is_some_and(|mode| mode & 0o400 == 0).then(|| old.clone().unwrap_or_default())
            };
            let new = change.after.and_then(|file| read(file).or_else(|| unreadable(file)));
            if share.recorded.get(&change.path) == Some(&new.as_ref().map(Digest::of)) {
                return None;
            }
            list(account, &path, change, [old.as_deref(), new.as_deref()]);
            if change.before.is_some() != old.is_some() || change.after.is_some() != new.is_some() {
                lost.push(path.to_string());
                return None;
            }
            // It was moved here from where nothing is watched, so it may be the only copy.
            let is_moved_in = change.after.is_some_and(|file| !kept.contains(&file.identity())) && self.is_old(change);
            Some(Observed::Change {
                path: change.path.clone(),
                before: change.before.zip(old).map(|(file, bytes)| version(file, bytes)),
                after: change.after.zip(new).map(|(file, bytes)| version(file, Digest::of(bytes))),
                new_folders: change.new_folders,
                is_doubtful: is_moved_in || author_of(change) == Author::Unknown,
            })
        });
        let observed = observed.chain(folders.into_iter().map(|(path, change)| Observed::Folder(path, change)));
        self.watcher.undo.record(turn, observed).map_err(|error| error.to_string().trim_end_matches('.').to_owned())?;
        Ok(lost)
    }

    fn is_old(&self, change: &Change) -> bool {
        let made = change.path.symlink_metadata().and_then(|found| found.created().or_else(|_| found.modified()));
        made.is_ok_and(|made| made < self.began)
    }
}

impl Watcher {
    fn snapshot(&self, may_have_changed: &(dyn Fn(&Path) -> bool + Sync)) -> Taken {
        self.snapshots.take(&self.workspace, &self.policy.private, may_have_changed).map_err(|error| error.to_string())
    }
}

fn version<T>(file: FileState, content: T) -> Version<T> {
    Version { content, is_link: file.is_link(), mode: file.mode() }
}

fn list(account: &mut CommandChanges, path: &ConfinedPath, change: &Change, [old, new]: [Option<&[u8]>; 2]) {
    if account.files.len() == MAX_LISTED {
        account.unlisted += 1;
        return;
    }
    let is_text = |state: Option<FileState>, bytes: Option<&[u8]>| {
        state.is_none() || bytes.is_some_and(|bytes| bytes.len() as u64 <= MIB && !bytes.contains(&0))
    };
    let diff = if is_text(change.before, old) && is_text(change.after, new) {
        FileChange::new(path.clone(), old.map(Into::into), new.map(Into::into)).diff()
    } else {
        Diff::default()
    };
    let [before, after] = [(change.before, old), (change.after, new)]
        .map(|(file, bytes)| file.map(|_| Digest::of(bytes.unwrap_or_default())));
    let Diff { added, removed, .. } = diff;
    account.files.push(WrittenFile {
        path: path.clone(),
        before,
        after,
        whole: false,
        is_amended: false,
        review: None,
        added,
        removed,
    });
}
