//! Tools as the parser knows them, and as a model is told of them.

use std::fmt::Write;

use helve_gate::{Gate, JOBS_GROUP, Registry, ToolSpec};
use helve_text_calls::{ToolSet, ToolShape};
use helve_wording::one_line;
use serde_json::Value;

const MAX_DESCRIPTION_CHARS: usize = 600;
const MAX_SCHEMA_CHARS: usize = 3000;

/// The agent's calls never answer "pending", so it has no use for `wait`.
pub fn tool_set(gate: &Gate) -> ToolSet {
    with_stubs(gate, &[])
}

/// `stubs` stand in for tools that have not been found yet.
pub(crate) fn with_stubs(gate: &Gate, stubs: &[ToolSpec]) -> ToolSet {
    let known = gate.registry().known();
    shapes(known.iter().map(|tool| &tool.spec).chain(stubs).filter(|spec| spec.group != JOBS_GROUP))
}

pub(crate) fn shapes<'a>(specs: impl IntoIterator<Item = &'a ToolSpec>) -> ToolSet {
    specs
        .into_iter()
        .map(|spec| ToolShape::new(&spec.name, &spec.description, &spec.input_schema).with_aliases(spec.meta.aliases))
        .collect()
}

/// A built-in tool's line says enough. Another's arguments may be anything, so it comes with its schema.
pub(crate) fn describe_group(registry: &Registry, group: &str) -> String {
    let mut text = "You now also have these tools:".to_owned();
    for spec in registry.known().iter().map(|tool| &tool.spec).filter(|spec| spec.group == group) {
        if registry.is_built_in(&spec.name) {
            text.extend(["\n", &shapes([spec]).describe()]);
            continue;
        }
        let description = one_line(&spec.description);
        let line =
            shapes([&ToolSpec { description: format!("{description:.MAX_DESCRIPTION_CHARS$}"), ..spec.clone() }])
                .describe();
        let _ = write!(text, "\n{line:.MAX_SCHEMA_CHARS$}");
        let mut schema = (*spec.input_schema).clone();
        schema.retain(|keyword, _| {
            !["$schema", "additionalProperties", "required", "title", "type"].contains(&keyword.as_str())
        });
        if spec
            .arguments()
            .any(|(_, own)| own.as_object().is_some_and(|own| own.len() > 1 || !own.contains_key("type")))
        {
            let _ = write!(text, "\n  {:.MAX_SCHEMA_CHARS$}", Value::Object(schema).to_string());
        }
    }
    text
}
