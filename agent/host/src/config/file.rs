//! A JSONC file whose mistakes are named by file, line and key.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use helve_gate::write_whole_numbers_as_integers;
use helve_providers::Notify;
use helve_workspace::TextFile;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

const GIVEN_TWICE: &str = "is given twice. Keep one, or merge them";
const MISPLACED_LIMIT: &str = "is not a setting, and its rules would not hold. They belong in `permissions.deny`";
/// Below these, a dot is part of a model's name.
const BY_MODEL: [&str; 2] = ["contextSizes.", "modelProfiles."];
/// More than any setting has.
const MAX_DOTTED_NAMES: usize = 8;

pub(super) struct ConfigFile {
    /// `None` for the settings of an editor.
    name: Option<String>,
    pub(super) value: Value,
    /// Where each key, such as `providers[0].name`, is written.
    lines: Vec<(String, usize)>,
}

impl ConfigFile {
    pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let name = path.display().to_string();
        let text = TextFile::decode(bytes).with_context(|| format!("{name} is not text. Save it as UTF-8."))?.text;
        let text = helve_workspace::PlainText::new(&text).into_string();
        let parsed = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &ParseOptions::default()).map_err(
            |error| {
                let advice = if text.trim_start().starts_with('"') {
                    "Put all settings between { and }"
                } else {
                    "Correct the syntax there"
                };
                anyhow!("{name}:{}: {}. {advice}.", error.line_display(), error.kind())
            },
        )?;
        let mut file = Self { name: Some(name.clone()), value: Map::new().into(), lines: Vec::new() };
        if let Some(root) = parsed.value {
            let breaks: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
            file.locate(&root, "", &|offset| breaks.partition_point(|&end| end < offset) + 1)?;
            file.value = root.into();
            write_whole_numbers_as_integers(&mut file.value);
        }
        if !file.value.is_object() {
            return Err(anyhow!("{name}:1: the settings must be one object, between {{ and }}."));
        }
        file.nest_dotted_keys()?;
        Ok(file)
    }

    /// `"mcp.port": 1` is how an editor's settings, and the manual, write `"mcp": { "port": 1 }`.
    fn nest_dotted_keys(&mut self) -> Result<()> {
        let Value::Object(written) = std::mem::take(&mut self.value) else { return Ok(()) };
        let mut nested = Map::new();
        for (key, value) in written {
            let depth = if BY_MODEL.iter().any(|setting| key.starts_with(setting)) { 2 } else { MAX_DOTTED_NAMES };
            let names: Vec<&str> = key.splitn(depth, '.').collect();
            let inner = names[1..].iter().rfold(value, |inner, name| json!({ *name: inner }));
            if !merge(&mut nested, names[0].to_owned(), inner) {
                return Err(anyhow!(self.about(&key, GIVEN_TWICE)));
            }
        }
        self.value = nested.into();
        Ok(())
    }

    pub(super) fn of_editor(settings: Map<String, Value>) -> Self {
        Self { name: None, value: settings.into(), lines: Vec::new() }
    }

    fn locate(&mut self, value: &ast::Value<'_>, path: &str, line_at: &dyn Fn(usize) -> usize) -> Result<()> {
        let children: Vec<(String, usize, &ast::Value<'_>)> = match value {
            ast::Value::Object(object) => {
                let dot = if path.is_empty() { "" } else { "." };
                object
                    .properties
                    .iter()
                    .map(|property| {
                        (format!("{path}{dot}{}", property.name.as_str()), property.start(), &property.value)
                    })
                    .collect()
            }
            ast::Value::Array(array) => (0..)
                .zip(&array.elements)
                .map(|(index, item)| (format!("{path}[{index}]"), item.start(), item))
                .collect(),
            _ => Vec::new(),
        };
        let mut keys = HashSet::new();
        for (key, offset, child) in children {
            self.lines.push((key.clone(), line_at(offset)));
            // Keeping only the last would silently drop rules.
            if !keys.insert(key.clone()) {
                return Err(anyhow!(self.about(&key, GIVEN_TWICE)));
            }
            self.locate(child, &key, line_at)?;
        }
        Ok(())
    }

    pub(super) fn about(&self, key: &str, problem: &str) -> String {
        let Some(name) = &self.name else { return format!("The editor's setting `helve.{key}` {problem}.") };
        let line = self.lines.iter().rfind(|(known, _)| known == key).map_or(1, |(_, line)| *line);
        format!("{name}:{line}: `{key}` {problem}.")
    }

    /// Rewrites other clients' entries in `mcpServers` as Helve's own. A wrong one costs only itself.
    pub(super) fn adapt_servers(&mut self, notify: Notify<'_>) {
        let Some(Value::Object(servers)) = self.value.get_mut("mcpServers") else { return };
        let mut mistakes = Vec::new();
        servers.retain(|name, entry| {
            helve_client::adapt(entry);
            let mistake = serde_path_to_error::deserialize::<_, helve_client::Entry>(&*entry).err().map(|error| {
                let key = format!("mcpServers.{name}.{}", error.path()).trim_end_matches('.').to_owned();
                (key, without_value(&error.inner().to_string()).to_owned())
            });
            mistake.map(|mistake| mistakes.push(mistake)).is_none()
        });
        for (key, problem) in mistakes {
            notify(self.about(&key, &format!("is wrong, so this server is left out: {problem}")));
        }
    }

    /// Also returns the keys that `T` does not have.
    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<(T, Vec<String>)> {
        let mut unknown = Vec::new();
        let mut note = |path: serde_ignored::Path<'_>| unknown.push(key_of(&path));
        let read = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&self.value, &mut note));
        let value =
            read.map_err(|error| {
                anyhow!(self.about(
                    &error.path().to_string(),
                    &format!("is wrong: {}", without_value(&error.inner().to_string()))
                ))
            })?;
        unknown.retain(|key| key != "$schema");
        if let Some(key) = unknown.iter().find(|key| may_be_limit(key)) {
            return Err(anyhow!(self.about(key, MISPLACED_LIMIT)));
        }
        Ok((value, unknown))
    }
}

/// Ignoring a misspelt or misplaced limit would allow what it forbids.
fn may_be_limit(key: &str) -> bool {
    let name = key.rsplit('.').next().unwrap_or(key).to_lowercase();
    strsim::osa_distance(&name, "permissions") <= 2 || strsim::osa_distance(&name, "deny") <= 1
}

/// False if a value would be lost.
fn merge(object: &mut Map<String, Value>, key: String, value: Value) -> bool {
    match (object.get_mut(&key), value) {
        (None, value) => object.insert(key, value).is_none(),
        (Some(Value::Object(present)), Value::Object(more)) => {
            more.into_iter().all(|(key, value)| merge(present, key, value))
        }
        _ => false,
    }
}

/// A misplaced value may be an API key. So of "invalid type: string "…", expected a list" only the end is kept.
fn without_value(message: &str) -> &str {
    let start = message.rfind("expected ").filter(|_| message.starts_with("invalid ")).unwrap_or(0);
    match &message[start..] {
        "expected u16" => "expected a whole number from 0 to 65535",
        "expected a nonzero u16" | "expected a nonzero u32" => "expected a whole number above 0",
        "expected a sequence" => "expected a list, between [ and ]",
        expected if expected == "expected a map" || expected.starts_with("expected struct") => {
            "expected an object, between { and }"
        }
        expected => expected,
    }
}

fn key_of(path: &serde_ignored::Path<'_>) -> String {
    use serde_ignored::Path::{Map, NewtypeStruct, NewtypeVariant, Root, Seq, Some};
    match path {
        Root => String::new(),
        Seq { parent, index } => format!("{}[{index}]", key_of(parent)),
        Map { parent, key } => format!("{}.{key}", key_of(parent)).trim_start_matches('.').to_owned(),
        Some { parent } | NewtypeStruct { parent } | NewtypeVariant { parent } => key_of(parent),
    }
}
