//! Where the files are that steer an agent. All of them are protected.

use std::path::{Path, PathBuf};

use helve_workspace::{Workspace, repository_of};

use super::place::{Place, starts_with};
use super::protected::has_name;

/// A relative path counts in each of a project's folders, and for skills and agents also in the home folder.
#[derive(Clone, Debug)]
pub struct Guidance {
    pub instruction_files: Vec<PathBuf>,
    /// Besides Helve's own.
    pub skill_folders: Vec<PathBuf>,
    /// Besides Helve's own.
    pub agent_folders: Vec<PathBuf>,
}

impl Default for Guidance {
    fn default() -> Self {
        Self { instruction_files: vec!["AGENTS.md".into()], skill_folders: Vec::new(), agent_folders: Vec::new() }
    }
}

impl Guidance {
    pub(super) fn covers(&self, place: Place<'_>) -> bool {
        let mut paths = [&self.instruction_files, &self.skill_folders, &self.agent_folders].into_iter().flatten();
        paths.any(
            |path| if path.is_absolute() { starts_with(place.absolute, path) } else { has_name(place.relative, path) },
        )
    }

    /// Each root, and then the folders above it in its repository, nearest first. Each comes with the folder that its
    /// links must stay in.
    pub fn folders(workspace: &Workspace) -> Vec<(&Path, &Path)> {
        let mut folders: Vec<(&Path, &Path)> = workspace.roots().map(|root| (root, root)).collect();
        for (root, top) in workspace.roots().filter_map(|root| Some((root, repository_of(root)?))) {
            for folder in root.ancestors().take_while(|folder| folder.starts_with(top)) {
                if folders.iter().all(|(known, _)| *known != folder) {
                    folders.push((folder, top));
                }
            }
        }
        folders
    }
}
