use anyhow::Result;
use helve_gate::Rules;
use helve_providers::Notify;
use schemars::JsonSchema;
use serde::Deserialize;

use super::file::ConfigFile;

/// A project's `helve.jsonc`. It can forbid things and suggest a check, and can allow nothing.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(title = "Helve project settings")]
pub struct ProjectConfig {
    pub permissions: ProjectPermissions,
    /// A compiler or linter to run after the agent's edits, once the user has approved it.
    pub check_command: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProjectPermissions {
    /// Added to the user's own.
    pub deny: Rules,
}

impl ProjectConfig {
    pub(super) fn read(file: &ConfigFile, notify: Notify<'_>) -> Result<Self> {
        let (config, unknown) = file.read()?;
        for key in unknown {
            notify(file.about(
                &key,
                "is ignored: a project may set only `permissions.deny` and \
             `checkCommand`. The rest belongs in your own config.jsonc",
            ));
        }
        Ok(config)
    }
}
