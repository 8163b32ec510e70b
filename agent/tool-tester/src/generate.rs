//! Seeded inputs from a schema. The validator decides which are valid, so a poor guess is never a false report.

use std::collections::HashSet;

use fastrand::Rng;
use helve_gate::Arguments;
use jsonschema::Validator;
use serde_json::{Map, Value, json};

const RANDOM_INPUTS: usize = 8;
const MAX_INPUTS: usize = 300;
const MAX_DEPTH: usize = 5;
/// Larger bounds on a length are ignored: reaching them would only test memory.
const MAX_LENGTH: u64 = 100_001;
const FORMATS: [(&str, &str); 7] = [
    ("date", "2026-01-31"),
    ("date-time", "2026-01-31T12:00:00Z"),
    ("email", "someone@example.invalid"),
    ("hostname", "example.invalid"),
    ("time", "12:00:00Z"),
    ("uri", "https://example.invalid/a"),
    ("uuid", "123e4567-e89b-42d3-a456-426614174000"),
];

pub(crate) struct Input {
    pub(crate) arguments: Arguments,
    pub(crate) is_valid: bool,
    /// What is special about it.
    pub(crate) about: String,
}

struct Generator<'a> {
    root: &'a Value,
    random: Rng,
}

/// Typical inputs first, and then inputs with one property at or past its bounds.
pub(crate) fn inputs(schema: &Value, validator: &Validator, seed: u64) -> Vec<Input> {
    let mut generator = Generator { root: schema, random: Rng::with_seed(seed) };
    let minimal = generator.object(schema, 0, Some(false));
    let mut all = vec![
        ("only what is required".to_owned(), minimal.clone()),
        ("every property".to_owned(), generator.object(schema, 0, Some(true))),
    ];
    all.extend((0..RANDOM_INPUTS).map(|_| ("random values".to_owned(), generator.object(schema, 0, None))));
    all.extend(generator.variations(schema, &minimal, 0));
    let mut distinct = HashSet::new();
    all.into_iter()
        .filter(|(_, value)| distinct.insert(value.to_string()))
        .filter_map(|(about, value)| {
            Some(Input { arguments: value.as_object()?.clone(), is_valid: validator.is_valid(&value), about })
        })
        .take(MAX_INPUTS)
        .collect()
}

impl<'a> Generator<'a> {
    /// Follows references and takes one alternative, other than null.
    fn resolve(&mut self, mut schema: &'a Value) -> &'a Value {
        for _ in 0..MAX_DEPTH {
            let referred = schema["$ref"].as_str().and_then(|target| self.root.pointer(target.strip_prefix('#')?));
            let branches =
                ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
            let branches: Vec<&Value> =
                branches.filter(|branch| branch["type"] != "null" && schema.get("type").is_none()).collect();
            schema = referred.or(self.random.choice(branches)).unwrap_or(schema);
        }
        schema
    }

    fn value(&mut self, schema: &'a Value, depth: usize) -> Value {
        let schema = self.resolve(schema);
        if let Some(fixed) =
            schema.get("const").or(schema["enum"].as_array().and_then(|choices| self.random.choice(choices)))
        {
            return fixed.clone();
        }
        match kind_of(schema) {
            _ if depth > MAX_DEPTH => Value::Null,
            "boolean" => self.random.bool().into(),
            "integer" | "number" => {
                let (low, high) = bounds(schema);
                let low = low.unwrap_or(high.map_or(1, |high| high.min(1)));
                self.random.i64(low..=high.unwrap_or(i64::MAX).clamp(low, low.saturating_add(3))).into()
            }
            "array" => {
                let count = length(schema, "minItems")
                    .unwrap_or_default()
                    .max(1)
                    .min(length(schema, "maxItems").unwrap_or(usize::MAX));
                self.list(schema, count.min(100), depth)
            }
            "object" => self.object(schema, depth, None),
            _ => self.text(schema),
        }
    }

    /// A word starts with a digit, so that it is no program's or host's name.
    fn text(&mut self, schema: &Value) -> Value {
        let formatted = FORMATS.iter().find(|(format, _)| schema["format"] == *format).map(|(_, sample)| json!(sample));
        let sample = formatted.or_else(|| {
            schema["examples"].get(0).or(schema.get("default")).cloned().filter(|_| schema.get("pattern").is_some())
        });
        let count = 6
            .min(length(schema, "maxLength").unwrap_or(usize::MAX))
            .max(length(schema, "minLength").unwrap_or_default());
        sample.unwrap_or_else(|| {
            (0..count)
                .map(|index| if index == 0 { self.random.digit(10) } else { self.random.lowercase() })
                .collect::<String>()
                .into()
        })
    }

    fn list(&mut self, schema: &'a Value, count: usize, depth: usize) -> Value {
        (0..count).map(|_| self.value(&schema["items"], depth + 2)).collect()
    }

    /// `optional` says whether to include optional properties. `None` chooses at random.
    fn object(&mut self, schema: &'a Value, depth: usize, optional: Option<bool>) -> Value {
        let mut object = Map::new();
        for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
            if is_required(schema, name) || optional.unwrap_or_else(|| self.random.bool()) {
                object.insert(name.clone(), self.value(inner, depth + 1));
            }
        }
        object.into()
    }

    /// `base` with one thing changed, however deep.
    fn variations(&mut self, schema: &'a Value, base: &Value, depth: usize) -> Vec<(String, Value)> {
        let with = |name: &str, value: Option<Value>| {
            let mut changed = base.as_object().cloned().unwrap_or_default();
            changed.shift_remove(name);
            changed.extend(value.map(|value| (name.to_owned(), value)));
            Value::Object(changed)
        };
        let mut all = vec![("an unknown property".to_owned(), with("unknown_property", Some(1.into())))];
        for (name, inner) in schema["properties"].as_object().into_iter().flatten().take(MAX_INPUTS >> (2 * depth)) {
            all.extend(is_required(schema, name).then(|| (format!("no {name}"), with(name, None))));
            let edges = self.edges(inner, depth + 1);
            all.extend(edges.into_iter().map(|(about, value)| (format!("{name}: {about}"), with(name, Some(value)))));
        }
        all
    }

    fn edges(&mut self, schema: &'a Value, depth: usize) -> Vec<(String, Value)> {
        let schema = self.resolve(schema);
        let around = |keyword: &str| {
            length(schema, keyword).into_iter().flat_map(|edge| [edge.saturating_sub(1), edge, edge + 1])
        };
        let mut edges: Vec<(String, Value)> = Vec::new();
        match kind_of(schema) {
            "integer" | "number" => {
                let (low, high) = bounds(schema);
                let at_bounds =
                    low.into_iter().chain(high).flat_map(|edge| [edge.saturating_sub(1), edge, edge.saturating_add(1)]);
                let numbers = at_bounds.chain([0, -1, 1 << 31, (1 << 53) - 1]).map(Value::from).chain([json!(1.5)]);
                edges.extend(numbers.map(|number| (number.to_string(), number)));
            }
            "string" => {
                let sized = around("minLength").chain(around("maxLength")).chain([0, 10_000]);
                edges.extend(sized.map(|count| (format!("{count} characters"), "7".repeat(count).into())));
                edges.extend(
                    [("only a space", " "), ("odd characters", "7é日本😀\u{202e}\n\t\0\"'\\%s")]
                        .map(|(about, text)| (about.to_owned(), text.into())),
                );
            }
            "array" if depth < 3 => {
                let counts: Vec<usize> =
                    around("minItems").chain(around("maxItems")).chain([0]).filter(|count| *count <= 1001).collect();
                edges.extend(
                    counts.into_iter().map(|count| (format!("{count} items"), self.list(schema, count, depth))),
                );
                edges.extend(
                    self.edges(&schema["items"], depth + 1)
                        .into_iter()
                        .map(|(about, item)| (format!("an item: {about}"), json!([item]))),
                );
            }
            "object" if depth < 3 => {
                let base = self.object(schema, depth, Some(false));
                edges = self.variations(schema, &base, depth);
            }
            _ => {}
        }
        edges.extend(
            schema["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .take(20)
                .map(|choice| (format!("{choice}"), choice.clone())),
        );
        let others = [
            ("null", Value::Null),
            ("a text", json!("7x")),
            ("a number", json!(7)),
            ("true", json!(true)),
            ("a list", json!([])),
            ("an object", json!({})),
        ];
        edges.extend(others.map(|(about, value)| (about.to_owned(), value)));
        edges
    }
}

fn kind_of(schema: &Value) -> &str {
    let listed = schema["type"].as_array().into_iter().flatten().chain([&schema["type"]]);
    let guessed = if schema.get("properties").is_some() { "object" } else { "string" };
    listed.filter_map(Value::as_str).find(|kind| *kind != "null").unwrap_or(guessed)
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name))
}

fn length(schema: &Value, keyword: &str) -> Option<usize> {
    schema[keyword].as_u64().filter(|length| *length <= MAX_LENGTH)?.try_into().ok()
}

/// The least and the greatest whole number that the schema allows.
#[expect(clippy::cast_possible_truncation, reason = "the cast saturates, which is what a bound should do")]
fn bounds(schema: &Value) -> (Option<i64>, Option<i64>) {
    let rounded = |keyword: &str, round: fn(f64) -> f64| schema[keyword].as_f64().map(|bound| round(bound) as i64);
    let low = rounded("minimum", f64::ceil).or(rounded("exclusiveMinimum", |bound| bound.floor() + 1.0));
    (low, rounded("maximum", f64::floor).or(rounded("exclusiveMaximum", |bound| bound.ceil() - 1.0)))
}
