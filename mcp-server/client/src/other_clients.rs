//! Entries as other MCP clients write them.

use serde_json::Value;

/// Their keys, each with Helve's.
const KEYS: [(&str, &str); 4] =
    [("environment", "env"), ("httpUrl", "url"), ("serverUrl", "url"), ("transportType", "type")];

/// Rewrites `entry` in Helve's own shape. What is wrong in any shape stays as it is.
pub fn adapt(entry: &mut Value) {
    let Value::Object(fields) = entry else { return };
    for (theirs, own) in KEYS {
        if !fields.contains_key(own) {
            fields.remove(theirs).and_then(|value| fields.insert(own.to_owned(), value));
        }
    }
    if let Some(timeout) = fields.get("timeout").and_then(Value::as_u64).filter(|timeout| *timeout > 0) {
        // Most count in milliseconds, and some in seconds.
        let seconds = if timeout < 1000 { timeout } else { timeout.div_ceil(1000) };
        fields.entry("timeoutSeconds").or_insert(seconds.into());
        fields.remove("timeout");
    }
    let words = match fields.get("command") {
        Some(Value::Array(words)) => words.clone(),
        // A path may have a space in it, but the name of a program has none.
        Some(Value::String(line)) if line.split_once(' ').is_some_and(|(name, _)| !name.contains(['/', '\\', '$'])) => {
            shlex::split(line).unwrap_or_default().into_iter().map(Value::from).collect()
        }
        _ => Vec::new(),
    };
    if let [program, arguments @ ..] = &words[..] {
        fields.insert("command".to_owned(), program.clone());
        if let Value::Array(more) = fields.entry("args").or_insert(Value::Array(Vec::new())) {
            more.splice(..0, arguments.iter().cloned());
        }
    }
    for (key, value) in fields {
        match (key.as_str(), value) {
            ("args", Value::Array(items)) => items.iter_mut().for_each(adapt_text),
            ("env" | "headers", Value::Object(items)) => items.values_mut().for_each(adapt_text),
            ("command" | "cwd" | "url", text @ Value::String(_)) => adapt_text(text),
            _ => {}
        }
    }
}

fn adapt_text(value: &mut Value) {
    match value {
        Value::Number(_) | Value::Bool(_) => *value = value.to_string().into(),
        // opencode's variables have no `$`.
        Value::String(text) => *text = text.replace("${env:", "{env:").replace("{env:", "${env:"),
        _ => {}
    }
}
