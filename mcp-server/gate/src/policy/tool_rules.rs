use schemars::JsonSchema;
use serde::Deserialize;

/// A tool of another MCP server, as `SERVER__TOOL`. A last `*` stands for any ending.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ToolRule(String);

impl TryFrom<String> for ToolRule {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_rule = (text.contains("__") || text.ends_with('*')) && !text.trim_end_matches('*').contains(['*', ' ']);
        is_rule.then_some(Self(text)).ok_or("a rule names a server's tool as SERVER__TOOL, or all of them as SERVER__*")
    }
}

impl ToolRule {
    pub(super) fn covers(&self, tool: &str) -> bool {
        self.0.strip_suffix('*').map_or(self.0 == tool, |start| tool.starts_with(start))
    }
}
