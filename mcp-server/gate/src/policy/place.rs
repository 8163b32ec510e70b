//! Paths, as rules compare them.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use helve_workspace::Workspace;

/// These are large, and full of harmless files with guarded names. Only the user's own rules count inside them.
const DEPENDENCIES: [&str; 6] = ["node_modules", "target", ".venv", ".env", "site-packages", "__pycache__"];

/// A path, in the two forms that rules can name it by.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub absolute: &'a Path,
    /// Below its root.
    pub relative: &'a Path,
}

impl<'a> Place<'a> {
    /// One for each root that holds `absolute`, since roots may be nested.
    pub(crate) fn in_each_root(absolute: &'a Path, workspace: &'a Workspace) -> impl Iterator<Item = Self> {
        workspace.roots().filter_map(move |root| Some(Self { absolute, relative: absolute.strip_prefix(root).ok()? }))
    }
}

pub(crate) fn is_dependencies(folder_name: &OsStr) -> bool {
    DEPENDENCIES.iter().any(|known| folder_name == *known)
}

pub(crate) fn is_within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| starts_with(path, folder))
}

/// In any letter case.
pub(super) fn starts_with(path: &Path, folder: &Path) -> bool {
    let mut names = path.iter();
    folder.iter().all(|expected| names.next().is_some_and(|name| name.eq_ignore_ascii_case(expected)))
}

pub(crate) fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, component| {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
        plain
    })
}
