//! Which files the model has seen every byte of. Only those may it replace whole.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve_gate::{Excerpt, KnownFiles, WrittenFile};
use helve_workspace::Digest;

use crate::Record;

#[derive(Default)]
pub(crate) struct Seen {
    whole: Arc<KnownFiles>,
    parts: HashMap<PathBuf, (Digest, Vec<Range<usize>>)>,
    /// The paths in both. Each step asks for the folders, which are far fewer.
    by_folder: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

impl Seen {
    pub(crate) fn known_files(&self) -> Arc<KnownFiles> {
        Arc::clone(&self.whole)
    }

    /// The files that it has seen any of.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.by_folder.values().flatten().map(PathBuf::as_path)
    }

    /// The folders that those files are directly in.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.by_folder.iter().filter(|(_, files)| !files.is_empty()).map(|(folder, _)| folder.as_path())
    }

    fn files_beside(&mut self, path: &Path) -> &mut BTreeSet<PathBuf> {
        self.by_folder.entry(path.parent().unwrap_or(path).to_owned()).or_default()
    }

    pub(crate) fn know(&mut self, path: PathBuf, version: Digest) {
        self.files_beside(&path).insert(path.clone());
        Arc::make_mut(&mut self.whole).insert(path, version);
    }

    pub(crate) fn forget(&mut self, path: &Path) {
        Arc::make_mut(&mut self.whole).remove(path);
        self.parts.remove(path);
        self.files_beside(path).remove(path);
    }

    /// The record to make, if this excerpt completes its file.
    pub(crate) fn after_read(&mut self, excerpt: Excerpt) -> Option<Record> {
        self.files_beside(&excerpt.path).insert(excerpt.path.clone());
        let (version, parts) = self.parts.entry(excerpt.path.clone()).or_insert((excerpt.version, Vec::new()));
        if *version != excerpt.version {
            (*version, *parts) = (excerpt.version, Vec::new());
        }
        parts.push(excerpt.lines);
        parts.sort_by_key(|part| part.start);
        let covered =
            parts.iter().fold(0, |covered, part| if part.start <= covered { covered.max(part.end) } else { covered });
        (covered >= excerpt.total_lines).then_some(Record::Seen { path: excerpt.path, version: excerpt.version })
    }

    /// The model knows what it wrote, and what an edit makes of a file that it knew, unless the user had a hand in it.
    pub(crate) fn after_write(&self, written: &WrittenFile) -> Option<Record> {
        let path = written.path.absolute();
        let knew_it = written.before.is_some() && self.whole.get(&path) == written.before.as_ref();
        let knows_it = !written.is_amended && (written.whole || knew_it);
        written.after.filter(|_| knows_it).map(|version| Record::Seen { path, version })
    }
}
