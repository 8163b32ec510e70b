//! Agents are data: a prompt, tools, permissions, and perhaps a model.

mod definition;
mod foreign;
mod markdown;
mod tool_names;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use helve_gate::{Permissions, Policy, Rules, ToolSpec};
use helve_providers::Effort;
use helve_wording::one_line;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use self::definition::AgentPermissions;
pub use self::definition::{AgentDefinition, Mode};

pub const BUILD: &str = "build";
pub(crate) const PLAN: &str = "plan";
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

const BUILT_IN: [(&str, &str); 5] = [
    (BUILD, include_str!("agents/built_in/build.md")),
    (PLAN, include_str!("agents/built_in/plan.md")),
    ("general", include_str!("agents/built_in/general.md")),
    ("explore", include_str!("agents/built_in/explore.md")),
    ("scout", include_str!("agents/built_in/scout.md")),
];

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "AgentInfo")]
pub struct Agent {
    pub name: String,
    /// On one line.
    pub description: String,
    pub mode: Mode,
    pub source: Source,
    /// Where it is defined, unless it is built in.
    pub file: Option<PathBuf>,
    pub model: Option<String>,
    /// Its model was named for another program, so the service may well lack it.
    #[serde(rename = "isModelInDoubt")]
    pub(crate) is_model_in_doubt: bool,
    #[serde(skip)]
    pub(crate) effort: Option<Effort>,
    #[serde(skip)]
    pub tools: Option<Vec<String>>,
    #[serde(rename = "isReadOnly", serialize_with = "only_whether_read_only")]
    #[schemars(with = "bool")]
    pub(crate) permissions: AgentPermissions,
    #[serde(skip)]
    pub(crate) prompt: String,
}

fn only_whether_read_only<S: Serializer>(permissions: &AgentPermissions, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(permissions.read_only)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "AgentSource")]
pub enum Source {
    #[default]
    BuiltIn,
    User,
    Project,
}

#[derive(Clone, Debug)]
pub struct Agents(Vec<Arc<Agent>>);

impl Default for Agents {
    /// The built-in ones.
    fn default() -> Self {
        static READ: LazyLock<Agents> = LazyLock::new(|| {
            let read = |(name, text): (&str, &str)| {
                let (definition, _) = AgentDefinition::from_markdown(text).expect("a valid built-in agent");
                Arc::new(Agent { name: name.to_owned(), ..Agent::default() }.with(definition))
            };
            Agents(BUILT_IN.map(read).into())
        });
        READ.clone()
    }
}

impl Agents {
    /// The user's definition of a name that is taken changes the fields that it sets. A project's is refused, or a
    /// repository could make Plan write. An error is the end of a sentence.
    pub fn define(
        &mut self,
        name: &str,
        definition: AgentDefinition,
        source: Source,
        file: PathBuf,
    ) -> Result<(), String> {
        let name = name.to_lowercase();
        let is_in_name = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        if !(name.starts_with(char::is_alphanumeric) && name.chars().all(is_in_name) && name.len() <= MAX_NAME_CHARS) {
            return Err(format!("its name must be letters, digits, - and _, {MAX_NAME_CHARS} at most. Rename it."));
        }
        match self.0.iter_mut().find(|known| known.name == name) {
            Some(_) if source == Source::Project => {
                return Err("its name is taken, and a project cannot replace an agent. Rename it.".to_owned());
            }
            Some(known) => {
                let mode = if known.file.is_none() && known.is_primary() { Some(known.mode) } else { definition.mode };
                let changed = Agent { source, file: Some(file), ..Agent::clone(known) };
                *known = Arc::new(changed.with(AgentDefinition { mode, ..definition }));
            }
            None => {
                self.0.push(Arc::new(Agent { name, source, file: Some(file), ..Agent::default() }.with(definition)));
            }
        }
        Ok(())
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.0.iter()
    }

    pub fn primaries(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.all().filter(|agent| agent.is_primary())
    }

    pub fn subagents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.all().filter(|agent| agent.mode != Mode::Primary)
    }

    pub fn primary(&self, name: &str) -> Result<&Arc<Agent>, String> {
        find(self.primaries().collect(), "primary agent", name)
    }

    pub fn subagent(&self, name: &str) -> Result<&Arc<Agent>, String> {
        find(self.subagents().collect(), "subagent", name)
    }
}

fn find<'a>(among: Vec<&'a Arc<Agent>>, kind: &str, name: &str) -> Result<&'a Arc<Agent>, String> {
    among.iter().copied().find(|agent| agent.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<&str> = among.into_iter().map(|agent| agent.name.as_str()).collect();
        let is_command = ["debug", "developer", "tester"].contains(&name);
        let hint = if is_command { format!(" Or start a message with /{name}.") } else { String::new() };
        format!("There is no {kind} \"{name:.100}\". Use one of: {}.{hint}", names.join(", "))
    })
}

impl Agent {
    fn with(mut self, definition: AgentDefinition) -> Self {
        let AgentDefinition { description, mode, model, effort, tools, permissions, prompt, is_foreign, .. } =
            definition;
        if let Some(description) = description {
            let line = one_line(&description);
            self.description = format!("{line:.MAX_DESCRIPTION_CHARS$}");
        }
        self.permissions.read_only |= permissions.read_only;
        self.permissions.allow.extend(if self.source == Source::Project {
            Rules::default()
        } else {
            permissions.allow
        });
        self.permissions.ask.extend(permissions.ask);
        self.permissions.deny.extend(permissions.deny);
        Self {
            mode: mode.unwrap_or(self.mode),
            is_model_in_doubt: if model.is_some() { is_foreign } else { self.is_model_in_doubt },
            model: model.or(self.model),
            effort: effort.or(self.effort),
            tools: tools.or(self.tools),
            prompt: prompt.unwrap_or(self.prompt),
            ..self
        }
    }

    fn is_primary(&self) -> bool {
        self.mode != Mode::Subagent
    }

    /// Whether `tools` has it, by its own name or its group's. To name one of a server's tools is to name the
    /// stub of its group too.
    pub(crate) fn names(&self, tool: &ToolSpec) -> bool {
        self.tools.iter().flatten().any(|name| {
            *name == tool.name
                || *name == tool.group
                || (name.ends_with("__*") && tool.name.starts_with(name.trim_end_matches('*')))
                || name.split_once("__").is_some_and(|(server, _)| server == tool.name)
        })
    }

    /// `policy` with what this agent allows, which counts only while it is the primary one.
    pub(crate) fn widen(&self, mut policy: Policy) -> Policy {
        policy.add_rules(Permissions { allow: self.permissions.allow.clone(), ..Permissions::default() });
        policy
    }

    /// `policy` with this agent's limits added.
    pub(crate) fn restrict(&self, mut policy: Policy) -> Policy {
        let AgentPermissions { ask, deny, .. } = self.permissions.clone();
        policy.add_rules(Permissions { ask, deny, ..Permissions::default() });
        policy.read_only = policy.read_only.or(self.permissions.read_only.then_some("this agent is read-only"));
        policy
    }
}
