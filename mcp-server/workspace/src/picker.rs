//! The search behind a file picker: every path is listed once, and each keystroke scans that list.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::WalkState;
use memchr::memmem;
use parking_lot::Mutex;

use crate::walker;

use crate::{Workspace, platform};

const MAX_RESULTS: usize = 20;
const ALWAYS_SKIPPED: [&str; 5] = ["node_modules", ".git", "dist", "out", "build"];
/// A workspace that lists this quickly is listed afresh for each query. A larger one is listed in the background.
const QUICK_LISTING: Duration = Duration::from_millis(15);

/// Scoring is slow, so only the shortest paths that could match get a score.
const MAX_SCORED: usize = 5000;

/// Whether `text` has the characters of `wanted` in their order, perhaps with others between them.
pub fn has_in_order(text: &str, wanted: &str) -> bool {
    wanted.chars().try_fold(text, |rest, character| Some(rest.split_once(character)?.1)).is_some()
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Picker {
    roots: Arc<[PathBuf]>,
    excluded: Arc<[GlobSet]>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    listing: Option<Arc<Listing>>,
    is_refreshing: bool,
}

struct Listing {
    /// Shortest first.
    paths: Vec<Box<str>>,
    /// The paths in lower case, each followed by a NUL. `ends` has the offset after each.
    folded: String,
    ends: Vec<usize>,
    took: Duration,
    finished: Instant,
}

impl Picker {
    /// `excluded` has, for each root, globs below it, as in an editor's `files.exclude`.
    pub fn new(workspace: &Workspace, excluded: &[Vec<String>]) -> Result<Self, globset::Error> {
        let compile = |globs: &Vec<String>| {
            let mut set = GlobSetBuilder::new();
            for glob in globs {
                set.add(GlobBuilder::new(glob.trim_end_matches('/')).literal_separator(true).build()?);
            }
            set.build()
        };
        let roots = workspace.roots().map(Path::to_owned).collect();
        Ok(Self { roots, excluded: excluded.iter().map(compile).collect::<Result<_, _>>()?, state: Arc::default() })
    }

    /// Up to 20 paths that contain `text` in any case, shortest first. If none does, those that have its letters in order,
    /// best first. Folders end in `/`.
    pub fn search(&self, text: &str) -> Vec<String> {
        let listing = self.listing();
        let text = text.to_lowercase().replace('\0', "");
        let finder = memmem::Finder::new(&text);
        let mut found = Vec::new();
        let mut from = 0;
        while found.len() < MAX_RESULTS
            && from < listing.folded.len()
            && let Some(offset) = finder.find(&listing.folded.as_bytes()[from..])
        {
            let index = listing.ends.partition_point(|&end| end <= from + offset);
            from = listing.ends[index];
            let path = &*listing.paths[index];
            if self.roots[0].join(path).symlink_metadata().is_ok() {
                found.push(path.to_owned());
            }
        }
        if found.is_empty() { self.search_loosely(&listing, &text) } else { found }
    }

    fn search_loosely(&self, listing: &Listing, text: &str) -> Vec<String> {
        let matcher = SkimMatcherV2::default().ignore_case();
        let paths = listing.folded.split_terminator('\0').zip(&listing.paths);
        let candidates = paths.filter(|(folded, _)| has_in_order(folded, text)).take(MAX_SCORED);
        let mut scored: Vec<_> =
            candidates.filter_map(|(_, path)| Some((matcher.fuzzy_match(path, text)?, path))).collect();
        scored.sort_by_key(|(score, _)| -score);
        let existing = scored.into_iter().filter(|(_, path)| self.roots[0].join(&***path).symlink_metadata().is_ok());
        existing.take(MAX_RESULTS).map(|(_, path)| path.to_string()).collect()
    }

    fn listing(&self) -> Arc<Listing> {
        let mut state = self.state.lock();
        let Some(listing) = state.listing.clone().filter(|listing| listing.took > QUICK_LISTING) else {
            return Arc::clone(state.listing.insert(Arc::new(self.list())));
        };
        // Wait as long as the last listing took, so that listing uses at most half of the time.
        if !state.is_refreshing && listing.finished.elapsed() > listing.took {
            state.is_refreshing = true;
            let picker = self.clone();
            std::thread::spawn(move || {
                let listing = Some(Arc::new(picker.list()));
                *picker.state.lock() = State { listing, is_refreshing: false };
            });
        }
        listing
    }

    fn list(&self) -> Listing {
        let started = Instant::now();
        let paths = Mutex::new(Vec::new());
        for (index, root) in self.roots.iter().enumerate() {
            let is_excluded = |relative: &Path| self.excluded.get(index).is_some_and(|globs| globs.is_match(relative));
            walker(root).hidden(false).build_parallel().run(|| {
                Box::new(|entry| {
                    let Some(entry) = entry.ok().filter(|entry| entry.depth() > 0) else { return WalkState::Continue };
                    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                    let name = entry.file_name();
                    if (name == ".git" || is_folder && ALWAYS_SKIPPED.iter().any(|skipped| name == *skipped))
                        || entry.path().strip_prefix(root).is_ok_and(is_excluded)
                    {
                        return WalkState::Skip;
                    }
                    let shown = entry.path().strip_prefix(&self.roots[0]).unwrap_or(entry.path());
                    paths.lock().push(
                        format!("{}{}", platform::with_slashes(shown), if is_folder { "/" } else { "" })
                            .into_boxed_str(),
                    );
                    WalkState::Continue
                })
            });
        }
        let mut paths: Vec<Box<str>> = paths.into_inner();
        paths.sort_unstable();
        paths.dedup();
        paths.sort_by_cached_key(|path| path.chars().count());
        let mut folded = String::new();
        let mut ends = Vec::with_capacity(paths.len());
        for path in &paths {
            folded.extend([path.to_lowercase().as_str(), "\0"]);
            ends.push(folded.len());
        }
        Listing { paths, folded, ends, took: started.elapsed(), finished: Instant::now() }
    }
}
