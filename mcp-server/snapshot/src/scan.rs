//! Lists a root's files with their stamps, on several threads. No file is opened but for ignore files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use crate::ignoring::{MARKERS, Rules};
use crate::listing::{Content, Entry, FileState, Folder, Listing, Stamp};

const MAX_THREADS: usize = 8;

pub(crate) struct Scan<'a> {
    pub(crate) root: &'a Path,
    pub(crate) earlier: &'a Listing,
    /// They are watched whatever the rules say.
    pub(crate) tracked: &'a BTreeSet<PathBuf>,
    pub(crate) left_out: &'a [PathBuf],
    pub(crate) max_entries: usize,
}

struct Unlisted {
    path: PathBuf,
    rules: Arc<Rules>,
    /// Only what is tracked in it counts.
    is_ignored: bool,
}

impl Scan<'_> {
    /// `None` if there are too many entries. Files that have changed are left as unread.
    pub(crate) fn run(&self, rules: Arc<Rules>) -> Option<Listing> {
        let count = AtomicUsize::new(0);
        let mut listing = Listing::with_capacity(self.earlier.len());
        let mut level = vec![Unlisted { path: self.root.to_owned(), rules, is_ignored: false }];
        while !level.is_empty() {
            let listed = in_parallel(&level, |unlisted| self.list(unlisted, &count));
            level.clear();
            for (path, folder, below) in listed.into_iter().flatten() {
                listing.insert(path, folder);
                level.extend(below);
            }
        }
        (count.into_inner() <= self.max_entries).then_some(listing)
    }

    fn list(&self, unlisted: &Unlisted, count: &AtomicUsize) -> Option<(PathBuf, Folder, Vec<Unlisted>)> {
        let Unlisted { path, rules, is_ignored } = unlisted;
        let now = SystemTime::now();
        let room = (self.max_entries + 1).checked_sub(count.load(Ordering::Relaxed)).filter(|room| *room > 0)?;
        let found = fs::read_dir(path).ok()?.flatten().take(room);
        // A name that is not UTF-8 cannot be stored. Its file is then seen to change, but cannot be read.
        let mut found: Vec<_> = found.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry)).collect();
        count.fetch_add(found.len(), Ordering::Relaxed);
        found.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        let has = |wanted: &str| found.binary_search_by(|(name, _)| name.as_str().cmp(wanted)).is_ok();
        let key = PathBuf::from(&*path.to_string_lossy());
        let earlier = self.earlier.get(&key);
        let is_marked = |marker: &str| has(marker) && !self.tracked.contains(&path.join(marker));
        let had_files = earlier.is_some_and(|earlier| earlier.files().next().is_some());
        if path != self.root && MARKERS.into_iter().any(is_marked) && !had_files {
            return None;
        }
        // A submodule has rules of its own.
        let mut rules = if path != self.root && has(".git") { Rules::built_in(path, ()) } else { Arc::clone(rules) };
        if has(".gitignore") {
            rules = rules.and(path, &path.join(".gitignore"));
        }

        let has_same_rules = earlier.is_some_and(|earlier| earlier.rules == rules.key) && !is_ignored;
        let mut folder = Folder { rules: rules.key, entries: Vec::with_capacity(found.len()) };
        let mut below = Vec::new();
        for (name, found) in found {
            let Ok(kind) = found.file_type() else { continue };
            let known = earlier.and_then(|earlier| earlier.get(&name));
            let is_watched_file = has_same_rules && !kind.is_dir() && matches!(known, Some(Entry::File(_)));
            let is_ignored = !is_watched_file && (*is_ignored || rules.ignore(&found.path(), kind.is_dir()));
            let entry = if name == ".git" || (is_ignored && !self.tracked.contains(&found.path())) {
                Entry::Ignored
            } else if kind.is_dir() {
                let path = found.path();
                if !self.left_out.contains(&path) {
                    below.push(Unlisted { path, rules: Arc::clone(&rules), is_ignored });
                }
                Entry::Folder
            } else if let Some(metadata) = found.metadata().ok().filter(|_| kind.is_file() || kind.is_symlink()) {
                let stamp = Stamp::of(&metadata);
                match known {
                    Some(Entry::File(file)) if file.stamp == stamp && !file.is_fresh => Entry::File(*file),
                    _ => Entry::File(FileState { stamp, content: Content::Unread, is_fresh: stamp.is_fresh_at(now) }),
                }
            } else {
                Entry::Ignored
            };
            folder.entries.push((name, entry));
        }
        Some((key, folder, below))
    }
}

/// The results are in no particular order.
pub(crate) fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let share =
        || std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))).map(&work).collect::<Vec<_>>();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..cores.min(MAX_THREADS).min(items.len() / 4)).map(|_| scope.spawn(share)).collect();
        let mut results = share();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
