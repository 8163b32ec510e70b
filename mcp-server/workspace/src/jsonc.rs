//! Edits to a settings file that leave its comments, layout and encoding alone.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::TextFile;

/// The new bytes of the file `name`. `change` returns `None` if a setting that it needs is of the wrong type.
pub fn edit(name: &str, before: &[u8], change: impl FnOnce(&CstObject) -> Option<()>) -> Result<Vec<u8>, String> {
    let file = TextFile::decode(before).ok_or_else(|| format!("{name} is not text. Save it as UTF-8."))?;
    let root = CstRootNode::parse(&file.text, &ParseOptions::default())
        .map_err(|error| format!("{name} has a mistake: {error}. Correct it first."))?;
    let changed = root.object_value_or_create().as_ref().and_then(change);
    changed.ok_or_else(|| format!("{name} has a value of the wrong type. `helve doctor` shows where."))?;
    file.encode(&root.to_string())
        .map_err(|character| format!("{name}'s encoding has no {character}. Save it as UTF-8."))
}

pub fn input_of(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input_of).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, value)| (key, input_of(value))).collect())
        }
    }
}
