//! Notices files that were written for other agents. They are read only once the user has said so.

use std::path::Path;

use helve_gate::Guidance;
use helve_providers::Notify;
use helve_workspace::{Digest, private, real_path};
use serde_json::json;

use crate::Host;
use crate::config::Config;

const INSTRUCTION_FILES: [&str; 9] = [
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "~/.claude/CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    "CONVENTIONS.md",
];
const SKILL_FOLDERS: [&str; 6] =
    [".claude/skills", ".cline/skills", ".github/skills", ".opencode/skills", ".opencode/skill", ".cursor/skills"];
const AGENT_FOLDERS: [&str; 5] =
    [".claude/agents", ".github/agents", ".opencode/agents", ".opencode/agent", ".cursor/agents"];

impl Host {
    /// What there is, and the settings that would turn it on. A setting that the user has made is left alone.
    pub fn other_set_ups(&self, config: &Config) -> Option<String> {
        let home = std::env::home_dir().unwrap_or_default();
        let project: Vec<&Path> = Guidance::folders(self.workspace()).into_iter().map(|(folder, _)| folder).collect();
        // It may only be a link to what Helve reads anyway.
        let is_in = |folder: &Path, name: &str, own: &str| {
            folder.join(name).exists() && real_path(&folder.join(name)) != real_path(&folder.join(own))
        };
        let user = &config.user;
        let mut settings = Vec::new();
        let mut names = Vec::new();
        for (key, chosen, usual, own) in [
            ("instructionFiles", &user.instruction_files, &INSTRUCTION_FILES[..], "AGENTS.md"),
            ("skillFolders", &user.skill_folders, &SKILL_FOLDERS, ".agents/skills"),
            ("agentFolders", &user.agent_folders, &AGENT_FOLDERS, ".helve/agents"),
        ] {
            let is_folder = own.contains('/');
            let exists = |name: &&str| match name.strip_prefix("~/") {
                Some(below) => home.join(below).exists(),
                None => project.iter().any(|folder| is_in(folder, name, own)) || (is_folder && is_in(&home, name, own)),
            };
            let found = usual.iter().copied().filter(|_| chosen.is_none()).filter(exists);
            let to_list = |name: &str| if is_folder { vec![name.to_owned()] } else { files_at(&project, name) };
            let found: Vec<String> = found.flat_map(to_list).collect();
            if !found.is_empty() {
                let kept = (!is_folder).then(|| own.to_owned());
                settings.push(format!("\"{key}\": {}", json!(kept.iter().chain(&found).collect::<Vec<_>>())));
                names.extend(found);
            }
        }
        let file = self.home.config_file();
        (!names.is_empty()).then(|| {
            format!(
                "Helve does not read what is there for other agents: {}. To use it, add this to {}:\n{}",
                names.join(", "),
                file.display(),
                settings.join(", ")
            )
        })
    }

    /// Once in each workspace, unless more turns up.
    pub(crate) fn mention_other_set_ups(&self, config: &Config, notify: Notify<'_>) {
        let Some(notice) = self.other_set_ups(config) else { return };
        let marker = self.data.join("told").join(Digest::of(&notice).to_string());
        if !marker.exists() {
            notify(notice);
            let _ = private::create_file(&marker, b"");
        }
    }
}

/// `name` itself or, since `.clinerules` may be a folder, the Markdown files in it.
fn files_at(project: &[&Path], name: &str) -> Vec<String> {
    let Some(entries) = project.iter().find_map(|folder| folder.join(name).read_dir().ok()) else {
        return vec![name.to_owned()];
    };
    let files = entries.flatten().map(|entry| entry.path()).filter(|path| path.extension() == Some("md".as_ref()));
    let mut names: Vec<_> = files.filter_map(|path| Some(format!("{name}/{}", path.file_name()?.to_str()?))).collect();
    names.sort();
    names
}
