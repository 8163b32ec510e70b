//! Smaller forms of an input.

use serde_json::Value;

use crate::schema::parts;

/// Each differs from `input` in one place. The largest cuts come first.
pub(crate) fn smaller(input: &Value) -> Vec<Value> {
    let replace = |place: &str, part: Value| {
        let mut changed = input.clone();
        *changed.pointer_mut(place)? = part;
        Some(changed)
    };
    let parts = parts(input).into_iter().take(50);
    parts.flat_map(|(place, part)| cuts(part).into_iter().filter_map(move |cut| replace(&place, cut))).collect()
}

fn cuts(value: &Value) -> Vec<Value> {
    match value {
        Value::Object(fields) => {
            let without =
                |gone| fields.iter().filter(|(name, _)| *name != gone).map(|(k, v)| (k.clone(), v.clone())).collect();
            fields.keys().map(without).collect()
        }
        Value::Array(items) => halves(items).map(Value::from).collect(),
        Value::String(text) => {
            halves(&text.chars().collect::<Vec<_>>()).map(|part| String::from_iter(part).into()).collect()
        }
        Value::Number(number) => {
            let size = number.as_f64().unwrap_or_default().abs();
            [0, 1, -1].into_iter().filter(|small| f64::from(*small).abs() < size).map(Value::from).collect()
        }
        Value::Bool(_) | Value::Null => Vec::new(),
    }
}

/// Nothing, the first item, and then each half.
fn halves<T>(items: &[T]) -> impl Iterator<Item = &[T]> {
    let (left, right) = items.split_at(items.len() / 2);
    [&items[..0], &items[..items.len().min(1)], left, right].into_iter().filter(|part| part.len() < items.len())
}
