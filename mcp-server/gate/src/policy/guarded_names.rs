//! The paths that are protected or secret by their names alone.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf, is_separator};
use std::sync::LazyLock;

use helve_workspace::real_path;

/// Files and folders that can run code or steer an agent, wherever they are in the workspace.
const PROTECTED: [&str; 22] = [
    ".git",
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

const SECRET_NAMES: [&str; 6] = [".env", ".envrc", ".netrc", ".pypirc", ".git-credentials", ".pgpass"];
const SECRET_STARTS: [&str; 5] = [".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const SECRET_ENDS: [&str; 7] = [".env", ".pem", ".key", ".p12", ".pfx", ".ppk", ".jks"];
const HARMLESS_ENDS: [&str; 5] = [".example", ".sample", ".template", ".dist", ".pub"];
const SECRET_FOLDERS: [&str; 3] = [".ssh", ".aws", ".gnupg"];

pub(super) fn has_protected_name(path: &Path) -> bool {
    static FOLDED: LazyLock<Vec<Vec<String>>> =
        LazyLock::new(|| PROTECTED.iter().map(|name| folded_names(Path::new(name))).collect());
    let names = folded_names(path);
    FOLDED.iter().any(|protected| names.windows(protected.len()).any(|window| window == protected))
}

/// Where the protected paths at the top of `root` really are, if links lead elsewhere. `AGENTS.md` is often one.
pub(super) fn linked_from(root: &Path) -> Vec<PathBuf> {
    let entries = LOADED_FOLDERS.iter().flat_map(|folder| fs::read_dir(root.join(folder))).flatten().flatten();
    let loaded = entries.flat_map(|entry| [entry.path().join("SKILL.md"), entry.path()]);
    let named = PROTECTED.iter().map(|name| root.join(name)).chain(loaded);
    named.filter_map(|path| Some(real_path(&path)).filter(|real| *real != path)).collect()
}

/// A search asks this of every file, so the path is split as bytes, which is quicker than by components.
pub(super) fn is_secret(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = fold(&name);
    let mut parts = path.as_os_str().as_encoded_bytes().split(|byte| is_separator(char::from(*byte)));
    let looks_secret = SECRET_NAMES.contains(&&*name)
        || SECRET_STARTS.iter().any(|start| name.starts_with(start))
        || SECRET_ENDS.iter().any(|end| name.ends_with(end))
        || parts.any(|part| SECRET_FOLDERS.iter().any(|folder| part.eq_ignore_ascii_case(folder.as_bytes())));
    looks_secret && !HARMLESS_ENDS.iter().any(|end| name.ends_with(end))
}

fn folded_names(path: &Path) -> Vec<String> {
    path.iter().map(|name| fold(&name.to_string_lossy()).into_owned()).collect()
}

/// One spelling for all that macOS or Windows may take as the same name.
fn fold(name: &str) -> Cow<'_, str> {
    let name = name.trim_end_matches(['.', ' ']);
    let is_folded = name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    // By way of upper case, so that letters like ſ fold too.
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

    #[test]
    fn secrets_are_told_from_their_templates() {
        for path in [".env", "api/.ENV.local", "prod.env", "tls/server.key", "id_ed25519", ".aws/credentials"] {
            assert!(is_secret(Path::new(path)), "{path}");
        }
        for path in [".env.example", "id_rsa.pub", "src/env.rs", "keys.md", ".env/lib/site.py"] {
            assert!(!is_secret(Path::new(path)), "{path}");
        }
    }
}
