//! An editor's settings, which lie over the user's file.

use std::collections::HashMap;

use helve_providers::Secret;
use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub struct Overlay {
    /// In the shape of `config.jsonc`.
    pub settings: Map<String, Value>,
    /// By provider.
    pub keys: HashMap<String, Secret>,
    /// Why nothing may be written or run, as the end of a sentence.
    pub read_only: Option<&'static str>,
}

/// Lists are joined, so that a rule in the editor never drops one in the file. Of two entries with one name, the
/// editor's stays.
pub(super) fn lay_over(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            above.into_iter().for_each(|(key, value)| lay_over(below.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(below), Value::Array(above)) => {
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
