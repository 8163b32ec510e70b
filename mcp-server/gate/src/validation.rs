//! Says what is wrong with a call's arguments, in words that a model can act on.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::{ToolError, ToolSpec};

const MAX_PROBLEMS: usize = 5;
const MAX_QUOTED_CHARS: usize = 60;

pub(crate) fn validate(spec: &ToolSpec, validator: &Validator, arguments: &Value) -> Result<(), ToolError> {
    let problems: Vec<String> =
        validator.iter_errors(arguments).take(MAX_PROBLEMS).map(|error| explain(spec, &error)).collect();
    if problems.is_empty() { Ok(()) } else { Err(invalid(spec, &problems.join(" "))) }
}

/// JSON Schema counts 10.0 as an integer, but serde does not.
pub fn write_whole_numbers_as_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(write_whole_numbers_as_integers),
        Value::Object(fields) => fields.values_mut().for_each(write_whole_numbers_as_integers),
        _ => {
            if value.is_f64()
                && let Some(whole) = value.as_f64().and_then(|number| number.to_string().parse::<i64>().ok())
            {
                *value = whole.into();
            }
        }
    }
}

pub(crate) fn invalid(spec: &ToolSpec, problems: &str) -> ToolError {
    let arguments: Vec<String> = spec
        .arguments()
        .map(|(name, _)| if spec.requires(name) { name.clone() } else { format!("{name} (optional)") })
        .collect();
    let takes = if arguments.is_empty() { "no arguments".to_owned() } else { arguments.join(", ") };
    ToolError::Failed(format!("The call was not written correctly.\n{problems} {} takes: {takes}.", spec.name))
}

fn explain(spec: &ToolSpec, error: &ValidationError<'_>) -> String {
    let location = error.instance_path().to_string();
    let name = location.trim_start_matches('/');
    let inside = if name.is_empty() { String::new() } else { format!("{name}/") };
    let given = clip(&error.instance().to_string());
    match error.kind() {
        ValidationErrorKind::Required { property } => {
            format!("The argument `{inside}{}` is missing: add it.", property.as_str().unwrap_or_default())
        }
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            format!("There is no argument `{inside}{}`: leave it out.", clip(&unexpected.join("`, `")))
        }
        ValidationErrorKind::Type { .. } if error.instance().is_null() && !spec.requires(name) => {
            format!("The argument `{name}` is null: give a value or leave it out.")
        }
        ValidationErrorKind::Type { .. } => {
            let schema = spec.arguments().find(|(argument, _)| *argument == name).map(|(_, schema)| schema);
            match schema.and_then(|schema| schema["type"].as_str()) {
                Some(kind) => format!("The argument `{name}` must be of type {kind}, not {given}."),
                None => format!("The argument `{name}` is wrong: {}.", error.masked()),
            }
        }
        ValidationErrorKind::Minimum { limit } => {
            format!("The argument `{name}` must be at least {limit}, not {given}.")
        }
        ValidationErrorKind::Maximum { limit } => {
            format!("The argument `{name}` must be at most {limit}, not {given}.")
        }
        ValidationErrorKind::MinLength { limit: 1 } => format!("The argument `{name}` is empty: give it a value."),
        _ => format!("The argument `{name}` is wrong: {}.", error.masked()),
    }
}

pub(crate) fn clip(text: &str) -> String {
    helve_wording::clip(text, MAX_QUOTED_CHARS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whole_numbers_become_integers_at_any_depth() {
        let mut value = json!({ "changes": [{ "line": 10.0, "by": -2.0, "ratio": 0.5, "id": u64::MAX }] });
        write_whole_numbers_as_integers(&mut value);
        assert_eq!(value, json!({ "changes": [{ "line": 10, "by": -2, "ratio": 0.5, "id": u64::MAX }] }));
    }
}
