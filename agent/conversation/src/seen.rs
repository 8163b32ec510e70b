//! Which files the model has seen every byte of. Only those may it replace whole.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use helve_gate::{Excerpt, KnownFiles, WrittenFile};
use helve_workspace::Digest;

#[derive(Default)]
pub(crate) struct Seen {
    whole: Arc<KnownFiles>,
    parts: HashMap<PathBuf, (Digest, Vec<Range<usize>>)>,
}

impl Seen {
    pub(crate) fn known_files(&self) -> Arc<KnownFiles> {
        Arc::clone(&self.whole)
    }

    pub(crate) fn record_read(&mut self, excerpt: Excerpt) {
        let (version, parts) = self.parts.entry(excerpt.path.clone()).or_insert((excerpt.version, Vec::new()));
        if *version != excerpt.version {
            (*version, *parts) = (excerpt.version, Vec::new());
        }
        parts.push(excerpt.lines);
        parts.sort_by_key(|part| part.start);
        let covered =
            parts.iter().fold(0, |covered, part| if part.start <= covered { covered.max(part.end) } else { covered });
        if covered >= excerpt.total_lines {
            Arc::make_mut(&mut self.whole).insert(excerpt.path, excerpt.version);
        }
    }

    /// The model knows what it wrote, and what an edit makes of a file that it knew.
    pub(crate) fn record_write(&mut self, written: &WrittenFile) {
        let path = written.path.absolute();
        if written.whole || self.whole.get(&path) == written.before.as_ref() {
            Arc::make_mut(&mut self.whole).insert(path, written.after);
        }
    }
}
