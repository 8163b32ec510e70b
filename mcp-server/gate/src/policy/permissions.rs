//! The `permissions` setting.

use schemars::JsonSchema;
use serde::Deserialize;

use super::command_rules::CommandRule;
use super::host_rules::HostRule;
use super::path_rules::PathRule;
use super::tool_rules::ToolRule;

/// Rules on paths, commands, hosts and other servers' tools. `deny` wins over everything, also `--allow`, and `ask`
/// wins over `allow`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Permissions {
    /// Happens without asking.
    pub allow: Rules,
    /// Always asks.
    pub ask: Rules,
    /// Is refused.
    pub deny: Rules,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Paths, written as in `.gitignore`.
    pub read: Vec<PathRule>,
    /// Paths, written as in `.gitignore`.
    pub write: Vec<PathRule>,
    /// Commands, such as `cargo test`. A last word `*` stands for any further arguments.
    pub commands: Vec<CommandRule>,
    /// Hosts for `fetch_url`, such as `docs.rs`, `*.python.org` or `localhost:8080`.
    pub network: Vec<HostRule>,
    /// Tools of other MCP servers, such as `github__get_issue` or `github__*`.
    pub tools: Vec<ToolRule>,
}

impl Permissions {
    pub fn extend(&mut self, more: Self) {
        self.allow.extend(more.allow);
        self.ask.extend(more.ask);
        self.deny.extend(more.deny);
    }
}

impl Rules {
    pub fn extend(&mut self, more: Self) {
        self.read.extend(more.read);
        self.write.extend(more.write);
        self.commands.extend(more.commands);
        self.network.extend(more.network);
        self.tools.extend(more.tools);
    }

    pub fn len(&self) -> usize {
        self.read.len() + self.write.len() + self.commands.len() + self.network.len() + self.tools.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}
