//! Which JSON types a schema admits, however its author spelled that.

use serde_json::{Map, Value};

/// Enough for any real schema, and it ends a `$ref` that leads in a circle.
const MAX_VISITS: usize = 200;

/// The types other than null. Empty if the schema does not say.
pub(crate) fn kinds_of(schema: &Value, root: &Map<String, Value>) -> Vec<String> {
    let mut kinds = Vec::<&str>::new();
    let mut open = vec![schema];
    for _ in 0..MAX_VISITS {
        let Some(schema) = open.pop() else { break };
        let listed = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
        let named: Vec<&str> = listed("type").chain([&schema["type"]]).filter_map(Value::as_str).collect();
        if named.is_empty() {
            kinds.extend(listed("enum").chain(schema.get("const")).map(|value| -> &str { kind_of(value) }));
            open.extend(["anyOf", "oneOf", "allOf"].into_iter().flat_map(listed).chain(referred_to(schema, root)));
        }
        kinds.extend(named);
    }
    kinds.sort_unstable();
    kinds.dedup();
    kinds.into_iter().filter(|kind| *kind != "null").map(str::to_owned).collect()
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
