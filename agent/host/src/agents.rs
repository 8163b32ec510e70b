//! Finds the agents that the user and the projects define.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use helve_conversation::{AgentDefinition, Agents, Source};
use helve_gate::{Gate, Guidance, Place, Verdict};
use helve_providers::Notify;
use helve_workspace::{MIB, PlainText, TextFile, Workspace, real_path, walker};

use crate::Host;
use crate::config::{Config, PROJECT_FILE};

const PROJECT_FOLDER: &str = ".helve/agents";
const MAX_FILES: usize = 500;
/// Collections sort their agents into folders.
const MAX_DEPTH: usize = 3;

impl Host {
    /// One with a mistake is left out, with a warning.
    pub fn agents(&self, config: &Config, notify: Notify<'_>) -> Agents {
        let mut found = Found {
            agents: Agents::default(),
            gate: self.gate_under(config),
            config,
            notify,
            unknown_fields: BTreeMap::new(),
        };
        let others = config.user.guidance().agent_folders;
        let home = std::env::home_dir().map(|home| real_path(&home));
        found.add_settings(&config.user.agents, Source::User, &self.home.config_file());
        found.add_folder(&self.home.agents_folder(), None, false);
        for folder in home.iter().flat_map(|home| others.iter().map(|folder| home.join(folder))) {
            found.add_folder(&folder, None, true);
        }
        for (folder, top) in Guidance::folders(self.workspace()) {
            let file = folder.join(PROJECT_FILE);
            for project in config.projects.iter().filter(|project| project.file == file) {
                found.add_settings(&project.agents, Source::Project, &file);
            }
            found.add_folder(&folder.join(PROJECT_FOLDER), Some(top), false);
            for other in others.iter().filter(|other| other.is_relative() && Some(folder) != home.as_deref()) {
                found.add_folder(&folder.join(other), Some(top), true);
            }
        }
        for (key, files) in found.unknown_fields {
            let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
            notify(format!("{}{others}: `{key}` is not a field of an agent, and is ignored.", files[0].display()));
        }
        found.agents
    }
}

struct Found<'a> {
    agents: Agents,
    gate: Gate,
    config: &'a Config,
    notify: Notify<'a>,
    /// By unknown field, the files that have it. A collection has the same in all of its files.
    unknown_fields: BTreeMap<String, Vec<PathBuf>>,
}

impl Found<'_> {
    fn add_settings(&mut self, definitions: &BTreeMap<String, AgentDefinition>, source: Source, file: &Path) {
        for (name, definition) in definitions {
            self.add(name, Ok(definition.clone()), source, file);
        }
    }

    /// `top` is the folder that a project's files must stay in. The user's own have none.
    fn add_folder(&mut self, folder: &Path, top: Option<&Path>, is_foreign: bool) {
        if !folder.is_dir() {
            return;
        }
        // Hidden files are such as the `._NAME.md` that macOS leaves in archives.
        let entries = walker(folder).standard_filters(false).hidden(true).max_depth(Some(MAX_DEPTH)).build().flatten();
        let paths = entries.map(|entry| entry.path().to_owned());
        let mut files: Vec<PathBuf> =
            paths.filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md"))).collect();
        files.sort();
        if files.len() > MAX_FILES {
            (self.notify)(format!("Only the first {MAX_FILES} agents in {} are read.", folder.display()));
        }
        let source = if top.is_some() { Source::Project } else { Source::User };
        for file in files.iter().take(MAX_FILES) {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let copilots = stem.strip_suffix(".agent").or_else(|| stem.strip_suffix(".chatmode"));
            if !stem.eq_ignore_ascii_case("readme") {
                let definition = self.read(file, top).map(|definition| AgentDefinition {
                    is_foreign: definition.is_foreign || is_foreign || copilots.is_some(),
                    ..definition
                });
                let is_plain = |name: &String| {
                    name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
                };
                let written = definition.as_ref().ok().and_then(|definition| definition.written_name.clone());
                let name = written.filter(|name| is_foreign && copilots.is_none() && is_plain(name));
                let name = name.unwrap_or_else(|| copilots.unwrap_or(&stem).replace(['.', ' '], "-"));
                self.add(&name, definition, source, file);
            }
        }
    }

    fn read(&mut self, file: &Path, top: Option<&Path>) -> Result<AgentDefinition, String> {
        let real = real_path(file);
        // The user's own may be a link to anywhere. A project's stays in the project, and under its rules.
        let is_in_workspace = top.is_some() && self.gate.workspace().roots().any(|root| file.starts_with(root));
        let workspace = match top.or(real.parent()) {
            Some(folder) if !is_in_workspace => Workspace::beside(folder).map_err(|error| error.to_string())?,
            _ => self.gate.workspace().clone(),
        };
        let path = workspace.confine(&real).map_err(|error| error.to_string())?;
        let place = Place { absolute: &real, relative: path.relative() };
        if top.is_some() && self.gate.policy().reading(place) > Verdict::Default {
            return Err("`permissions` does not let it be read unasked.".to_owned());
        }
        let bytes = path.read(MIB).map_err(|error| error.to_string())?;
        let text = TextFile::decode(&bytes).ok_or("it is not text. Save it as UTF-8.")?.text;
        let (definition, unknown) = AgentDefinition::from_markdown(PlainText::new(&text).as_str())?;
        for key in unknown {
            self.unknown_fields.entry(key).or_default().push(file.to_owned());
        }
        Ok(definition)
    }

    fn add(&mut self, name: &str, definition: Result<AgentDefinition, String>, source: Source, file: &Path) {
        let agent = format!("agent {name:.100} in {}", file.display());
        let added = definition.and_then(|mut definition| {
            if source == Source::Project && !definition.permissions.allow.is_empty() {
                (self.notify)(format!("`permissions.allow` of the {agent} is ignored: a project can allow nothing."));
            }
            let registry = self.gate.registry();
            let is_known = |name: &&String| {
                registry.spec(name).is_ok()
                    || registry.is_on_demand(name)
                    || registry.specs().any(|tool| **name == tool.group)
            };
            let (known, unknown): (Vec<_>, Vec<_>) = definition.tools.iter().flatten().partition(is_known);
            let named =
                format!("\"{:.300}\"", unknown.iter().map(|name| name.as_str()).collect::<Vec<_>>().join("\", \""));
            match unknown.len() {
                0 => {}
                _ if known.is_empty() => {
                    return Err(format!("Helve has none of its tools, {named}. See `helve tools list`."));
                }
                // Such files name tools of several programs, each of which passes over the others'.
                _ if definition.is_foreign => {}
                _ => (self.notify)(format!("The {agent} names {named}, which is no tool. See `helve tools list`.")),
            }
            let provider = definition.model.as_deref().and_then(|model| Some(model.split_once('/')?.0));
            definition.is_foreign &= provider.is_none_or(|name| self.config.user.provider_named(name).is_none());
            self.agents.define(name, definition, source, file.to_owned())
        });
        if let Err(problem) = added {
            (self.notify)(format!("Skipped the {agent}: {problem}"));
        }
    }
}
