//! Which files a walk passes over.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use crate::ConfinedPath;

const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

/// The top of the git repository that `folder` is in.
pub fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// A walk that obeys ignore files, also outside a git repository, but none from above the repository that it is in.
/// Another `filter_entry` takes the place of its own, so that must call [`can_enter`].
pub fn walker(start: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(start);
    builder.require_git(repository_of(start).is_some()).filter_entry(can_enter);
    if start.ancestors().any(has_endless_ignore_file) {
        builder.git_ignore(false).ignore(false);
    }
    builder
}

pub fn can_enter(entry: &DirEntry) -> bool {
    !(entry.file_type().is_some_and(|kind| kind.is_dir()) && has_endless_ignore_file(entry.path()))
}

/// A walk would never finish reading a pipe, or a link to a device.
fn has_endless_ignore_file(folder: &Path) -> bool {
    IGNORE_FILES.iter().any(|name| folder.join(name).metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()))
}

impl ConfinedPath {
    /// Whether a file in this folder is ignored whatever its name, as by `out/` or `out/*`.
    pub fn is_ignored_folder(&self) -> bool {
        let absolute = self.absolute();
        if absolute.ancestors().any(has_endless_ignore_file) {
            return false;
        }
        let matchers = walker(self.root()).hidden(false).parents(self.is_in_workspace()).build_matchers();
        let any_file = self.relative().join("a file of no usual name");
        matchers.into_iter().any(|mut matcher| matcher.matched(&any_file, false).is_ignore())
    }
}
