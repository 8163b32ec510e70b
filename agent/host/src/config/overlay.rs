//! An editor's settings, which override the user's file.

use std::collections::HashMap;

use helve_providers::Secret;
use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub struct Overlay {
    /// In the shape of `config.jsonc`.
    pub settings: Map<String, Value>,
    /// By provider.
    pub keys: HashMap<String, Secret>,
    /// By provider, the address that its key was given for.
    pub key_addresses: HashMap<String, String>,
    /// Why nothing may be written or run, as the end of a sentence.
    pub read_only: Option<&'static str>,
    /// How many overlays came before it.
    pub revision: u64,
}

/// Lists in these are joined, so that a rule in the editor never drops one in the file. Any other list is one value.
const JOINED: [&str; 4] = ["permissions", "providers", "testPaths", "writable"];
/// An entry of these says what to run, so two entries are never merged.
const REPLACED_BY_NAME: [&str; 2] = ["debugAdapters", "mcpServers"];

/// Of two entries with one name, the editor's stays.
pub(super) fn lay_over(below: &mut Value, above: Value) {
    lay_over_at("", false, below, above);
}

fn lay_over_at(key: &str, is_in_joined: bool, below: &mut Value, above: Value) {
    let joins = is_in_joined || JOINED.contains(&key);
    match (below, above) {
        (Value::Object(below), Value::Object(above)) if REPLACED_BY_NAME.contains(&key) => below.extend(above),
        (Value::Object(below), Value::Object(above)) => {
            for (key, value) in above {
                lay_over_at(&key, joins, below.entry(&key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(below), Value::Array(above)) if joins => {
            let is_replaced =
                |item: &Value| item.get("name").is_some_and(|name| above.iter().any(|new| new["name"] == *name));
            below.retain(|item| !is_replaced(item));
            below.splice(..0, above);
        }
        (below, above) => *below = above,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_line_or_a_set_of_tools_is_replaced_whole() {
        let mut settings = json!({ "mcpServers": { "a": { "command": "x", "args": ["1"] } }, "agents": { "b": { "tools": ["files", "web"] } } });
        let editor =
            json!({ "mcpServers": { "a": { "url": "http://localhost" } }, "agents": { "b": { "tools": ["files"] } } });
        lay_over(&mut settings, editor.clone());
        assert_eq!(settings, editor);
    }

    #[test]
    fn the_editor_wins_but_drops_no_rule() {
        let mut settings = json!({
            "model": "old", "maxToolSteps": 3, "permissions": { "deny": { "read": ["a"] } },
            "providers": [{ "name": "x", "apiKeyEnv": "X" }, { "name": "y" }],
        });
        let editor = json!({
            "model": "new", "permissions": { "deny": { "read": ["b"] } },
            "providers": [{ "name": "x", "kind": "groq" }],
        });
        lay_over(&mut settings, editor);
        let expected = json!({
            "model": "new", "maxToolSteps": 3, "permissions": { "deny": { "read": ["b", "a"] } },
            "providers": [{ "name": "x", "kind": "groq" }, { "name": "y" }],
        });
        assert_eq!(settings, expected);
    }
}
