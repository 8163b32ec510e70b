//! Reads an agent's Markdown file.

use helve_tools::frontmatter::Document;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::definition::AgentDefinition;
use super::foreign;

const FIELDS: [&str; 6] = ["description", "mode", "model", "effort", "tools", "permissions"];
/// Other agents' files have these, and nothing is lost by passing over them.
const LABELS: &str = "argument-hint author category color handoffs id license metadata name tags target type version";
/// Claude Code's names for kinds of model.
const MODEL_ALIASES: [&str; 4] = ["fable", "haiku", "opus", "sonnet"];
const LIMITS: [&str; 5] = ["disallowedTools", "permission", "permissionMode", "permissions", "tools"];
const LIMITING_WORDS: [&str; 5] = ["ask", "deny", "only", "permission", "tool"];

impl AgentDefinition {
    /// Also returns the keys that it does not have. `text` has LF endings.
    pub fn from_markdown(text: &str) -> Result<(Self, Vec<String>), String> {
        let document = Document::parse(text)?;
        let word = |key| Ok(document.text(key).map(|word| word.to_lowercase()).into());
        let permissions = document.value("permissions").map(|permissions| match permissions.as_str() {
            Some("read-only") => json!({ "readOnly": true }),
            _ if foreign::are_by_tool(&permissions) => Value::Null,
            _ => permissions,
        });
        let model = document.text("model").filter(|name| name != "inherit");
        // Copilot's `agent` is a kind of chat.
        let mode = word("mode").map(|mode: Value| if mode == "agent" { Value::Null } else { mode });
        let mut definition = Self {
            description: document.text("description"),
            mode: field("mode", mode, "Write primary, subagent or all.")?,
            is_foreign: model
                .as_ref()
                .is_some_and(|name| MODEL_ALIASES.contains(&&**name) || name.contains([' ', '['])),
            model,
            effort: field("effort", word("effort"), "")?,
            tools: None,
            written_name: document.text("name"),
            permissions: field("permissions", permissions, "Write read-only, or rules as in the settings.")?
                .unwrap_or_default(),
            prompt: Some(document.body.trim().to_owned()).filter(|body| !body.is_empty()),
        };
        check_limits(&document)?;
        foreign::apply(&document, &mut definition)?;
        let is_known = |key: &&str| {
            FIELDS.iter().chain(&foreign::FIELDS).any(|field| field == key)
                || LABELS.split(' ').any(|label| label == *key)
        };
        let mut unknown: Vec<String> = document.keys().filter(|key| !is_known(key)).map(str::to_owned).collect();
        unknown.sort();
        unknown.dedup();
        // Such as `deny:` that has lost its indentation. To go on without it would allow what it forbids.
        if let Some(key) = unknown.iter().find(|key| may_be_limit(key)) {
            return Err(format!(
                "`{key}` is not a field. Use `tools`, or `permissions` with its rules indented below it."
            ));
        }
        Ok((definition, unknown))
    }
}

/// A slip of the keyboard must not drop a limit.
fn check_limits(document: &Document) -> Result<(), String> {
    if let Some(key) = LIMITS.iter().find(|limit| document.keys().filter(|key| key == *limit).count() > 1) {
        return Err(format!("`{key}` is given twice. Keep one, or merge them."));
    }
    let is_meant_as_limit = |line: &&str| {
        let words = line.trim_start_matches(|c: char| c.is_whitespace() || "-\"'".contains(c));
        let (key, rest) = words.split_at(words.find(|c: char| !c.is_alphabetic()).unwrap_or(words.len()));
        let has_colon = rest.trim_start_matches([' ', '"', '\'']).starts_with([':', '：', '=', ';']);
        // Indented words with no colon are more likely to be part of a description.
        (resembles_limit(key) || ["deny", "readOnly"].contains(&key))
            && (has_colon || words == *line || rest.trim() == "read-only")
    };
    document.loose_lines().find(is_meant_as_limit).map(str::trim).map_or(Ok(()), |line| {
        Err(format!("`{line:.100}` is not read as a field. Start its line with it, and follow it with a plain colon."))
    })
}

fn may_be_limit(unknown_key: &str) -> bool {
    LIMITING_WORDS.iter().any(|word| unknown_key.to_lowercase().contains(word)) || resembles_limit(unknown_key)
}

fn resembles_limit(key: &str) -> bool {
    LIMITS.iter().any(|limit| strsim::osa_distance(&key.to_lowercase(), &limit.to_lowercase()) <= limit.len() / 5)
}

fn field<T: DeserializeOwned>(key: &str, value: Result<Value, String>, advice: &str) -> Result<Option<T>, String> {
    let read = value.and_then(|value| serde_json::from_value(value).map_err(|error| error.to_string()));
    read.map_err(|problem| format!("its `{key}` is wrong: {problem:.300}. {advice}").trim_end().to_owned())
}
