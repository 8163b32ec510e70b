//! The paths that are protected, since they can run code or steer an agent.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use helve_process::ask_git;
use helve_workspace::real_path;

/// Wherever they are in the workspace.
const PROTECTED: [&str; 24] = [
    ".git",
    ".githooks",
    ".husky",
    ".vscode",
    ".agents",
    ".helve/agents",
    "helve.jsonc",
    "AGENTS.md",
    ".claude",
    ".cursor",
    ".codex",
    ".mcp.json",
    "CLAUDE.md",
    "GEMINI.md",
    ".clinerules",
    ".cursorrules",
    ".devcontainer",
    ".gemini",
    ".github/copilot-instructions.md",
    ".opencode",
    "opencode.json",
    ".roo",
    ".windsurf",
    ".zed",
];

/// Helve loads each entry of these, and a skill's file below that.
const LOADED_FOLDERS: [&str; 2] = [".agents/skills", ".helve/agents"];

const HOOKS: &str = "applypatch-msg commit-msg post-applypatch post-checkout post-commit post-index-change post-merge \
    post-rewrite pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase prepare-commit-msg \
    reference-transaction";

pub(super) fn has_protected_name(path: &Path) -> bool {
    static FOLDED: LazyLock<Vec<Vec<String>>> =
        LazyLock::new(|| PROTECTED.iter().map(|name| folded_names(Path::new(name))).collect());
    let names = folded_names(path);
    FOLDED.iter().any(|protected| has_run(&names, protected))
}

/// Whether the names of `part` stand in a row in `path`.
pub(super) fn has_name(path: &Path, part: &Path) -> bool {
    has_run(&folded_names(path), &folded_names(part))
}

pub(super) fn has_run(names: &[String], part: &[String]) -> bool {
    !part.is_empty() && names.windows(part.len()).any(|window| window == part)
}

/// Where the protected paths at the top of `root` really are, if links lead elsewhere. `AGENTS.md` is often one.
pub(super) fn linked_from(root: &Path) -> Vec<PathBuf> {
    let entries = LOADED_FOLDERS.iter().flat_map(|folder| fs::read_dir(root.join(folder))).flatten().flatten();
    let loaded = entries.flat_map(|entry| [entry.path().join("SKILL.md"), entry.path()]);
    let named = PROTECTED.iter().map(|name| root.join(name)).chain(loaded);
    named.filter_map(|path| Some(real_path(&path)).filter(|real| *real != path)).collect()
}

/// What git runs or obeys in the repository at `top`, if there is one, besides its own settings.
#[derive(Default)]
pub(crate) struct GitInputs {
    /// The folders that `core.hooksPath` names, and the files that hooks link to.
    pub(crate) hooks: Vec<PathBuf>,
    /// The files that its settings include.
    pub(crate) settings: Vec<PathBuf>,
}

impl GitInputs {
    pub(crate) fn of(top: &Path) -> Self {
        let mut inputs = Self::default();
        if !top.join(".git").exists() {
            return inputs;
        }
        // Git would pass over the settings of a repository that belongs to someone else.
        let own_settings = format!("include.path={}", top.join(".git/config").display());
        let keys = r"^(core\.hookspath|include\.path|includeif\..*\.path)$";
        let printed = ask_git(top, &["-c", &own_settings, "config", "-z", "--path", "--get-regexp", keys], b"");
        let printed = String::from_utf8_lossy(printed.as_deref().unwrap_or_default());
        let values = printed.split('\0').filter_map(|setting| setting.split_once('\n'));
        for (key, value) in values.chain([("core.hookspath", ".git/hooks")]) {
            if key == "core.hookspath" {
                let folder = real_path(&top.join(value));
                inputs.hooks.extend(HOOKS.split(' ').map(|hook| real_path(&folder.join(hook))));
                inputs.hooks.extend((!top.starts_with(&folder)).then_some(folder));
            } else {
                inputs.settings.push(real_path(&top.join(".git").join(value)));
            }
        }
        inputs.settings.retain(|file| !top.starts_with(file));
        inputs
    }

    pub(crate) fn paths_at(top: &Path) -> Vec<PathBuf> {
        let Self { hooks, settings } = Self::of(top);
        [hooks, settings].concat()
    }
}

pub(super) fn folded_names(path: &Path) -> Vec<String> {
    path.iter().map(|name| fold(&name.to_string_lossy()).into_owned()).collect()
}

/// One spelling for all names that macOS or Windows may treat as the same.
pub(super) fn fold(name: &str) -> Cow<'_, str> {
    let name = name.trim_end_matches(['.', ' ']);
    let is_folded = name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    // Through upper case, so that letters like ſ fold too.
    if is_folded { name.into() } else { name.to_uppercase().to_lowercase().into() }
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
