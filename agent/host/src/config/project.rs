use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use helve_conversation::AgentDefinition;
use helve_gate::Rules;
use helve_providers::Notify;
use schemars::JsonSchema;
use serde::Deserialize;

use super::file::ConfigFile;

/// A project's `helve.jsonc`. It can forbid things, add agents and suggest a check and servers, and can allow nothing.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(title = "Helve project settings")]
pub struct ProjectConfig {
    pub permissions: ProjectPermissions,
    /// A compiler or linter to run after the agent's edits, once the user has approved it.
    pub check_command: Option<String>,
    /// More agents, by name.
    pub agents: BTreeMap<String, AgentDefinition>,
    /// Other MCP servers, by name. Each is used only once the user has approved its entry.
    pub mcp_servers: BTreeMap<String, helve_client::Entry>,
    #[serde(skip)]
    pub file: PathBuf,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProjectPermissions {
    /// Added to the user's own.
    pub deny: Rules,
}

impl ProjectConfig {
    pub(super) fn read(file: &mut ConfigFile, notify: Notify<'_>) -> Result<Self> {
        file.adapt_servers(notify);
        let (config, unknown) = file.read()?;
        for key in unknown {
            let problem = "is ignored: a project may set only `permissions.deny`, `checkCommand`, `agents` and \
                `mcpServers`. The rest belongs in your own config.jsonc";
            notify(file.about(&key, problem));
        }
        Ok(config)
    }
}
