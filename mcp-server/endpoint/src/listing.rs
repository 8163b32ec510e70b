//! Tools as `tools/list` gives them.

use std::sync::Arc;

use helve_gate::{Hints, Registry, ToolSpec};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};

/// What a call cannot be written without. The gate checks the rest, and its error says what is allowed.
const ESSENTIAL_KEYWORDS: [&str; 5] = ["enum", "items", "properties", "required", "type"];

/// How much is listed of a tool. A client sends all of it to its model with every request.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Brief,
    Full,
}

impl Detail {
    /// A saved tool, or another server's, has no brief form.
    pub fn in_registry(self, registry: &Registry, spec: &ToolSpec) -> Self {
        if registry.specs().any(|built_in| built_in.name == spec.name) { self } else { Self::Full }
    }
}

pub fn tool_object(spec: &ToolSpec, detail: Detail) -> Value {
    json!(listed(spec, detail))
}

pub(crate) fn listed(spec: &ToolSpec, detail: Detail) -> Tool {
    let (description, schema) = match detail {
        Detail::Brief => {
            let first = spec.description.split("\n\n").next().unwrap_or_default();
            (format!("{first} {}", spec.meta.usage).trim_end().to_owned(), essentials(&spec.input_schema).into())
        }
        Detail::Full => (spec.description.clone(), without_booleans(Arc::clone(&spec.input_schema))),
    };
    Tool::new(spec.name.clone(), description, schema).with_annotations(annotations(spec.hints, detail))
}

/// The brief form leaves out what the protocol assumes anyway, but for the hints that clients ask approval by.
fn annotations(hints: Hints, detail: Detail) -> ToolAnnotations {
    let is_full = detail == Detail::Full;
    let mut annotations = ToolAnnotations::new().read_only(hints.read_only);
    annotations.destructive_hint = (is_full || !hints.read_only).then_some(hints.destructive);
    annotations.idempotent_hint = (is_full || hints.idempotent && !hints.read_only).then_some(hints.idempotent);
    annotations.open_world_hint = (is_full || !hints.open_world).then_some(hints.open_world);
    annotations
}

fn essentials(schema: &Map<String, Value>) -> Map<String, Value> {
    let inner = |schema: &Value| schema.as_object().map_or_else(|| schema.clone(), |own| essentials(own).into());
    let keep = |(keyword, value): (&String, &Value)| {
        let value = match (keyword.as_str(), value) {
            ("items", _) => inner(value),
            ("properties", Value::Object(named)) => {
                named.iter().map(|(name, own)| (name.clone(), inner(own))).collect()
            }
            _ => value.clone(),
        };
        (keyword.clone(), value)
    };
    schema.iter().filter(|(keyword, _)| ESSENTIAL_KEYWORDS.contains(&keyword.as_str())).map(keep).collect()
}

/// Some clients refuse the whole list if one tool has a property of `true` or `false`, which is a valid schema.
fn without_booleans(mut schema: Arc<Map<String, Value>>) -> Arc<Map<String, Value>> {
    let properties = schema.get("properties").and_then(Value::as_object);
    if properties.is_some_and(|properties| properties.values().any(Value::is_boolean)) {
        let properties = Arc::make_mut(&mut schema).get_mut("properties").and_then(Value::as_object_mut);
        for property in properties.into_iter().flat_map(Map::values_mut).filter(|own| own.is_boolean()) {
            *property = if *property == true { json!({}) } else { json!({ "not": {} }) };
        }
    }
    schema
}
