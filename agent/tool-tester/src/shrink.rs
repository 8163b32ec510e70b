//! Smaller forms of an input.

use serde_json::Value;

use crate::schema::parts;

/// Each differs from `input` in one place. The largest cuts come first. A text is cut only if it `is_made_up`, since a
/// piece of the user's path, or of a reserved host name, may name something real.
pub(crate) fn smaller(input: &Value, is_made_up: impl Fn(&Value) -> bool) -> Vec<Value> {
    let replace = |place: &str, part: Value| {
        let mut changed = input.clone();
        *changed.pointer_mut(place)? = part;
        Some(changed)
    };
    let parts = parts(input).into_iter().filter(|(_, part)| !part.is_string() || is_made_up(part)).take(50);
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_text_that_was_made_up_is_cut() {
        let input = json!({ "paths": ["/tmp/play/x", "/tmp/play/y"], "note": "a\0b" });
        let smaller = smaller(&input, |text| *text == input["note"]);
        assert!(smaller.iter().any(|one| one["note"] == "a") && smaller.iter().any(|one| one["paths"] == json!([])));
        let mut paths = smaller.iter().filter_map(|one| one["paths"].as_array()).flatten();
        assert!(paths.all(|path| input["paths"].as_array().unwrap().contains(path)));
    }
}
