//! Where package managers keep the sources of a project's dependencies, which the agent may read unasked.

use std::path::PathBuf;

use helve_workspace::real_path;

/// Below the home folder. Each holds only sources: none has a login or a setting in it.
const DEPENDENCY_FOLDERS: [&str; 7] = [
    ".cargo/registry/src",
    ".cargo/git/checkouts",
    "go/pkg/mod",
    ".m2/repository",
    ".nuget/packages",
    ".pub-cache/hosted",
    ".gem/ruby",
];

pub(crate) fn dependency_folders() -> Vec<PathBuf> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let folders = DEPENDENCY_FOLDERS.iter().map(|folder| home.join(folder));
    folders.filter(|folder| folder.is_dir()).map(|folder| real_path(&folder)).collect()
}
