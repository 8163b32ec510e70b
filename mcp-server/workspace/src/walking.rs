//! Which files a walk passes over.

use std::path::Path;

use ignore::WalkBuilder;

use crate::ConfinedPath;

/// The top of the git repository that `folder` is in.
pub fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// A walk that obeys ignore files, also outside a git repository, but none from above the repository that it is in.
pub fn walker(start: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(start);
    builder.require_git(repository_of(start).is_some());
    builder
}

impl ConfinedPath {
    /// Whether a file in this folder is ignored whatever its name, as by `out/` or `out/*`.
    pub fn is_ignored_folder(&self) -> bool {
        let absolute = self.absolute();
        let Some(root) = absolute.ancestors().nth(self.relative().iter().count()) else { return false };
        let matchers = walker(root).hidden(false).parents(self.is_in_workspace()).build_matchers();
        let any_file = self.relative().join("a file of no usual name");
        matchers.into_iter().any(|mut matcher| matcher.matched(&any_file, false).is_ignore())
    }
}
