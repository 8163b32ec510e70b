//! Lists a root's files with their stamps, on several threads. No file is opened but for ignore files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use crate::ignoring::{MARKERS, Rules};
use crate::listing::{Content, Entry, FileState, Folder, Listing, Stamp, folder_mode};

const MAX_THREADS: usize = 8;

pub(crate) struct Scan<'a> {
    pub(crate) root: &'a Path,
    pub(crate) earlier: &'a Listing,
    /// They are watched whatever the rules say.
    pub(crate) tracked: &'a BTreeSet<PathBuf>,
    pub(crate) left_out: &'a [PathBuf],
    pub(crate) max_entries: usize,
    /// Any other folder is taken over from `earlier`.
    pub(crate) may_have_changed: &'a (dyn Fn(&Path) -> bool + Sync),
}

struct Unlisted {
    path: PathBuf,
    rules: Arc<Rules>,
    /// Only what is tracked in it counts.
    is_ignored: bool,
}

/// A folder, and those in it.
type Listed = (PathBuf, Arc<Folder>, Vec<Unlisted>);

impl Scan<'_> {
    /// `None` if there are too many entries. Files that have changed are left as unread.
    pub(crate) fn run(&self, rules: Arc<Rules>) -> Option<Listing> {
        let count = AtomicUsize::new(0);
        let mut listing = Listing::with_capacity(self.earlier.len());
        let mut level = vec![Unlisted { path: self.root.to_owned(), rules, is_ignored: false }];
        while !level.is_empty() {
            let listed =
                in_parallel(&level, |unlisted| self.take_over(unlisted).or_else(|| self.list(unlisted, &count)));
            level.clear();
            for (path, folder, below) in listed.into_iter().flatten() {
                listing.insert(path, folder);
                level.extend(below);
            }
        }
        (count.into_inner() <= self.max_entries).then_some(listing)
    }

    fn take_over(&self, unlisted: &Unlisted) -> Option<Listed> {
        let path = &unlisted.path;
        let folder = self.earlier.get(path).filter(|_| !(self.may_have_changed)(path))?;
        let rules = self.rules_in(unlisted, |name| folder.get(name).is_some());
        if rules.key != folder.rules {
            return None;
        }
        let inner = folder.entries.iter().filter(|(_, entry)| *entry == Entry::Folder).map(|(name, _)| path.join(name));
        let below = inner.filter(|path| !self.left_out.contains(path)).map(|path| {
            let is_ignored = unlisted.is_ignored || rules.ignore(&path, true);
            Unlisted { path, rules: Arc::clone(&rules), is_ignored }
        });
        Some((path.clone(), Arc::clone(folder), below.collect()))
    }

    /// `has` says whether the folder has an entry of that name.
    fn rules_in(&self, Unlisted { path, rules, .. }: &Unlisted, has: impl Fn(&str) -> bool) -> Arc<Rules> {
        // A submodule has rules of its own.
        let rules = if path != self.root && has(".git") { Rules::built_in(path, ()) } else { Arc::clone(rules) };
        if has(".gitignore") { rules.and(path, &path.join(".gitignore")) } else { rules }
    }

    fn list(&self, unlisted: &Unlisted, count: &AtomicUsize) -> Option<Listed> {
        let Unlisted { path, is_ignored, .. } = unlisted;
        let now = SystemTime::now();
        let room = (self.max_entries + 1).checked_sub(count.load(Ordering::Relaxed)).filter(|room| *room > 0)?;
        let found = fs::read_dir(path).ok()?.flatten().take(room);
        // A name that is not UTF-8 cannot be stored. Its file is then seen to change, but cannot be read.
        let mut found: Vec<_> = found.map(|entry| (lossy(entry.file_name()), entry)).collect();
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
        let rules = self.rules_in(unlisted, has);
        let has_same_rules = earlier.is_some_and(|earlier| earlier.rules == rules.key) && !is_ignored;
        let mode = folder_mode(&path.symlink_metadata().ok()?);
        let mut folder = Folder { rules: rules.key, mode, entries: Vec::with_capacity(found.len()) };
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
        let unchanged = earlier.filter(|earlier| ***earlier == folder).cloned();
        Some((key, unchanged.unwrap_or_else(|| folder.into()), below))
    }
}

fn lossy(name: OsString) -> String {
    name.into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned())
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
