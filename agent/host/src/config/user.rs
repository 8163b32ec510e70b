use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Component, PathBuf};

use anyhow::{Result, bail};
use helve_conversation::AgentDefinition;
use helve_debugger::AdapterConfig;
use helve_gate::{Guidance, Permissions, SandboxSettings};
use helve_providers::{Effort, ModelProfile, Notify};
use helve_workflows::GoalSettings;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::file::ConfigFile;
use super::provider::ProviderConfig;
use super::user_path::{UserPath, absolute};

pub(crate) const CONTEXT_SIZES: RangeInclusive<u64> = 256..=100_000_000;
const STEPS: RangeInclusive<u64> = 1..=10_000;
const TOKENS: RangeInclusive<u64> = 0..=1_000_000_000;
const CONVERSATIONS: RangeInclusive<u64> = 1..=100_000;
const COUNTS: [(&str, RangeInclusive<u64>); 4] =
    [("maxToolSteps", STEPS), ("tokenBudget", TOKENS), ("reasoningLimit", TOKENS), ("historyLimit", CONVERSATIONS)];

/// The user's `config.jsonc`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(title = "Helve user settings")]
pub struct UserConfig {
    /// Model services. With none, a local one is looked for.
    pub providers: Vec<ProviderConfig>,
    /// The provider to use, by name. By default, the first.
    pub provider: Option<String>,
    /// The model to use, as `MODEL` or `PROVIDER/MODEL`.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// Lets the built-in agent write without asking. It covers neither commands nor MCP clients.
    pub auto_approve_writes: bool,
    /// Replies in one turn. By default, 50.
    #[schemars(range(min = *STEPS.start(), max = *STEPS.end()))]
    pub max_tool_steps: Option<u32>,
    /// New tokens in one turn, not counting what each request resends. By default 200,000, and 0 is no limit.
    #[schemars(range(max = *TOKENS.end()))]
    pub token_budget: Option<u64>,
    /// Tokens of reasoning in one reply. By default 20,000, and 0 is no limit.
    #[schemars(range(max = *TOKENS.end()))]
    pub reasoning_limit: Option<u64>,
    /// Makes room when the context is full, so that the turn goes on. By default, true. With false, the turn ends.
    pub auto_compact: Option<bool>,
    /// Context windows in tokens (256 to 100,000,000), by `MODEL` or `PROVIDER/MODEL`.
    pub context_sizes: BTreeMap<String, u64>,
    /// Profiles by `MODEL` or `PROVIDER/MODEL`. By default a model is `small` if its service says that it has under
    /// 5 billion parameters.
    pub model_profiles: BTreeMap<String, ModelProfile>,
    /// How many conversations each workspace keeps. By default, all of them.
    #[schemars(range(min = *CONVERSATIONS.start(), max = *CONVERSATIONS.end()))]
    pub history_limit: Option<usize>,
    /// A compiler or linter to run after the agent's edits. A project's own comes first, once it is approved.
    pub check_command: Option<String>,
    /// More agents by name, or changes to built-in ones.
    pub agents: BTreeMap<String, AgentDefinition>,
    /// The names of instruction files. By default, `AGENTS.md`. An absolute path, or one from `~/`, is a file of yours.
    pub instruction_files: Option<Vec<PathBuf>>,
    /// More folders of skills, such as `.claude/skills`. A relative one counts in a project and in your home folder.
    pub skill_folders: Option<Vec<PathBuf>>,
    /// More folders of agents, such as `.claude/agents`. A relative one counts in a project and in your home folder.
    pub agent_folders: Option<Vec<PathBuf>>,
    pub permissions: Permissions,
    pub sandbox: SandboxSettings,
    pub mcp: McpConfig,
    /// Other MCP servers, by name. Their tools are offered as `NAME__TOOL`.
    pub mcp_servers: BTreeMap<String, helve_client::Entry>,
    /// The registry in which to search for MCP servers. By default, the official one.
    pub mcp_registry: Option<String>,
    pub serve: ServeConfig,
    pub goals: GoalSettings,
    /// Chromium or Chrome, for `screenshot_page`. By default, the one on the PATH.
    pub browser_path: Option<UserPath>,
    /// More debug adapters for when no editor has one, by the `type` that names them in `launch.json`.
    pub debug_adapters: BTreeMap<String, AdapterConfig>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct McpConfig {
    /// The MCP endpoint's port on 127.0.0.1. By default, 4923.
    pub port: Option<u16>,
    /// Starts the MCP endpoint when the editor opens a workspace.
    pub auto_start: bool,
    /// The MCP endpoint's bearer token. Left out or empty, each workspace has a generated one.
    pub auth_token: Option<String>,
    /// Lets MCP clients write without asking.
    pub auto_approve_writes: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServeConfig {
    /// The port on which the chat is served to browsers. By default, the first free one from 4930.
    pub port: Option<u16>,
    /// The address to listen on. By default, 127.0.0.1. The traffic is not encrypted.
    pub host: Option<String>,
    /// The address that browsers use, if a proxy such as Tailscale Serve is in front.
    pub public_url: Option<String>,
}

impl UserConfig {
    pub fn provider_named(&self, name: &str) -> Option<&ProviderConfig> {
        self.providers.iter().find(|provider| provider.name == name)
    }

    pub(crate) fn guidance(&self) -> Guidance {
        let resolve = |path: &PathBuf| {
            let relative = || path.components().filter(|part| *part != Component::CurDir).collect();
            absolute(path).map_or_else(relative, |path| helve_workspace::real_path(&path))
        };
        let resolved = |paths: &Option<Vec<PathBuf>>| Some(paths.as_ref()?.iter().map(resolve).collect());
        Guidance {
            instruction_files: resolved(&self.instruction_files).unwrap_or(Guidance::default().instruction_files),
            skill_folders: resolved(&self.skill_folders).unwrap_or_default(),
            agent_folders: resolved(&self.agent_folders).unwrap_or_default(),
        }
    }

    pub(super) fn read(file: &mut ConfigFile, notify: Notify<'_>) -> Result<Self> {
        for (key, problem) in file.value.as_object_mut().map(drop_bad_counts).unwrap_or_default() {
            notify(file.about(&key, &problem));
        }
        file.adapt_servers(notify);
        let (config, unknown): (Self, _) = file.read()?;
        for key in unknown {
            notify(file.about(&key, &format!("is not a setting, and is ignored{}", hint(&key))));
        }
        for (index, provider) in config.providers.iter().enumerate() {
            let earlier = &config.providers[..index];
            let problem = if earlier.iter().any(|other| other.name == provider.name) {
                Some(("name", "is also the name of an earlier provider. Give each its own".to_owned()))
            } else {
                provider.problem()
            };
            if let Some((key, problem)) = problem {
                bail!(file.about(format!("providers[{index}].{key}").trim_end_matches('.'), &problem));
            }
        }
        if let Some(index) = config.sandbox.writable.iter().position(|folder| absolute(folder).is_none()) {
            bail!(file.about(&format!("sandbox.writable[{index}]"), "must be absolute, or start with ~/"));
        }
        Ok(config)
    }
}

/// A bad limit is not worth refusing to start for. Returns each dropped key with its problem.
fn drop_bad_counts(settings: &mut Map<String, Value>) -> Vec<(String, String)> {
    let mut dropped = Vec::new();
    let mut keep = |key: String, value: &Value, range: &RangeInclusive<u64>| {
        let is_good = value.as_u64().is_some_and(|number| range.contains(&number));
        let problem = || format!("is ignored: it must be a whole number from {} to {}", range.start(), range.end());
        dropped.extend((!is_good).then(|| (key, problem())));
        is_good
    };
    settings.retain(|key, value| match (key.as_str(), value) {
        ("contextSizes", Value::Object(sizes)) => {
            sizes.retain(|model, size| keep(format!("contextSizes.{model}"), size, &CONTEXT_SIZES));
            true
        }
        (_, value) => {
            COUNTS.iter().find(|(name, _)| name == key).is_none_or(|(_, range)| keep(key.clone(), value, range))
        }
    });
    dropped
}

fn hint(key: &str) -> String {
    let name = key.rsplit('.').next().unwrap_or(key);
    if name.eq_ignore_ascii_case("apiKey") {
        return ". Keys do not belong in settings: use `helve keys set`, `apiKeyEnv` or `apiKeyCommand`".to_owned();
    }
    let schema = schemars::schema_for!(UserConfig).to_value();
    let holder = match key.split(['.', '[']).next() {
        Some("providers") => &schema["$defs"]["ProviderConfig"],
        Some("goals") => &schema["$defs"]["GoalSettings"],
        Some("mcp") => &schema["$defs"]["McpConfig"],
        Some("serve") => &schema["$defs"]["ServeConfig"],
        _ => &schema,
    };
    let known = holder["properties"].as_object().into_iter().flat_map(Map::keys);
    let nearest = known.map(|known| (strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase()), known)).min();
    nearest
        .filter(|(distance, _)| *distance <= 2)
        .map(|(_, known)| format!(". Perhaps you mean `{known}`"))
        .unwrap_or_default()
}
