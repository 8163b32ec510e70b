//! Finds the agents that the user and the projects define.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use helve_conversation::{AgentDefinition, Agents, Source};
use helve_gate::{Gate, Place, Verdict};
use helve_providers::Notify;
use helve_workspace::{MIB, PlainText, TextFile, Workspace, real_path};

use crate::Host;
use crate::config::{Config, PROJECT_FILE};

const PROJECT_FOLDER: &str = ".helve/agents";
const MAX_FILES: usize = 200;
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

impl Host {
    /// One with a mistake is left out, with a warning.
    pub fn agents(&self, config: &Config, notify: Notify<'_>) -> Agents {
        let mut found = Found { agents: Agents::default(), gate: self.gate_under(config), notify };
        found.add_settings(&config.user.agents, Source::User, &self.home.config_file());
        found.add_folder(&self.home.agents_folder(), Source::User);
        for root in self.workspace().roots() {
            let file = root.join(PROJECT_FILE);
            for project in config.projects.iter().filter(|project| project.file == file) {
                found.add_settings(&project.agents, Source::Project, &file);
            }
            found.add_folder(&root.join(PROJECT_FOLDER), Source::Project);
        }
        found.agents
    }
}

pub(crate) fn dependency_folders() -> Vec<PathBuf> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let folders = DEPENDENCY_FOLDERS.iter().map(|folder| home.join(folder));
    folders.filter(|folder| folder.is_dir()).map(|folder| real_path(&folder)).collect()
}

struct Found<'a> {
    agents: Agents,
    gate: Gate,
    notify: Notify<'a>,
}

impl Found<'_> {
    fn add_settings(&mut self, definitions: &BTreeMap<String, AgentDefinition>, source: Source, file: &Path) {
        for (name, definition) in definitions {
            self.add(name, Ok(definition.clone()), source, file);
        }
    }

    fn add_folder(&mut self, folder: &Path, source: Source) {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<PathBuf> =
            entries.filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"))).collect();
        files.sort();
        if files.len() > MAX_FILES {
            (self.notify)(format!("Only the first {MAX_FILES} agents in {} are read.", folder.display()));
        }
        for file in files.iter().take(MAX_FILES) {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            // Such as the `._NAME.md` that macOS leaves in archives.
            if !name.starts_with('.') && !name.eq_ignore_ascii_case("readme") {
                self.add(&name, self.read(file, source), source, file);
            }
        }
    }

    fn read(&self, file: &Path, source: Source) -> Result<AgentDefinition, String> {
        let real = real_path(file);
        // The user's own may be a link to anywhere. A project's stays in the workspace, and under its rules.
        let workspace = match (source, real.parent()) {
            (Source::User, Some(folder)) => Workspace::beside(folder).map_err(|error| error.to_string())?,
            _ => self.gate.workspace().clone(),
        };
        let path = workspace.resolve(&real.to_string_lossy()).map_err(|error| error.to_string())?;
        let place = Place { absolute: &real, relative: path.relative() };
        if source == Source::Project && self.gate.policy().reading(place) > Verdict::Default {
            return Err("`permissions` does not let it be read unasked.".to_owned());
        }
        let bytes = path.read(MIB).map_err(|error| error.to_string())?;
        let text = TextFile::decode(&bytes).ok_or("it is not text. Save it as UTF-8.")?.text;
        let (definition, unknown) = AgentDefinition::from_markdown(PlainText::new(&text).as_str())?;
        for key in unknown {
            (self.notify)(format!("{}: `{key}` is not a field of an agent, and is ignored.", file.display()));
        }
        Ok(definition)
    }

    fn add(&mut self, name: &str, definition: Result<AgentDefinition, String>, source: Source, file: &Path) {
        let agent = format!("agent {name:.100} in {}", file.display());
        let added = definition.and_then(|definition| {
            if source == Source::Project && !definition.permissions.allow.is_empty() {
                (self.notify)(format!("`permissions.allow` of the {agent} is ignored: a project can allow nothing."));
            }
            let registry = self.gate.registry();
            let is_known = |name: &&String| {
                registry.spec(name).is_ok()
                    || registry.is_on_demand(name)
                    || registry.specs().any(|tool| **name == tool.group)
            };
            for unknown in definition.tools.iter().flatten().filter(|name| !is_known(name)) {
                (self.notify)(format!(
                    "The {agent} names \"{unknown:.100}\", which is no tool. See `helve tools list`."
                ));
            }
            self.agents.define(name, definition, source, file.to_owned())
        });
        if let Err(problem) = added {
            (self.notify)(format!("Skipped the {agent}: {problem}"));
        }
    }
}
