//! An agent as it is written down: in the settings, or as a Markdown file.

use helve_gate::Rules;
use helve_providers::Effort;
use helve_tools::frontmatter::Document;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// With two that other agents' files have, and that mean nothing here.
const FIELDS: [&str; 8] = ["description", "mode", "model", "effort", "tools", "permissions", "name", "color"];
const LIMITING_WORDS: [&str; 5] = ["ask", "deny", "only", "permission", "tool"];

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

impl AgentDefinition {
    /// Also returns the keys that it does not have. `text` has LF endings.
    pub fn from_markdown(text: &str) -> Result<(Self, Vec<String>), String> {
        let document = Document::parse(text)?;
        let word = |key| Ok(document.text(key).map(|word| word.to_lowercase()).into());
        let tools = document.value("tools").map(|tools| match tools {
            Value::String(list) => list.split([',', ' ', '\n']).filter(|name| !name.is_empty()).collect(),
            other => other,
        });
        let permissions = document.value("permissions").map(|permissions| match permissions.as_str() {
            Some("read-only") => json!({ "readOnly": true }),
            _ => permissions,
        });
        let definition = Self {
            description: document.text("description"),
            mode: field("mode", word("mode"), "Write primary, subagent or all.")?,
            model: document.text("model"),
            effort: field("effort", word("effort"), "")?,
            tools: field("tools", tools, "Write names with commas between them.")?,
            permissions: field("permissions", permissions, "Write read-only, or rules as in the settings.")?
                .unwrap_or_default(),
            prompt: Some(document.body.trim().to_owned()).filter(|body| !body.is_empty()),
        };
        let mut unknown: Vec<String> = document.keys().filter(|key| !FIELDS.contains(key)).map(str::to_owned).collect();
        unknown.sort();
        // Such as `deny:` that has lost its indentation. To go on without it would allow what it forbids.
        if let Some(key) =
            unknown.iter().find(|key| LIMITING_WORDS.iter().any(|word| key.to_lowercase().contains(word)))
        {
            return Err(format!(
                "`{key}` is not a field. Use `tools`, or `permissions` with its rules indented below it."
            ));
        }
        Ok((definition, unknown))
    }
}

fn field<T: DeserializeOwned>(key: &str, value: Result<Value, String>, advice: &str) -> Result<Option<T>, String> {
    let read = value.and_then(|value| serde_json::from_value(value).map_err(|error| error.to_string()));
    read.map_err(|problem| format!("its `{key}` is wrong: {problem:.300}. {advice}").trim_end().to_owned())
}
