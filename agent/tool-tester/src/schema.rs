//! Reading a JSON Schema as servers really write it.

use serde_json::Value;

/// Against schemas that refer to themselves.
const MAX_STEPS: usize = 8;
const MAX_ALTERNATIVES: usize = 100;

/// The schemas that a value may match, with references followed and unions spread out.
pub(crate) fn alternatives<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let mut found = vec![schema];
    for _ in 0..MAX_STEPS {
        found = found.into_iter().flat_map(|schema| one_step(schema, root)).take(MAX_ALTERNATIVES).collect();
    }
    found
}

fn one_step<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let referred = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
    let branches = ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    let branches: Vec<&Value> = referred.into_iter().chain(branches.filter(|_| schema.get("type").is_none())).collect();
    if branches.is_empty() { vec![schema] } else { branches }
}

/// The same with each `allOf` merged into its schema. Where its parts differ on a bound, the last one counts.
pub(crate) fn merged(root: &Value) -> Value {
    let mut all = root.clone();
    let unions = parts(root).into_iter().filter(|(_, own)| own["allOf"].is_array());
    for (place, _) in unions.rev().take(MAX_ALTERNATIVES) {
        let listed =
            all.pointer_mut(&place).and_then(|own| own.as_object_mut()?.shift_remove("allOf")).unwrap_or_default();
        for part in listed.as_array().into_iter().flatten() {
            let part = if part.get("$ref").is_some() { one_step(part, &all)[0] } else { part }.clone();
            let Some(Value::Object(schema)) = all.pointer_mut(&place) else { break };
            for (keyword, value) in part.as_object().cloned().unwrap_or_default() {
                match (keyword.as_str(), schema.get_mut(&keyword), value) {
                    ("properties", Some(Value::Object(known)), Value::Object(more)) => known.extend(more),
                    ("required", Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
                    // zod gives one for a text's start, and one for its end.
                    ("pattern", Some(Value::String(known)), Value::String(more)) => known.push_str(&more),
                    (_, _, value) => drop(schema.insert(keyword, value)),
                }
            }
        }
    }
    all
}

/// Empty if it names none.
pub(crate) fn types_of(schema: &Value) -> Vec<&str> {
    schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]).filter_map(Value::as_str).collect()
}

/// The type of the values to make for it.
pub(crate) fn kind_of(schema: &Value) -> &str {
    let guessed = if schema.get("properties").is_some() { "object" } else { "string" };
    types_of(schema).into_iter().find(|kind| *kind != "null").unwrap_or(guessed)
}

pub(crate) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

pub(crate) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

pub(crate) fn is_required(schema: &Value, name: &str) -> bool {
    required(schema).any(|own| own == name)
}

/// The only values that it allows, if it lists them.
pub(crate) fn choices(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}

/// Every value in `value`, itself too, each with its JSON pointer.
pub(crate) fn parts(value: &Value) -> Vec<(String, &Value)> {
    let mut all = vec![(String::new(), value)];
    let mut next = 0;
    while let Some((place, value)) = all.get(next).cloned() {
        let fields = value.as_object().into_iter().flatten().map(|(name, inner)| (inside(&place, name), inner));
        let items = value.as_array().into_iter().flatten().enumerate();
        all.extend(fields.chain(items.map(|(index, inner)| (format!("{place}/{index}"), inner))));
        next += 1;
    }
    all
}

/// The JSON pointer of a property.
pub(crate) fn inside(place: &str, name: &str) -> String {
    format!("{place}/{}", name.replace('~', "~0").replace('/', "~1"))
}
