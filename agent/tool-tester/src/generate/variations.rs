//! Inputs that differ from a typical one in one place: at a bound, past it, or of another type.

use serde_json::{Value, json};

use super::{Change, Generator, Input, MAX_INPUTS, MAX_VALUES, bounds, filler, length};
use crate::schema::{alternatives, choices, inside, is_required, kind_of, properties};

const MAX_CHOICES: usize = 30;
const LAST_DAYS: [&str; 3] = ["2024-02-29", "2025-01-31", "2025-12-31"];
const ODD_TEXTS: [(&str, &str); 4] = [
    ("only a space", " "),
    ("other scripts", "7é日本😀\u{202e}"),
    ("punctuation", "7'\"([*%s\\"),
    ("control characters", "7\n\t\0"),
];

impl<'a> Generator<'a> {
    /// `base` with one thing changed, however deep.
    pub(crate) fn around(&mut self, base: &Value) -> Vec<Input> {
        let schema = self.resolve(self.root);
        self.variations(schema, base, "", 0)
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
        edges.extend(schema.get("default").map(|usual| input("its default", usual.clone(), Change::Ordinary)));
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
