//! Seeded inputs from a schema. The validator decides which are valid, so a poor guess is never a false report.

mod text;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::example::Examples;
use crate::schema::{alternatives, choices, inside, is_required, kind_of, properties, required, types_of};

const RANDOM_INPUTS: usize = 8;
pub(crate) const MAX_INPUTS: usize = 300;
const MAX_DEPTH: usize = 5;
/// In one input, and in the variations of one argument, since a schema may refer to itself many times over.
const MAX_VALUES: usize = 3000;
const MAX_CHOICES: usize = 30;
/// Larger bounds on a length are ignored: reaching them would only test memory.
const MAX_LENGTH: u64 = 100_001;

const LAST_DAYS: [&str; 3] = ["2024-02-29", "2025-01-31", "2025-12-31"];
const ODD_TEXTS: [(&str, &str); 4] = [
    ("only a space", " "),
    ("other scripts", "7é日本😀\u{202e}"),
    ("punctuation", "7'\"([*%s\\"),
    ("control characters", "7\n\t\0"),
];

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

    /// `base` with one thing changed, however deep.
    pub(crate) fn around(&mut self, base: &Value) -> Vec<Input> {
        let schema = self.resolve(self.root);
        self.variations(schema, base, "", 0)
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

    fn variations(&mut self, schema: &'a Value, base: &Value, place: &str, depth: usize) -> Vec<Input> {
        let with = |name: &str, value: Option<Value>| {
            let mut changed = base.as_object().cloned().unwrap_or_default();
            changed.shift_remove(name);
            changed.extend(value.map(|value| (name.to_owned(), value)));
            Value::Object(changed)
        };
        let mut all = vec![input("an unknown property", with("unknown_property", Some(1.into())), Change::Loose)];
        for (name, inner) in properties(schema).take(MAX_INPUTS >> (2 * depth)) {
            match depth {
                0 => self.values_left = MAX_VALUES,
                _ if self.values_left == 0 => break,
                _ => {}
            }
            let change = if inner.get("default").is_some() && is_required(schema, name) {
                Change::Loose
            } else {
                Change::Lacks(name.clone())
            };
            all.push(input(&format!("no {name}"), with(name, None), change));
            let own = base.get(name).cloned().unwrap_or_else(|| self.property(name, inner, depth + 1));
            for edge in self.edges(inner, &own, &inside(place, name), depth + 1) {
                let is_emptied = edge.change == Change::Ordinary && edge.arguments == json!([]);
                let change = if is_emptied { Change::Lacks(name.clone()) } else { edge.change };
                all.push(input(&format!("{name}: {}", edge.about), with(name, Some(edge.arguments)), change));
            }
        }
        all
    }

    /// Values at and past the schema's bounds, in place of `base`.
    fn edges(&mut self, schema: &'a Value, base: &Value, place: &str, depth: usize) -> Vec<Input> {
        let mut edges = Vec::new();
        for one in alternatives(schema, self.root).into_iter().filter(|one| one["type"] != "null").take(4) {
            let listed = choices(one).unwrap_or_default().iter().take(MAX_CHOICES);
            edges.extend(listed.map(|choice| input(&choice.to_string(), choice.clone(), Change::Choice(place.into()))));
            edges.extend(self.edges_of_kind(one, base, place, depth));
        }
        let others = [
            ("null", Value::Null),
            ("a text", json!("7x")),
            ("a number", json!(7)),
            ("true", json!(true)),
            ("a list", json!([])),
            ("an object", json!({})),
        ];
        edges.extend(others.map(|(about, value)| input(about, value, Change::Loose)));
        self.values_left = self.values_left.saturating_sub(edges.len());
        edges
    }

    fn edges_of_kind(&mut self, schema: &'a Value, base: &Value, place: &str, depth: usize) -> Vec<Input> {
        let around = |keyword: &str| {
            length(schema, keyword).into_iter().flat_map(|edge| [edge.saturating_sub(1), edge, edge + 1])
        };
        let plain = |value: Value, change| input(&value.to_string(), value, change);
        match kind_of(schema) {
            "boolean" => [true, false].map(|value| plain(value.into(), Change::Ordinary)).into(),
            kind @ ("integer" | "number") => {
                let (low, high) = bounds(schema);
                let at_bounds =
                    low.into_iter().chain(high).flat_map(|edge| [edge.saturating_sub(1), edge, edge.saturating_add(1)]);
                let change =
                    |number: i64| if number.unsigned_abs() < 1 << 31 { Change::Ordinary } else { Change::Huge };
                let numbers = at_bounds.chain([0, -1, 100, 1 << 31, (1 << 53) - 1]);
                let fraction = plain(json!(1.5), if kind == "number" { Change::Ordinary } else { Change::Loose });
                numbers.map(|number| plain(number.into(), change(number))).chain([fraction]).collect()
            }
            "string" => {
                let sized = around("minLength").chain(around("maxLength")).chain([0, 10_000]);
                let sized = sized.map(|count| input(&format!("{count} characters"), filler(count).into(), Change::Odd));
                let odd = ODD_TEXTS.map(|(about, text)| input(about, text.into(), Change::Odd));
                let time = match schema["format"].as_str() {
                    Some("date") => Some(""),
                    Some("date-time") => Some("T23:59:59Z"),
                    _ => None,
                };
                let days = time.into_iter().flat_map(|time| LAST_DAYS.map(|day| format!("{day}{time}")));
                days.map(|day| plain(day.into(), Change::Ordinary)).chain(sized).chain(odd).collect()
            }
            "array" if depth < 4 => {
                let counts = around("minItems").chain(around("maxItems")).chain([0, 1]).filter(|count| *count <= 1001);
                let list = |count| input(&format!("{count} items"), self.list(schema, count, depth), Change::Ordinary);
                let mut edges: Vec<Input> = counts.map(list).collect();
                let mut items = base.as_array().cloned().unwrap_or_default();
                let first = if items.is_empty() { self.value(&schema["items"], depth + 1) } else { items.remove(0) };
                let each =
                    Some(&schema["items"]).filter(|each| each.is_object() && schema.get("prefixItems").is_none());
                for edge in
                    each.map(|each| self.edges(each, &first, &format!("{place}/0"), depth + 1)).unwrap_or_default()
                {
                    let list = [edge.arguments].into_iter().chain(items.clone()).collect();
                    edges.push(input(&format!("an item: {}", edge.about), list, edge.change));
                }
                edges
            }
            "object" if depth < 4 => {
                let own = self.object(schema, depth, Some(false));
                let is_same_shape = own.as_object().into_iter().flatten().all(|(name, _)| base.get(name).is_some());
                let mut edges = self.variations(schema, if is_same_shape { base } else { &own }, place, depth);
                edges.push(plain(json!({}), Change::Ordinary));
                edges
            }
            _ => Vec::new(),
        }
    }
}

fn input(about: &str, arguments: Value, change: Change) -> Input {
    Input { arguments, about: about.to_owned(), change }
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
    let node = json!({ "anyOf": [{ "$ref": "#" }, { "type": "null" }] });
    let names: Vec<String> = (0..12).map(|index| format!("child{index}")).collect();
    let children: Map<_, _> = names.iter().map(|name| (name.clone(), node.clone())).collect();
    let part =
        |name: &str| json!({ "type": "object", "properties": { name: { "type": "integer" } }, "required": [name] });
    let map =
        json!({ "type": "object", "propertyNames": { "enum": ["x"] }, "additionalProperties": { "type": "boolean" } });
    for schema in [
        json!({ "type": "object", "properties": children, "required": names }),
        json!({ "type": "object", "properties": { "a": { "allOf": [part("x"), part("y")] }, "b": map }, "required": ["a", "b", "c"] }),
    ] {
        let whole = crate::schema::merged(&schema);
        let mut generator = Generator::new(&whole, Examples { tool: "", all: &[] }, 1);
        let first = generator.typical().remove(0).arguments;
        assert!(jsonschema::is_valid(&schema, &first), "{first}");
        assert!(first.to_string().len() < 10_000 && generator.around(&first).len() < 30_000);
    }
}
