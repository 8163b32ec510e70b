//! What in a tool's schemas is known to break real MCP clients.

use helve_gate::ToolSpec;
use serde_json::{Map, Value};

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const WITH_SCHEMAS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

/// Each finding with its place.
pub(crate) fn findings(spec: &ToolSpec) -> Vec<String> {
    let mut found = Vec::new();
    found.extend(
        spec.description.trim().is_empty().then(|| "description: there is none, so a model must guess".to_owned()),
    );
    for (place, root) in [("inputSchema", Some(&spec.input_schema)), ("outputSchema", spec.output_schema.as_ref())] {
        let Some(root) = root else { continue };
        let schema = Value::Object(Map::clone(root));
        let mut note = |problem: &str| found.push(format!("{place}: {problem}"));
        if schema["type"] != "object" {
            note("its root is not of type object, for which clients on SDK 1.x lose the whole tool list");
        }
        if let Some(keyword) = COMBINATORS.iter().find(|keyword| root.contains_key(**keyword) && place == "inputSchema")
        {
            note(&format!("it has {keyword} at its root, which Anthropic's API refuses"));
        }
        if let Err(error) = jsonschema::validator_for(&schema) {
            note(&format!("it is not a valid schema by itself: {:.200}", error.to_string()));
        }
        walk(&schema, place, &mut found);
    }
    found
}

fn walk(schema: &Value, place: &str, found: &mut Vec<String>) {
    found.extend(problems_of(schema).map(|problem| format!("{place}: {problem}")));
    for keyword in WITH_SCHEMAS {
        for (name, inner) in schema[keyword].as_object().into_iter().flatten() {
            walk(inner, &format!("{place}/{keyword}/{name:.60}"), found);
        }
    }
    for keyword in COMBINATORS.into_iter().chain(["prefixItems", "items"]) {
        for (index, inner) in schema[keyword].as_array().into_iter().flatten().enumerate() {
            walk(inner, &format!("{place}/{keyword}/{index}"), found);
        }
    }
    let is_single = |keyword: &&str| schema[*keyword].is_object() || (*keyword == "items" && schema["items"] == true);
    for keyword in ["items", "additionalProperties"].into_iter().filter(is_single) {
        walk(&schema[keyword], &format!("{place}/{keyword}"), found);
    }
}

fn problems_of(schema: &Value) -> impl Iterator<Item = &'static str> {
    let is = |kind: &str| {
        schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|own| own == kind))
    };
    let has_null_branch = ["anyOf", "oneOf"]
        .iter()
        .filter_map(|keyword| schema[*keyword].as_array())
        .flatten()
        .any(|branch| branch["type"] == "null");
    let checks = [
        (*schema == true, "a bare `true` is an error to the Inspector. Give it a type"),
        (
            schema["type"].is_array(),
            "Cursor mishandles a list of types. Give one, and leave an optional property out of `required`",
        ),
        (has_null_branch, "Cursor mishandles anyOf or oneOf with null. Leave the property out of `required` instead"),
        (schema.get("$ref").is_some(), "some clients leave a $ref unresolved. Write the schema out in its place"),
        (is("array") && schema.get("items").is_none(), "VS Code refuses an array without `items`"),
        (
            (is("integer") || is("number")) && schema.get("format").is_some(),
            "a numeric `format` floods clients with warnings. Use minimum and maximum",
        ),
    ];
    checks.into_iter().filter(|(applies, _)| *applies).map(|(_, problem)| problem)
}
