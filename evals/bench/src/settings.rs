//! The part of the user's settings that says how to reach a model. The rest would make results differ between people.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use helve_workspace::TextFile;
use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

const KEPT: [&str; 7] = ["providers", "provider", "model", "effort", "contextSizes", "modelProfiles", "sandbox"];

pub(crate) fn for_runs(named: Option<&Path>) -> Result<Map<String, Value>> {
    let Some(file) = named.map(Path::to_owned).or_else(|| usual_file().filter(|file| file.exists())) else {
        return Ok(Map::new());
    };
    let unusable = || format!("{} cannot be used. Correct it, or name other settings with --settings", file.display());
    let text = TextFile::decode(&std::fs::read(&file).with_context(unusable)?).with_context(unusable)?.text;
    let parsed: Option<Map<String, Value>> =
        jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default()).with_context(unusable)?;
    let mut settings = parsed.unwrap_or_default();
    settings.retain(|key, _| KEPT.contains(&key.as_str()));
    if let (Some(Value::Array(providers)), Some(home)) = (settings.get_mut("providers"), std::env::home_dir()) {
        for (key, value) in providers.iter_mut().filter_map(Value::as_object_mut).flatten() {
            use_real_home(key, value, &home.to_string_lossy());
        }
    }
    Ok(settings)
}

fn usual_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("HELVE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(etcetera::choose_base_strategy().ok()?.config_dir().join("helve")))?;
    Some(folder.join("config.jsonc"))
}

/// Runs have a home folder of their own, but certificates and logins are in the real one.
fn use_real_home(key: &str, value: &mut Value, home: &str) {
    match (key, value) {
        ("apiKeyCommand", Value::String(command)) if cfg!(unix) => {
            *command = format!("export HOME={}; {command}", shlex::try_quote(home).unwrap_or_default());
        }
        ("apiKeyCommand", Value::Array(words)) if cfg!(unix) => {
            words.splice(..0, ["env".into(), format!("HOME={home}").into()]);
        }
        (_, Value::String(path)) if key.ends_with("File") && path.starts_with("~/") => path.replace_range(..1, home),
        _ => {}
    }
}
