//! Takes the digest of every file in the workspace. A file is read again only if it may have changed.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use helve_gate::{PathRule, Place};
use helve_workspace::{ConfinedPath, Digest, MIB, Workspace, walker};
use parking_lot::Mutex;

use crate::state::{File, Files, is_source};

const MAX_FILES: usize = 500_000;
/// A larger file is known by its size and times.
const MAX_READ_BYTES: u64 = 16 * MIB;
/// Sources are kept up to this much, so that what a command does to one can go into a patch.
const MAX_KEPT_BYTES: usize = 32 << 20;
/// File times may be this coarse, so a file that has just changed can change again with the same time.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);
/// Not every project tells git to ignore these.
const GENERATED: [&str; 12] = [
    ".nyc_output",
    "htmlcov",
    "playwright-report",
    "test-results",
    ".git",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
];
/// Source folders have these names too, so they count only at a root or beside a project's manifest.
const GENERATED_AT_TOP: [&str; 2] = ["coverage", "target"];
const MANIFESTS: [&str; 5] = ["Cargo.toml", "build.sbt", "package.json", "pom.xml", "pyproject.toml"];
const SCRATCH_ENDINGS: &str =
    "class db db-journal db-shm db-wal gcda gcno log o out pid prof profraw pyc sqlite sqlite3 tmp";

pub(crate) struct Scanner {
    workspace: Workspace,
    test_paths: Vec<PathRule>,
    /// Notes, reports and Helve's own data.
    left_out: Arc<[PathBuf]>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    digests: HashMap<PathBuf, (Stamp, Digest)>,
    contents: HashMap<Digest, Vec<u8>>,
    kept_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    size: u64,
    changed: SystemTime,
}

impl Scanner {
    pub(crate) fn new(workspace: Workspace, test_paths: Vec<PathRule>, left_out: Vec<PathBuf>) -> Self {
        let left_out =
            left_out.into_iter().filter(|folder| workspace.roots().all(|root| !root.starts_with(folder))).collect();
        Self { workspace, test_paths, left_out, memory: Mutex::default() }
    }

    pub(crate) fn is_test(&self, path: &ConfinedPath) -> bool {
        let absolute = path.absolute();
        self.test_paths.iter().any(|rule| rule.covers(Place { absolute: &absolute, relative: path.relative() }))
    }

    pub(crate) fn leaves_out(&self, path: &Path) -> bool {
        self.left_out.iter().any(|folder| path.starts_with(folder))
    }

    /// Ignored files are left out, except those in `also`.
    pub(crate) fn scan(&self, also: &BTreeSet<String>, never: &BTreeSet<String>) -> Result<Files, String> {
        let mut paths: Vec<ConfinedPath> = also.iter().filter_map(|path| self.workspace.resolve(path).ok()).collect();
        for root in self.workspace.confined_roots() {
            let left_out = Arc::clone(&self.left_out);
            let mut walk = walker(&root.absolute());
            walk.hidden(false).filter_entry(move |entry| {
                !is_generated(entry.path(), entry.depth())
                    && left_out.iter().all(|folder| entry.path() != folder)
                    && helve_workspace::can_enter(entry)
            });
            let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
            paths.extend(files.filter_map(|entry| root.found(entry.path())).take(MAX_FILES + 1));
        }
        if paths.len() > MAX_FILES {
            return Err(format!(
                "A goal can watch {MAX_FILES} files, and there are more. Ignore some, or open a subfolder."
            ));
        }
        let mut memory = self.memory.lock();
        let describe = |path: ConfinedPath| {
            let name = Some(path.to_string()).filter(|name| !never.contains(name))?;
            let digest = memory.digest(&path, is_source(&name))?;
            Some((name, File { digest, is_test: self.is_test(&path) }))
        };
        Ok(paths.into_iter().filter_map(describe).collect())
    }

    /// What a file held when it had this digest, if that is still known.
    pub(crate) fn content(&self, path: &str, digest: Digest) -> Option<Vec<u8>> {
        let on_disk =
            || self.workspace.resolve(path).ok()?.read(MAX_READ_BYTES).ok().filter(|bytes| Digest::of(bytes) == digest);
        self.memory.lock().contents.get(&digest).cloned().or_else(on_disk)
    }
}

fn is_generated(path: &Path, depth: usize) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_at_top = || depth == 1 || MANIFESTS.iter().any(|manifest| path.with_file_name(manifest).exists());
    name == ".coverage"
        || GENERATED.iter().any(|own| name == *own)
        || (GENERATED_AT_TOP.iter().any(|own| name == *own) && is_at_top())
        || path.extension().is_some_and(|ending| SCRATCH_ENDINGS.split(' ').any(|own| ending == own) && !path.is_dir())
}

impl Memory {
    fn digest(&mut self, path: &ConfinedPath, is_worth_keeping: bool) -> Option<Digest> {
        let absolute = path.absolute();
        let stamp = Stamp::of(&fs::symlink_metadata(&absolute).ok()?)?;
        if let Some((_, digest)) = self.digests.get(&absolute).filter(|(earlier, _)| *earlier == stamp) {
            return Some(*digest);
        }
        let Ok(bytes) = path.read(MAX_READ_BYTES) else {
            let target = fs::read_link(&absolute).ok();
            return Some(Digest::of(
                target.map_or_else(|| format!("{stamp:?}"), |target| format!("→{}", target.display())),
            ));
        };
        let digest = Digest::of(&bytes);
        if stamp.changed.elapsed().is_ok_and(|age| age > CLOCK_GRAIN) {
            self.digests.insert(absolute, (stamp, digest));
        }
        let fits = self.kept_bytes + bytes.len() <= MAX_KEPT_BYTES && (is_worth_keeping || bytes.len() <= 64 << 10);
        if fits && !self.contents.contains_key(&digest) {
            self.kept_bytes += bytes.len();
            self.contents.insert(digest, bytes);
        }
        Some(digest)
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Option<Self> {
        Some(Self { size: metadata.len(), changed: helve_workspace::platform::changed_at(metadata)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_folder_may_be_called_like_build_output() {
        let root = tempfile::tempdir().unwrap();
        for path in ["target/a.rs", "src/target/a.rs", "web/coverage/a.js", "web/package.json"]
            .map(|path| root.path().join(path))
        {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let scanner = Scanner::new(Workspace::open(&[root.path()]).unwrap(), Vec::new(), Vec::new());
        let files = scanner.scan(&BTreeSet::new(), &BTreeSet::new()).unwrap();
        assert_eq!(files.iter().map(|(path, _)| path).collect::<Vec<_>>(), ["src/target/a.rs", "web/package.json"]);
    }
}
