//! Seeded inputs from a schema. The validator decides which are valid, so a poor guess is never a false report.

mod text;
mod variations;

use fastrand::Rng;
use serde_json::{Map, Value};

use crate::example::Examples;
use crate::schema::{alternatives, choices, is_required, kind_of, properties, required, types_of};

const RANDOM_INPUTS: usize = 8;
pub(crate) const MAX_INPUTS: usize = 300;
const MAX_DEPTH: usize = 5;
/// In one input, and in the variations of one argument, since a schema may refer to itself many times over.
const MAX_VALUES: usize = 3000;
/// Larger bounds on a length are ignored: reaching them would only test memory.
const MAX_LENGTH: u64 = 100_001;

#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) arguments: Value,
    /// What is special about it.
    pub(crate) about: String,
    pub(crate) change: Change,
}

/// How an input differs from a typical one.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Change {
    None,
    /// A value that any caller may send, such as 0.
    Ordinary,
    /// This argument is missing, or is an empty list.
    Lacks(String),
    /// Made-up text, which a tool may well not understand.
    Odd,
    /// A number at the end of what 32 bits or a float can hold.
    Huge,
    /// A value of an `enum`, at this JSON pointer.
    Choice(String),
    /// Another type, or an unknown property. Many validators convert the one, and drop the other.
    Loose,
}

pub(crate) struct Generator<'a> {
    root: &'a Value,
    examples: Examples<'a>,
    random: Rng,
    values_left: usize,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(root: &'a Value, examples: Examples<'a>, seed: u64) -> Self {
        Self { root, examples, random: Rng::with_seed(seed), values_left: MAX_VALUES }
    }

    /// The smallest first, and then the fullest.
    pub(crate) fn typical(&mut self) -> Vec<Input> {
        let kinds = [("only what is required", Some(false)), ("every property", Some(true))];
        let kinds = kinds.into_iter().chain([("random values", None); RANDOM_INPUTS]);
        let input = |(about, optional): (&str, _)| {
            self.values_left = MAX_VALUES;
            let schema = self.resolve(self.root);
            Input { arguments: self.object(schema, 0, optional), about: about.to_owned(), change: Change::None }
        };
        kinds.map(input).collect()
    }

    /// Follows references and takes one alternative, other than null.
    fn resolve(&mut self, schema: &'a Value) -> &'a Value {
        let mut found = alternatives(schema, self.root);
        found.retain(|one| one["type"] != "null");
        self.random.choice(found).unwrap_or(schema)
    }

    fn value(&mut self, schema: &'a Value, depth: usize) -> Value {
        let outer = schema;
        self.values_left = self.values_left.saturating_sub(1);
        let is_nullable = || alternatives(outer, self.root).iter().any(|own| types_of(own).contains(&"null"));
        if self.values_left == 0 || depth > MAX_DEPTH + 2 || (self.must_be_small(depth) && is_nullable()) {
            return Value::Null;
        }
        let schema = self.resolve(schema);
        let example = [outer, schema].into_iter().find_map(|own| self.random.choice(own["examples"].as_array()?));
        if let Some(given) = example.or(choices(schema).and_then(|choices| self.random.choice(choices))) {
            return given.clone();
        }
        match kind_of(schema) {
            "boolean" => self.random.bool().into(),
            "integer" | "number" => self.number(schema),
            "array" => {
                let usual = if self.must_be_small(depth) { 0 } else { self.random.usize(1..=3) };
                let count = usual.max(length(schema, "minItems").unwrap_or_default());
                self.list(schema, count.min(length(schema, "maxItems").unwrap_or(100)), depth)
            }
            "object" => self.object(schema, depth, self.must_be_small(depth).then_some(false)),
            _ if outer["default"].as_str().is_some_and(|text| !text.is_empty()) => outer["default"].clone(),
            _ => self.text(schema),
        }
    }

    fn must_be_small(&self, depth: usize) -> bool {
        depth > MAX_DEPTH - 2 || (depth > 1 && self.values_left < MAX_VALUES - 100)
    }

    fn number(&mut self, schema: &Value) -> Value {
        let (low, high) = bounds(schema);
        if low.zip(high).is_some_and(|(low, high)| low > high) {
            let edge = |names: [&str; 2]| names.iter().find_map(|name| schema[name].as_f64()).unwrap_or_default();
            return edge(["minimum", "exclusiveMinimum"]).midpoint(edge(["maximum", "exclusiveMaximum"])).into();
        }
        let (low, high) = (low.unwrap_or(i64::MIN), high.unwrap_or(i64::MAX));
        let step = schema["multipleOf"].as_i64().unwrap_or(1).max(1);
        let usual = 1.clamp(low, high);
        let number = self.random.i64(usual..=high.min(usual.saturating_add(3)));
        number.saturating_add((step - number.rem_euclid(step)) % step).into()
    }

    fn text(&mut self, schema: &Value) -> Value {
        let most = length(schema, "maxLength").unwrap_or(usize::MAX);
        let count = 6.min(most).max(length(schema, "minLength").unwrap_or_default());
        text::text(schema, count, self.random.u64(..)).unwrap_or_else(|| filler(count)).into()
    }

    fn list(&mut self, schema: &'a Value, count: usize, depth: usize) -> Value {
        let first = schema["prefixItems"].as_array().or(schema["items"].as_array()).map_or(&[][..], Vec::as_slice);
        let mut items: Vec<Value> = Vec::new();
        for _ in 0..4 * count.max(first.len()) {
            let item = self.value(first.get(items.len()).unwrap_or(&schema["items"]), depth + 1);
            if items.len() < count.max(first.len()) && !(schema["uniqueItems"] == true && items.contains(&item)) {
                items.push(item);
            }
            if items.len() == count.max(first.len()) {
                break;
            }
        }
        items.into()
    }

    /// `optional` says whether to include optional properties. `None` chooses at random.
    fn object(&mut self, schema: &'a Value, depth: usize, optional: Option<bool>) -> Value {
        let mut object = Map::new();
        for (name, inner) in properties(schema) {
            if is_required(schema, name) || optional.unwrap_or_else(|| self.random.bool()) {
                object.insert(name.clone(), self.property(name, inner, depth + 1));
            }
        }
        let mut others: Vec<String> =
            required(schema).filter(|name| !object.contains_key(*name)).map(Into::into).collect();
        if object.is_empty() && others.is_empty() && depth > 0 && schema["additionalProperties"].is_object() {
            others.extend(self.value(&schema["propertyNames"], depth).as_str().map(Into::into));
        }
        for name in others {
            object.insert(name, self.value(&schema["additionalProperties"], depth + 1));
        }
        object.into()
    }

    fn property(&mut self, name: &str, schema: &'a Value, depth: usize) -> Value {
        let kind = kind_of(self.resolve(schema));
        let given = self.random.choice(self.examples.of(name, kind));
        given.unwrap_or_else(|| self.value(schema, depth))
    }
}

/// It is no name of a program or host, and no number, which the Python SDK would parse.
fn filler(length: usize) -> String {
    std::iter::once('7').chain(std::iter::repeat('x')).take(length).collect()
}

fn length(schema: &Value, keyword: &str) -> Option<usize> {
    schema[keyword].as_u64().filter(|length| *length <= MAX_LENGTH)?.try_into().ok()
}

/// The least and the greatest whole number that the schema allows.
#[expect(clippy::cast_possible_truncation, reason = "the cast saturates, which is what a bound should do")]
fn bounds(schema: &Value) -> (Option<i64>, Option<i64>) {
    let rounded = |keyword: &str, round: fn(f64) -> f64| schema[keyword].as_f64().map(|bound| round(bound) as i64);
    let low = rounded("exclusiveMinimum", |bound| bound.floor() + 1.0).max(rounded("minimum", f64::ceil));
    let highs = [rounded("exclusiveMaximum", |bound| bound.ceil() - 1.0), rounded("maximum", f64::floor)];
    (low, highs.into_iter().flatten().min())
}

#[test]
fn a_schema_that_refers_to_itself_or_has_parts_gives_valid_inputs_of_bounded_size() {
    use serde_json::json;
    let node = json!({ "anyOf": [{ "$ref": "#" }, { "type": "null" }] });
    let names: Vec<String> = (0..12).map(|index| format!("child{index}")).collect();
    let children: Map<_, _> = names.iter().map(|name| (name.clone(), node.clone())).collect();
    let part =
        |name: &str| json!({ "type": "object", "properties": { name: { "type": "integer" } }, "required": [name] });
    let map =
        json!({ "type": "object", "propertyNames": { "enum": ["x"] }, "additionalProperties": { "type": "boolean" } });
    let mixed = json!({ "a": { "allOf": [part("x"), part("y")] }, "b": map });
    for schema in [
        json!({ "type": "object", "properties": children, "required": names }),
        json!({ "type": "object", "properties": mixed, "required": ["a", "b", "c"] }),
    ] {
        let whole = crate::schema::merged(&schema);
        let mut generator = Generator::new(&whole, Examples { tool: "", all: &[] }, 1);
        let first = generator.typical().remove(0).arguments;
        assert!(jsonschema::is_valid(&schema, &first), "{first}");
        assert!(first.to_string().len() < 10_000 && generator.around(&first).len() < 30_000);
    }
}
