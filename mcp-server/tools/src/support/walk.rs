//! The parallel walk behind `search`, and `list_files` with a glob.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use helve_gate::{Call, Place, Policy, ToolError, Verdict};
use helve_wording::count;
use helve_workspace::{ConfinedPath, EntryKind, FileError, can_enter, walker};
use ignore::{WalkBuilder, WalkState};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::globs::{self, Globs};
use super::if_missing;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".jj", ".svn"];
const ENTRIES_BETWEEN_STOPS: usize = 16;

/// Orders results by root, and then by path.
pub(crate) type Position = (usize, PathBuf);

pub(crate) struct Found<'a> {
    pub(crate) path: &'a ConfinedPath,
    pub(crate) kind: EntryKind,
    root: usize,
}

impl Found<'_> {
    pub(crate) fn position(&self) -> Position {
        (self.root, self.path.absolute())
    }

    /// A line break in a name would pass for another result.
    pub(crate) fn shown(&self) -> String {
        self.path.to_string().replace('\n', "\\n")
    }
}

#[derive(Default)]
struct Skipped {
    unreadable: usize,
    guarded: usize,
    has_timed_out: bool,
}

pub(crate) struct Walk {
    starts: Vec<ConfinedPath>,
    glob: Option<String>,
    policy: Arc<Policy>,
    cancel: CancellationToken,
    deadline: Instant,
    skipped: Arc<Mutex<Skipped>>,
}

impl Walk {
    /// From `path`, or else from every root.
    pub(crate) async fn new(call: &Call, path: Option<&str>, glob: Option<&str>) -> Result<Self, ToolError> {
        let starts = match path {
            None | Some("") => call.workspace().confined_roots().collect(),
            Some(path) => vec![call.path_to_read(path).await?],
        };
        Ok(Self {
            starts,
            glob: glob.filter(|glob| !glob.is_empty()).map(str::to_owned),
            policy: call.policy(),
            cancel: call.cancellation().clone(),
            deadline: Instant::now() + TIME_LIMIT,
            skipped: Arc::default(),
        })
    }

    #[cfg(test)]
    pub(crate) fn of_folder(folder: &std::path::Path, time: Duration) -> Self {
        Self {
            starts: helve_workspace::Workspace::open(&[folder]).unwrap().confined_roots().collect(),
            glob: None,
            policy: Arc::default(),
            cancel: CancellationToken::new(),
            deadline: Instant::now() + time,
            skipped: Arc::default(),
        }
    }

    /// Gives each thread a visitor, which sees the entries that the glob selects and that may be read unasked.
    pub(crate) fn visit<V: FnMut(&Found<'_>) + Send>(&self, new_visitor: impl Fn() -> V) -> Result<(), ToolError> {
        // Roots may be nested, and no folder is walked twice.
        let mut covered: Vec<PathBuf> = Vec::new();
        for (index, start) in self.starts.iter().enumerate() {
            if start.kind().map_err(if_missing(start, "Leave out `path` to search everywhere."))? == EntryKind::Other {
                return Err(FileError::NotRegular(start.to_string()).into());
            }
            let absolute = start.absolute();
            let has_walked_it = |outer: &ConfinedPath| {
                absolute.starts_with(outer.absolute())
                    && outer
                        .found(&absolute)
                        .is_some_and(|inner| outer.absolute() == absolute || !inner.is_ignored_folder())
            };
            if !self.starts[..index].iter().any(has_walked_it) {
                let named = self.glob.as_deref().and_then(|glob| globs::folder_named(glob, start));
                let from = &named.filter(ConfinedPath::is_ignored_folder).unwrap_or_else(|| start.clone());
                self.visit_from(from, &self.globs(start, from)?, &covered, &new_visitor);
                covered.push(absolute);
            }
        }
        Ok(())
    }

    fn visit_from<V: FnMut(&Found<'_>) + Send>(
        &self,
        start: &ConfinedPath,
        globs: &Globs,
        covered: &[PathBuf],
        new_visitor: impl Fn() -> V,
    ) {
        let absolute = start.absolute();
        let policy = &self.policy.below(&absolute);
        // The globs are not given to the walker, where they would override the ignore rules.
        builder(start, Arc::clone(&self.skipped)).build_parallel().run(|| {
            let mut visitor = new_visitor();
            let mut found = start.clone();
            let mut entry_numbers = (0..ENTRIES_BETWEEN_STOPS).cycle();
            Box::new(move |entry| {
                if entry_numbers.next() == Some(0) && self.must_stop() {
                    return WalkState::Quit;
                }
                let Ok(entry) = entry else {
                    self.count_unreadable();
                    return WalkState::Continue;
                };
                let path = entry.path();
                let kind = match entry.file_type() {
                    Some(kind) if kind.is_file() => EntryKind::File,
                    Some(kind) if kind.is_dir() => EntryKind::Folder,
                    Some(kind) if kind.is_symlink() => EntryKind::Link,
                    _ => EntryKind::Other,
                };
                let is_folder = kind == EntryKind::Folder;
                let is_start = entry.depth() == 0;
                let is_left_out = !is_start && globs.exclude(path, is_folder);
                if is_left_out || covered.iter().any(|done| done == path) || !found.move_to(path) {
                    return WalkState::Skip;
                }
                match policy.reading(Place { absolute: path, relative: found.relative() }) {
                    Verdict::Deny(_) => return WalkState::Skip,
                    // If the start itself needed approval, it has been given.
                    Verdict::Ask(_) if !is_start => self.skipped.lock().guarded += usize::from(kind == EntryKind::File),
                    // Other folders are only passed through.
                    _ if is_folder && (is_start || !globs.select_folder(path)) => {}
                    _ => visitor(&Found { path: &found, kind, root: covered.len() }),
                }
                WalkState::Continue
            })
        });
    }

    /// For a walk of `from`, which is `start` or a folder below it.
    fn globs(&self, start: &ConfinedPath, from: &ConfinedPath) -> Result<Globs, ToolError> {
        match &self.glob {
            None => Ok(Globs::default()),
            Some(glob) if glob.contains('[') => {
                let entries = builder(from, Arc::default()).build().flatten().take_while(|_| !self.must_stop());
                let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
                let above = from.absolute().to_string_lossy().into_owned();
                let names: Vec<String> = names.chain([above]).filter(|name| name.contains('[')).collect();
                Globs::new(&globs::with_literal_brackets(glob, &names), start)
            }
            Some(glob) => Globs::new(glob, start),
        }
    }

    pub(crate) fn must_stop(&self) -> bool {
        let has_timed_out = Instant::now() >= self.deadline;
        if has_timed_out {
            self.skipped.lock().has_timed_out = true;
        }
        has_timed_out || self.cancel.is_cancelled()
    }

    pub(crate) fn has_timed_out(&self) -> bool {
        self.skipped.lock().has_timed_out
    }

    pub(crate) fn count_unreadable(&self) {
        self.skipped.lock().unreadable += 1;
    }

    /// A line for each reason why something was skipped.
    pub(crate) fn notes(&self) -> Vec<String> {
        let Skipped { unreadable, guarded, has_timed_out } = *self.skipped.lock();
        let mut notes = Vec::new();
        if has_timed_out {
            let seconds = TIME_LIMIT.as_secs();
            notes.push(format!(
                "[Stopped after {seconds} s, so there may be more. Give `path` or `glob` to search less.]"
            ));
        }
        if guarded > 0 {
            notes.push(format!(
                "[Not searched: {} that may be read only with approval.]",
                count(guarded, "file", "files")
            ));
        }
        if unreadable > 0 {
            notes.push(format!("[{} could not be read.]", count(unreadable, "file or folder", "files or folders")));
        }
        notes
    }
}

/// Whoever names an ignored folder wants all that is in it.
fn builder(start: &ConfinedPath, skipped: Arc<Mutex<Skipped>>) -> WalkBuilder {
    let mut builder = walker(&start.absolute());
    let is_root = start.relative().as_os_str().is_empty();
    builder.parents(start.is_in_workspace());
    if !is_root && start.is_ignored_folder() {
        builder.standard_filters(false);
    }
    builder.hidden(false).filter_entry(move |entry| {
        if !can_enter(entry) {
            skipped.lock().unreadable += 1;
            return false;
        }
        !VERSION_CONTROL.iter().any(|name| entry.file_name() == *name)
    });
    builder
}
