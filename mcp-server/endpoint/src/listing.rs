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
    Tool::new(spec.name.clone(), spec.description.clone(), Arc::clone(&spec.input_schema)).with_annotations(annotations)
}
