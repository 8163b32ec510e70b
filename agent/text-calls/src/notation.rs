//! A JSON Schema in the shape of the value that it asks for, such as `[{"id": integer, "tag"?: "a" | "b"}, …]`.
//!
//! Shown the schema itself, small models copy its keywords into their calls.

use std::fmt::Write;

use serde_json::{Map, Value};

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
    notes.sort_by_key(|(path, _)| !path.is_empty());
    for (path, note) in notes {
        let _ = if path.is_empty() { write!(text, ": {note}") } else { write!(text, "\n    {path}: {note}") };
    }
    text
}

/// Each description, with the keys that lead to what it describes.
type Notes<'a> = Vec<(String, &'a str)>;

fn shape<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let Some(keywords) = schema.as_object() else {
        return if *schema == false { "nothing" } else { "any" }.to_owned();
    };
    notes.extend(schema["description"].as_str().map(|note| (path.to_owned(), note)));
    let listed = |keyword: &str| schema[keyword].as_array().into_iter().flatten();

    let mut parts = vec![own_shape(schema, path, notes)];
    parts.extend(schema["$ref"].as_str().map(name_of).map(str::to_owned));
    parts.extend(listed("allOf").map(|part| shape(part, path, notes)));
    for keyword in ["anyOf", "oneOf"] {
        parts.push(listed(keyword).map(|choice| shape(choice, path, notes)).collect::<Vec<_>>().join(" | "));
    }
    parts.retain(|part| !part.is_empty());
    let text = if parts.is_empty() { "any".to_owned() } else { parts.join(" & ") };
    format!("{text}{}{}", if schema["nullable"] == true { " | null" } else { "" }, conditions(keywords))
}

/// Empty if `schema` leaves the type to its parts.
fn own_shape<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let listed = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let mut choices: Vec<String> = listed("enum").chain(schema.get("const")).map(Value::to_string).collect();
    if choices.is_empty() {
        let mut kinds: Vec<&str> = listed("type").chain([&schema["type"]]).filter_map(Value::as_str).collect();
        if kinds.is_empty() {
            let implied = [("items", "array"), ("prefixItems", "array"), ("properties", "object")];
            kinds.extend(implied.iter().find(|(keyword, _)| schema.get(keyword).is_some()).map(|(_, kind)| *kind));
        }
        // A type that is named many times would have its parts written as often.
        for (index, kind) in kinds.iter().enumerate() {
            if !kinds[..index].contains(kind) {
                choices.push(match *kind {
                    "array" => list(schema, path, notes),
                    "object" => object(schema, path, notes),
                    scalar => scalar.to_owned(),
                });
            }
        }
    }
    choices.join(" | ")
}

fn list<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let placed = schema["prefixItems"].as_array().or(schema["items"].as_array());
    let mut items: Vec<String> = placed.into_iter().flatten().map(|item| shape(item, path, notes)).collect();
    if items.is_empty() || schema["items"].is_object() {
        items.extend([shape(&schema["items"], path, notes), "…".to_owned()]);
    }
    format!("[{}]", items.join(", "))
}

fn object<'a>(schema: &'a Value, path: &str, notes: &mut Notes<'a>) -> String {
    let mut fields = Vec::new();
    for (name, own) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|other| other == name));
        let path = if path.is_empty() { name.clone() } else { format!("{path:.100}.{name}") };
        let mark = if is_required { "" } else { "?" };
        fields.push(format!("{}{mark}: {}", Value::from(name.as_str()), shape(own, &path, notes)));
    }
    if let others @ (Value::Object(_) | Value::Bool(true)) = &schema["additionalProperties"] {
        fields.push(format!("any key: {}", shape(others, path, notes)));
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
            (json!({ "allOf": [{ "$ref": "#/definitions/A" }, { "$ref": "#/properties/b" }] }), "A & #/properties/b"),
            (
                json!({ "type": "array", "items": row, "description": "Rows." }),
                "[{\"id\": integer (minimum 1), \"tag\"?: \"a\" | \"b\"}, …]: Rows.\n    id: From the list.",
            ),
        ] {
            assert_eq!(describe(&schema), expected);
        }
    }
}
