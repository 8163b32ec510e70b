//! An agent as it is written down: in the settings, or as a Markdown file.

use helve_gate::Rules;
use helve_providers::Effort;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An unknown key is a mistake, so that a typo cannot drop a limit.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentDefinition {
    /// What it is for. A model picks a subagent by this.
    pub description: Option<String>,
    pub mode: Option<Mode>,
    /// As `MODEL` or `PROVIDER/MODEL`. By default, its caller's.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// Names of tools, or of their groups. By default, its caller's.
    pub tools: Option<Vec<String>>,
    pub permissions: AgentPermissions,
    /// Added to Helve's own instructions.
    pub prompt: Option<String>,
    /// It was written for another program, so it may name tools and models that are not to be had here.
    #[serde(skip)]
    pub is_foreign: bool,
    /// The `name` in its file, by which Claude Code calls the agent.
    #[serde(skip)]
    pub written_name: Option<String>,
}

/// `primary` is one that the user talks to, `subagent` one that is given tasks, and `all`, the default, is both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "AgentMode")]
pub enum Mode {
    Primary,
    Subagent,
    #[default]
    All,
}

/// Added to the rules in `permissions`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AgentPermissions {
    /// It can change and run nothing, whatever else allows it.
    pub read_only: bool,
    /// Counts only for an agent of the user's own, and never while it is a subagent.
    pub allow: Rules,
    pub ask: Rules,
    pub deny: Rules,
}
