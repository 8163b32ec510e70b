//! A JSON Schema in the shape of the value that it asks for, such as `[{"id": integer, "tag"?: "a" | "b"}, …]`.
//!
//! Shown the schema itself, small models copy its keywords into their calls.

use std::collections::HashSet;
use std::fmt::Write;

use helve_wording::clip;
use serde_json::{Map, Value};

use crate::kinds::{allowed_values, listed, named_kinds};

const MAX_PLACE_CHARS: usize = 60;
/// The shape says all that these do, or they mean nothing to a model.
const SHOWN_ELSEWHERE: [&str; 16] = [
    "type",
    "enum",
    "const",
    "anyOf",
    "oneOf",
    "allOf",
    "$ref",
    "items",
    "prefixItems",
    "properties",
    "required",
    "additionalProperties",
    "nullable",
    "description",
    "title",
    "$schema",
];

/// The shape of `schema` and its description. The descriptions of its parts follow, on a line each.
pub(crate) fn describe(schema: &Value) -> String {
    let mut notes = Vec::new();
    let mut text = shape(schema, "", &mut notes);
    if let Some(own) = schema["description"].as_str() {
        let _ = write!(text, ": {own}");
    }
    for (place, note) in notes {
        let _ = write!(text, "\n    {place}: {note}");
    }
    text
}

/// Each description of a part, with where that part is.
type Notes<'a> = Vec<(String, &'a str)>;

fn shape<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let Some(keywords) = schema.as_object() else {
        return if *schema == false { "nothing" } else { "any" }.to_owned();
    };
    // A value must fit one choice of each.
    let mut demands = vec![own_choices(schema, path, notes)];
    demands.extend(schema["$ref"].as_str().map(|pointer| vec![name_of(pointer).to_owned()]));
    demands.extend(listed(schema, "allOf").map(|part| vec![unnamed_part(part, path, notes)]));
    for keyword in ["anyOf", "oneOf"] {
        demands.push(listed(schema, keyword).map(|choice| unnamed_part(choice, path, notes)).collect());
    }
    demands.retain(|choices| !choices.is_empty());
    let text = match &demands[..] {
        [] => "any".to_owned(),
        [choices] => choices.join(" | "),
        _ => demands.iter().map(|choices| format!("({})", choices.join(" | "))).collect::<Vec<_>>().join(" & "),
    };
    format!("{text}{}{}", if schema["nullable"] == true { " | null" } else { "" }, conditions(keywords))
}

/// An item or a choice has no key, so its description goes by its shape.
fn unnamed_part<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let start = notes.len();
    let text = shape(schema, path, notes);
    if let Some(note) = schema["description"].as_str() {
        notes.insert(start, (format!("{path} {}", clip(&text, MAX_PLACE_CHARS)).trim_start().to_owned(), note));
    }
    text
}

/// Empty if `schema` leaves the type to its parts.
fn own_choices<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> Vec<String> {
    let values: Vec<String> = allowed_values(schema).map(Value::to_string).collect();
    if !values.is_empty() {
        return values;
    }
    let mut kinds = named_kinds(schema);
    if kinds.is_empty() {
        let implied = [("items", "array"), ("prefixItems", "array"), ("properties", "object"), ("required", "object")];
        kinds.extend(implied.iter().find(|(keyword, _)| schema.get(keyword).is_some()).map(|(_, kind)| *kind));
    }
    // A type that is named many times would have its parts written as often.
    let mut seen = HashSet::new();
    kinds.retain(|kind| seen.insert(*kind));
    let of_kind = |kind| match kind {
        "array" => list(schema, path, notes),
        "object" => object(schema, path, notes),
        scalar => scalar.to_owned(),
    };
    kinds.into_iter().map(of_kind).collect()
}

fn list<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let placed = listed(schema, "prefixItems").chain(listed(schema, "items"));
    let mut items: Vec<String> = placed.map(|item| unnamed_part(item, path, notes)).collect();
    if items.is_empty() || schema["items"].is_object() {
        items.extend([unnamed_part(&schema["items"], path, notes), "…".to_owned()]);
    }
    format!("[{}]", items.join(", "))
}

fn object<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let required: Vec<&str> = listed(schema, "required").filter_map(Value::as_str).collect();
    let properties = &schema["properties"];
    let mut fields = Vec::new();
    for (name, own) in properties.as_object().into_iter().flatten() {
        let path = if path.is_empty() { name.clone() } else { format!("{}.{name}", clip(path, MAX_PLACE_CHARS)) };
        notes.extend(own["description"].as_str().map(|note| (path.clone(), note)));
        let mark = if required.contains(&name.as_str()) { "" } else { "?" };
        fields.push(format!("{}{mark}: {}", Value::from(name.as_str()), shape(own, &path, notes)));
    }
    let only_named = required.into_iter().filter(|name| properties.get(name).is_none());
    fields.extend(only_named.map(|name| format!("{}: any", Value::from(name))));
    if let others @ (Value::Object(_) | Value::Bool(true)) = &schema["additionalProperties"] {
        fields.push(format!("any key: {}", unnamed_part(others, path, notes)));
    }
    if fields.is_empty() { "object".to_owned() } else { format!("{{{}}}", fields.join(", ")) }
}

/// Such as ` (minimum 1, default 5)`.
fn conditions(keywords: &Map<String, Value>) -> String {
    let others = keywords.iter().filter(|(keyword, _)| !SHOWN_ELSEWHERE.contains(&keyword.as_str()));
    let others: Vec<String> = others.map(|(keyword, value)| format!("{keyword} {value}")).collect();
    if others.is_empty() { String::new() } else { format!(" ({})", others.join(", ")) }
}

/// A definition is listed under its name. Any other pointer says where to look.
fn name_of(pointer: &str) -> &str {
    ["#/$defs/", "#/definitions/"].iter().find_map(|start| pointer.strip_prefix(start)).unwrap_or(pointer)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::describe;

    #[test]
    fn a_schema_reads_as_the_value_that_it_asks_for() {
        let id = json!({ "type": "integer", "minimum": 1, "description": "From the list." });
        let row = json!({ "properties": { "id": id, "tag": { "enum": ["a", "b"] } }, "required": ["id"] });
        for (schema, expected) in [
            (json!({}), "any"),
            (json!({ "type": "string", "title": "Name", "description": "Whose." }), "string: Whose."),
            (json!({ "type": ["integer", "null", "integer"], "default": 5 }), "integer | null (default 5)"),
            (json!({ "type": "array" }), "[any, …]"),
            (json!({ "prefixItems": [{ "type": "number" }, { "const": "m" }] }), r#"[number, "m"]"#),
            (json!({ "type": "object", "additionalProperties": { "type": "string" } }), "{any key: string}"),
            (json!({ "anyOf": [{ "$ref": "#/$defs/Point" }, { "type": "null" }] }), "Point | null"),
            (
                json!({ "allOf": [{ "$ref": "#/definitions/A" }, { "$ref": "#/properties/b" }] }),
                "(A) & (#/properties/b)",
            ),
            (
                json!({ "description": "Mode.", "oneOf": [{ "const": "a", "description": "Fast." }, { "const": "b" }] }),
                "\"a\" | \"b\": Mode.\n    \"a\": Fast.",
            ),
            (
                json!({ "items": id, "description": "Ids." }),
                "[integer (minimum 1), …]: Ids.\n    integer (minimum 1): From the list.",
            ),
            (
                json!({ "type": "object", "anyOf": [{ "required": ["a"] }, { "required": ["b"] }] }),
                r#"(object) & ({"a": any} | {"b": any})"#,
            ),
            (
                json!({ "type": "array", "items": row, "description": "Rows." }),
                "[{\"id\": integer (minimum 1), \"tag\"?: \"a\" | \"b\"}, …]: Rows.\n    id: From the list.",
            ),
        ] {
            assert_eq!(describe(&schema), expected);
        }
    }
}
