//! Changes to the user's settings file.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use helve_workspace::{jsonc, private};
use jsonc_parser::cst::CstObject;
use serde_json::Value;

use super::file::ConfigFile;
use super::user::UserConfig;

/// Nothing is written unless the result is valid settings.
pub(crate) fn edit(path: &Path, change: impl FnOnce(&CstObject) -> Option<()>) -> Result<()> {
    let name = path.display().to_string();
    let before = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => b"{}\n".to_vec(),
        read => read.with_context(|| format!("Cannot read {name}"))?,
    };
    let after = jsonc::edit(&name, &before, change).map_err(anyhow::Error::msg)?;
    UserConfig::read(&mut ConfigFile::parse(path, &after)?, &drop)?;
    private::replace_file(path, &after).with_context(|| format!("Cannot write {name}. Make the change there yourself"))
}

/// A null removes the key.
pub(crate) fn set(object: &CstObject, key: &str, value: Value) {
    match (object.get(key), value) {
        (Some(property), Value::Null) => property.remove(),
        (None, Value::Null) => {}
        (Some(property), value) => property.set_value(jsonc::input_of(value)),
        (None, value) => drop(object.append(key, jsonc::input_of(value))),
    }
}
