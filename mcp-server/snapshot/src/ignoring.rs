//! The ignore rules that hold in a folder. They are compiled only when a name that is new has to be judged.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use helve_workspace::MIB;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Installed or generated, and often not ignored in a young project.
pub(crate) const GENERATED: [&str; 2] = ["node_modules", "__pycache__"];
/// Python environments and caches mark their folders with one of these.
pub(crate) const MARKERS: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

pub(crate) struct Rules {
    /// It changes with these rules and with those above them.
    pub(crate) key: u64,
    folder: PathBuf,
    text: String,
    compiled: OnceLock<Gitignore>,
    /// They count where these say nothing.
    above: Option<Arc<Self>>,
}

impl Rules {
    /// `seed` stands for whatever else decides what is ignored.
    pub(crate) fn built_in(top: &Path, seed: impl Hash) -> Arc<Self> {
        let text = GENERATED.join("/\n") + "/";
        Arc::new(Self { key: hash(seed), folder: top.to_owned(), text, compiled: OnceLock::new(), above: None })
    }

    /// Adds the rules in `file`, if it exists. They are for `folder`.
    pub(crate) fn and(self: Arc<Self>, folder: &Path, file: &Path) -> Arc<Self> {
        let is_plain = file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MIB);
        let Some(bytes) = is_plain.then(|| std::fs::read(file).ok()).flatten() else { return self };
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        let key = hash((self.key, folder, &text));
        Arc::new(Self { key, folder: folder.to_owned(), text, compiled: OnceLock::new(), above: Some(self) })
    }

    pub(crate) fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let levels = std::iter::successors(Some(self), |rules| rules.above.as_deref());
        let mut matches = levels.map(|rules| rules.compiled.get_or_init(|| rules.compile()).matched(path, is_folder));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }

    fn compile(&self) -> Gitignore {
        let mut builder = GitignoreBuilder::new(&self.folder);
        for line in self.text.lines() {
            // Like git, pass over a line that is no pattern.
            let _ = builder.add_line(None, line);
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
