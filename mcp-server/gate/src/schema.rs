//! JSON Schemas in the subset that every MCP client accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

/// The schema of `T` with no `$ref`, null union or numeric format, refusing unknown properties.
pub fn flat_schema<T: JsonSchema>() -> Map<String, Value> {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify)).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    std::mem::take(schema.ensure_object())
}

fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    for unwanted in ["title", "format", "default"] {
        keywords.shift_remove(unwanted);
    }
    // An optional argument is one that `required` leaves out.
    if let Some(kind) = keywords.get_mut("type")
        && let Value::Array(kinds) = kind
    {
        kinds.retain(|kind| kind != "null");
        if kinds.len() == 1 {
            *kind = kinds.remove(0);
        }
    }
    if keywords.get("type").is_some_and(|kind| kind == "object") {
        keywords.entry("properties").or_insert_with(|| Map::new().into());
        keywords.entry("additionalProperties").or_insert(false.into());
    }
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = unwrap_lines(description);
    }
}

/// Doc comments are wrapped for the source file; only their paragraphs mean anything.
fn unwrap_lines(text: &str) -> String {
    text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n")
}
