//! Which JSON types a schema admits, however its author spelled that.

use serde_json::{Map, Value};

/// Enough for any real schema, and it ends a `$ref` that leads in a circle.
const MAX_VISITS: usize = 200;

/// The types other than null. Empty if the schema does not say.
pub(crate) fn kinds_of(schema: &Value, root: &Map<String, Value>) -> Vec<String> {
    all_kinds_of(schema, root).into_iter().filter(|kind| *kind != "null").map(str::to_owned).collect()
}

/// With null, if it is allowed.
pub(crate) fn all_kinds_of<'a>(schema: &'a Value, root: &'a Map<String, Value>) -> Vec<&'a str> {
    let mut kinds = Vec::<&str>::new();
    let mut open = vec![schema];
    for _ in 0..MAX_VISITS {
        let Some(schema) = open.pop() else { break };
        kinds.extend((schema["nullable"] == true).then_some("null"));
        let named = named_kinds(schema);
        if named.is_empty() {
            kinds.extend(allowed_values(schema).map(|value| -> &str { kind_of(value) }));
            let parts = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|keyword| listed(schema, keyword));
            open.extend(parts.chain(referred_to(schema, root)));
        }
        kinds.extend(named);
    }
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

/// `schema` and all that it is made of, each with whether a value must fit it. One of several choices need not.
pub(crate) fn parts_of<'a>(schema: &'a Value, root: &'a Map<String, Value>) -> Vec<(&'a Value, bool)> {
    let mut parts = vec![(schema, true)];
    for index in 0..MAX_VISITS {
        let Some(&(part, is_binding)) = parts.get(index) else { break };
        parts.extend(listed(part, "allOf").chain(referred_to(part, root)).map(|inner| (inner, is_binding)));
        let choices: Vec<_> =
            listed(part, "anyOf").chain(listed(part, "oneOf")).filter(|inner| inner["type"] != "null").collect();
        parts.extend(choices.iter().map(|inner| (*inner, is_binding && choices.len() == 1)));
    }
    parts
}

pub(crate) fn listed<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    schema[keyword].as_array().into_iter().flatten()
}

/// Those in its own `type`.
pub(crate) fn named_kinds(schema: &Value) -> Vec<&str> {
    listed(schema, "type").chain([&schema["type"]]).filter_map(Value::as_str).collect()
}

/// Those in its own `enum` or `const`.
pub(crate) fn allowed_values(schema: &Value) -> impl Iterator<Item = &Value> {
    listed(schema, "enum").chain(schema.get("const"))
}

fn referred_to<'a>(schema: &Value, root: &'a Map<String, Value>) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix("#/")?;
    let (first, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
    root.get(first)?.pointer(rest)
}

pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
