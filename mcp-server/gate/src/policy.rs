//! Which paths are off limits, and which always need a person's approval.

use std::path::{Path, PathBuf};

/// Files and folders that can run code or steer an agent, wherever they are in the workspace.
const PROTECTED: &[&[&str]] = &[
    &[".git"],
    &[".vscode"],
    &[".agents"],
    &[".helve", "agents"],
    &["helve.jsonc"],
    &["agents.md"],
    &[".claude"],
    &[".cursor"],
    &[".codex"],
    &[".mcp.json"],
];

/// Paths here are real and absolute. They matter when a workspace contains them, as a home folder does.
#[derive(Debug, Default)]
pub struct Policy {
    /// Helve's own data, which no tool may read or write.
    pub private: Vec<PathBuf>,
    /// Helve's own settings, which are protected like the fixed names.
    pub settings: Vec<PathBuf>,
}

impl Policy {
    pub fn is_private(&self, absolute: &Path) -> bool {
        self.private.iter().any(|folder| starts_with_any_case(absolute, folder))
    }

    /// `relative` is the same path, below its root.
    pub(crate) fn is_protected(&self, absolute: &Path, relative: &Path) -> bool {
        has_protected_name(relative) || self.settings.iter().any(|path| starts_with_any_case(absolute, path))
    }
}

pub(crate) fn has_protected_name(path: &Path) -> bool {
    let names: Vec<String> = path.iter().map(|name| fold(&name.to_string_lossy())).collect();
    PROTECTED.iter().any(|protected| names.windows(protected.len()).any(|window| window == *protected))
}

/// One spelling for all that macOS or Windows may take as the same name.
fn fold(name: &str) -> String {
    // By way of upper case, so that letters like ſ fold too.
    name.trim_end_matches(['.', ' ']).to_uppercase().to_lowercase()
}

fn starts_with_any_case(path: &Path, prefix: &Path) -> bool {
    let mut names = path.iter();
    prefix.iter().all(|expected| names.next().is_some_and(|name| name.eq_ignore_ascii_case(expected)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn protected_names_match_in_any_case_and_at_any_depth() {
        for path in
            [".git/hooks/pre-commit", ".GIT/config", "sub/Agents.MD", ".Helve/AGENTS/a.md", ".vſcode/a", ".git./x"]
        {
            assert!(has_protected_name(Path::new(path)), "{path}");
        }
        for path in [".gitignore", ".github/ci.yml", "agents/a.md", ".helve/toolbox/a.js", "my-agents.md"] {
            assert!(!has_protected_name(Path::new(path)), "{path}");
        }
    }
}
