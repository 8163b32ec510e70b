//! Describes the JSON Schema of another program's tool to a model, and gives values its types.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use crate::kinds::{all_kinds_of, allowed_values, kind_of, listed, parts_of};
use crate::{notation, value};

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

#[derive(Debug)]
pub(crate) struct ForeignSchema {
    pub(crate) root: Map<String, Value>,
    /// Each argument's schema, and whether it is required.
    pub(crate) fields: Vec<(String, Value, bool)>,
}

/// A field that several parts have may be what any of them allows.
pub(crate) fn fields_of(parts: &[(&Value, bool)]) -> Vec<(String, Value, bool)> {
    let mut schemas = Map::new();
    for (name, own) in parts.iter().filter_map(|(part, _)| part["properties"].as_object()).flatten() {
        let merged = schemas.get(name).filter(|other| *other != own).map(|other| json!({ "anyOf": [other, own] }));
        schemas.insert(name.clone(), merged.unwrap_or_else(|| own.clone()));
    }
    let binding = || parts.iter().filter(|(_, is_binding)| *is_binding);
    let required = || binding().flat_map(|(part, _)| listed(part, "required")).filter_map(Value::as_str);
    for name in required() {
        schemas.entry(name).or_insert(json!({}));
    }
    let field = |(name, own): (String, Value)| {
        let is_required = required().any(|other| other == name);
        (name, own, is_required)
    };
    schemas.into_iter().map(field).collect()
}

/// Whether `choice` is the case of a union for another value of a field such as `kind`.
fn names_other_case(choice: &Value, object: &Map<String, Value>) -> bool {
    object.iter().filter(|(_, given)| given.is_string()).any(|(name, given)| {
        let allowed: Vec<_> = allowed_values(&choice["properties"][name]).collect();
        allowed.first().is_some_and(|first| first.is_string()) && !allowed.contains(&given)
    })
}

impl ForeignSchema {
    /// A line for each argument, and for each definition that they may refer to.
    pub(crate) fn describe(&self) -> String {
        let mut text = String::new();
        for (name, schema, _) in &self.fields {
            let _ = write!(text, "\n  <{name}> {}", notation::describe(schema));
        }
        for (name, schema) in DEFINITIONS.iter().filter_map(|key| self.root.get(*key)?.as_object()).flatten() {
            let _ = write!(text, "\n  {name} is {}", notation::describe(schema));
        }
        text
    }

    /// Gives each value its schema's type, at any depth. Raw text has none of its own, so a 5 there is a number if it
    /// may be one.
    pub(crate) fn conform(&self, arguments: &mut Map<String, Value>, is_raw: bool) {
        let root = Value::from(self.root.clone());
        self.conform_fields(arguments, &root, is_raw);
    }

    fn conform_fields(&self, object: &mut Map<String, Value>, schema: &Value, is_raw: bool) {
        let mut parts = parts_of(schema, &self.root);
        parts.retain(|(part, is_binding)| *is_binding || !names_other_case(part, object));
        let fields = fields_of(&parts);
        let others = parts.iter().find_map(|(part, _)| part.get("additionalProperties")).unwrap_or(&Value::Null);
        for (name, value) in object.iter_mut() {
            let own = fields.iter().find(|(field, ..)| field == name).map_or(others, |(_, own, _)| own);
            self.conform_value(value, own, is_raw);
        }
        // A strict schema requires every field, and says by a null that one may be left out.
        for (name, own, _) in fields.iter().filter(|(.., is_required)| *is_required) {
            if all_kinds_of(own, &self.root).contains(&"null") {
                object.entry(name).or_insert(Value::Null);
            }
        }
    }

    fn conform_value(&self, value: &mut Value, schema: &Value, is_raw: bool) {
        let kinds = all_kinds_of(schema, &self.root);
        let admits = |value: &Value| {
            kinds.is_empty() || kinds.contains(&kind_of(value)) || (value.is_number() && kinds.contains(&"number"))
        };
        let read = match &*value {
            Value::String(text) if !admits(value) => value::parse(text.trim()),
            // Unlike 007, it reads back the same.
            Value::String(text) if is_raw => {
                let scalar = value::parse(text).filter(|read| read.is_number() || read.is_boolean());
                scalar.filter(|read| serde_json::to_string(read).is_ok_and(|written| written == *text))
            }
            // As text, 1.10 would not be what the model wrote.
            Value::Number(number) if number.is_f64() && !admits(value) => value::whole(value).filter(admits),
            Value::Number(_) | Value::Bool(_) if !admits(value) => Some(value.to_string().into()),
            _ => None,
        };
        let as_whole = |read: Value| if admits(&read) { Some(read) } else { value::whole(&read).filter(admits) };
        if let Some(read) = read.and_then(as_whole) {
            *value = read;
        }
        match value {
            Value::Object(object) => self.conform_fields(object, schema, false),
            Value::Array(items) => {
                let parts = parts_of(schema, &self.root);
                for (index, item) in items.iter_mut().enumerate() {
                    let of_part = |(part, _): &(&Value, bool)| {
                        let placed = part["prefixItems"].get(index).or(part["items"].get(index));
                        placed.or(part.get("items")).cloned()
                    };
                    let choices: Vec<Value> = parts.iter().filter_map(of_part).collect();
                    self.conform_value(item, &json!({ "anyOf": choices }), false);
                }
            }
            _ => {}
        }
    }
}
