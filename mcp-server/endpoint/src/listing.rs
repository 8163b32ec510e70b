use std::sync::Arc;

use helve_gate::ToolSpec;
use rmcp::model::{Tool, ToolAnnotations};

/// A tool as `tools/list` gives it.
pub fn tool_object(spec: &ToolSpec) -> serde_json::Value {
    serde_json::json!(listed(spec))
}

pub(crate) fn listed(spec: &ToolSpec) -> Tool {
    let annotations = ToolAnnotations::new()
        .read_only(spec.hints.read_only)
        .destructive(spec.hints.destructive)
        .idempotent(spec.hints.idempotent)
        .open_world(spec.hints.open_world);
    let mut schema = Arc::clone(&spec.input_schema);
    // Some clients refuse the whole list if one tool has a property of `true` or `false`, which is a valid schema.
    let properties = schema.get("properties").and_then(serde_json::Value::as_object);
    if properties.is_some_and(|properties| properties.values().any(serde_json::Value::is_boolean)) {
        let properties = Arc::make_mut(&mut schema).get_mut("properties").and_then(serde_json::Value::as_object_mut);
        for property in properties.into_iter().flat_map(serde_json::Map::values_mut).filter(|own| own.is_boolean()) {
            *property = if *property == true { serde_json::json!({}) } else { serde_json::json!({ "not": {} }) };
        }
    }
    Tool::new(spec.name.clone(), spec.description.clone(), schema).with_annotations(annotations)
}
