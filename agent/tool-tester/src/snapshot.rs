//! Compares a server's tools with a list that was recorded earlier, for changes that would break a caller.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::expectation::equals;
use crate::report::{Judgement, Verdict};
use crate::schema::{alternatives, choices, is_required, merged, properties, required, types_of};
use crate::tool::Tool;

const LOWER_BOUNDS: [&str; 5] = ["exclusiveMinimum", "minItems", "minLength", "minProperties", "minimum"];
const UPPER_BOUNDS: [&str; 5] = ["exclusiveMaximum", "maxItems", "maxLength", "maxProperties", "maximum"];
const TWINS: [[&str; 2]; 2] = [["minimum", "exclusiveMinimum"], ["maximum", "exclusiveMaximum"]];
const SHAPES: [&str; 4] = ["format", "multipleOf", "pattern", "uniqueItems"];

pub(crate) fn judge(tools: &[Tool], file: &Path, updates: bool, warn: fn(String)) -> Result<Judgement> {
    let mut listed: Vec<&Value> = tools.iter().map(|tool| &tool.listed).collect();
    listed.sort_by_key(|tool| tool["name"].as_str());
    let opened = fs::File::open(file);
    if updates || opened.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        let text = serde_json::to_string_pretty(&listed)? + "\n";
        fs::write(file, text).with_context(|| format!("Cannot write {}. Check its folder", file.display()))?;
        return Ok(Judgement::saying(Verdict::Passed, format!("Recorded in {}. Commit that file.", file.display())));
    }
    let text = helve_workspace::read_input(opened?, "the snapshot", warn)?;
    let recorded: Vec<Value> = serde_json::from_str(&text)
        .with_context(|| format!("{} is no snapshot. Name another file, or add --update-snapshot", file.display()))?;
    let is_same = recorded.len() == listed.len() && recorded.iter().all(|old| listed.contains(&old));
    let changes = |old: Value| {
        let old = Tool::new(String::new(), old);
        let found = tools.iter().find(|new| new.name == old.name).map(|new| breaking_changes(&old, new));
        let found = found.unwrap_or_else(|| vec!["it is gone".to_owned()]);
        found.into_iter().map(move |change| format!("{}: {change}", old.name))
    };
    let mut judgement = Judgement::of(recorded.into_iter().flat_map(changes).collect());
    if !is_same {
        let news =
            if judgement.lines.is_empty() { "It has changed, but breaks no caller." } else { "That breaks callers." };
        judgement.lines.push(format!("{news} To record the new list, add --update-snapshot."));
    }
    Ok(judgement)
}

fn breaking_changes(old: &Tool, new: &Tool) -> Vec<String> {
    let mut found = Comparison::of(&old.input, &new.input, Side::Input);
    match (&old.output, &new.output) {
        (Some(old), Some(new)) => found.extend(Comparison::of(new, old, Side::Output)),
        (Some(_), None) => found.push("its outputSchema is gone".to_owned()),
        _ => {}
    }
    found.extend((old.only_reads && !new.only_reads).then(|| "it no longer says that it only reads".to_owned()));
    found
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    /// A caller sends by the old schema, and the server receives by the new.
    Input,
    /// The server sends by the new schema, and a caller receives by the old.
    Output,
}

/// Finds what a sender may send that the receiver would not take.
struct Comparison<'a> {
    roots: [&'a Value; 2],
    side: Side,
    /// The pairs that are being compared further up, for a schema that refers to itself.
    open: HashSet<[*const Value; 2]>,
    steps_left: usize,
}

impl<'a> Comparison<'a> {
    fn of(sent: &Value, taken: &Value, side: Side) -> Vec<String> {
        let place = if side == Side::Input { "arguments" } else { "result" };
        let (sent, taken) = (&merged(sent), &merged(taken));
        Comparison { roots: [sent, taken], side, open: HashSet::new(), steps_left: 100_000 }.unions(sent, taken, place)
    }

    fn unions(&mut self, sent: &'a Value, taken: &'a Value, place: &str) -> Vec<String> {
        let pair = [sent, taken].map(std::ptr::from_ref);
        self.steps_left = self.steps_left.saturating_sub(1);
        if self.steps_left == 0 || !self.open.insert(pair) {
            return Vec::new();
        }
        let mut found = Vec::new();
        let takers = alternatives(taken, self.roots[1]);
        for one in alternatives(sent, self.roots[0]) {
            if let Some(values) = choices(one) {
                let is_taken = |value: &&Value| {
                    takers.iter().any(|other| jsonschema::validator_for(other).is_ok_and(|own| own.is_valid(value)))
                };
                found.extend(
                    values
                        .iter()
                        .filter(|value| !is_taken(value))
                        .map(|value| format!("{place} {} {value}", self.verb())),
                );
                continue;
            }
            let kinds = Some(types_of(one)).filter(|kinds| !kinds.is_empty()).unwrap_or(vec!["any type"]);
            for kind in kinds {
                let has_kind = |other: &&&Value| {
                    let own = types_of(other);
                    own.is_empty() || own.contains(&kind) || (kind == "integer" && own.contains(&"number"))
                };
                let closest = takers
                    .iter()
                    .filter(has_kind)
                    .map(|other| self.plain(one, other, kind, place))
                    .min_by_key(Vec::len);
                found.extend(closest.unwrap_or_else(|| vec![format!("{place} {} {kind}", self.verb())]));
            }
        }
        self.open.remove(&pair);
        found
    }

    fn verb(&self) -> &'static str {
        if self.side == Side::Input { "can no longer be" } else { "can now be" }
    }

    fn plain(&mut self, sent: &'a Value, taken: &'a Value, kind: &str, place: &str) -> Vec<String> {
        let mut found = Vec::new();
        if kind == "null" {
            return found;
        }
        found.extend(choices(taken).map(|_| format!("{place} {} any {kind}", self.verb())));
        let is_within = |keyword: &&str| {
            let (Some(limit), sign) =
                (taken[keyword].as_f64(), if LOWER_BOUNDS.contains(keyword) { 1.0 } else { -1.0 })
            else {
                return taken.get(keyword).is_none() || sent[keyword] == taken[keyword];
            };
            let twin =
                TWINS.iter().find_map(|pair| pair.contains(keyword).then(|| pair[usize::from(pair[0] == *keyword)]));
            let is_past = |own: &str, may_equal: bool| {
                sent[own]
                    .as_f64()
                    .is_some_and(|own| sign * own > sign * limit || may_equal && sign * own >= sign * limit)
            };
            match (*keyword, twin) {
                ("multipleOf", _) => equals(&sent[keyword], &taken[keyword]),
                (_, Some(twin)) => is_past(keyword, true) || is_past(twin, twin.starts_with("exclusive")),
                _ => is_past(keyword, true) || sign > 0.0 && limit <= 0.0,
            }
        };
        for keyword in LOWER_BOUNDS.iter().chain(&UPPER_BOUNDS).chain(&SHAPES).filter(|keyword| !is_within(keyword)) {
            let [old, new] = if self.side == Side::Input { [sent, taken] } else { [taken, sent] };
            let [old, new] = [old, new].map(|own| own.get(keyword).map_or_else(|| "none".to_owned(), Value::to_string));
            found.push(format!("the {keyword} of {place} was {old}, and is {new}"));
        }
        for keyword in ["items", "additionalProperties"].into_iter().filter(|keyword| taken[keyword].is_object()) {
            if sent[keyword] != false {
                found.extend(self.unions(&sent[keyword], &taken[keyword], &format!("{place}[]")));
            }
        }
        let fixed = [sent, taken].map(|own| own["prefixItems"].as_array().into_iter().flatten());
        let [own, others] = fixed;
        for (index, (one, other)) in own.zip(others).enumerate() {
            found.extend(self.unions(one, other, &format!("{place}[{index}]")));
        }
        found.extend(self.objects(sent, taken, place));
        found
    }

    fn objects(&mut self, sent: &'a Value, taken: &'a Value, place: &str) -> Vec<String> {
        let (old, new) = if self.side == Side::Input { (sent, taken) } else { (taken, sent) };
        let is_gone = |name: &str| new["properties"].get(name).is_none();
        let mut found: Vec<_> = properties(old)
            .filter(|(name, _)| is_gone(name))
            .map(|(name, _)| format!("{place}.{name} is gone"))
            .collect();
        let change = if self.side == Side::Input { "is now required" } else { "can now be missing" };
        let is_news =
            |name: &&str| !(is_required(sent, name) || is_gone(name) && old["properties"].get(name).is_some());
        found.extend(required(taken).filter(is_news).map(|name| format!("{place}.{name} {change}")));
        let is_free = properties(sent).next().is_none() && sent["additionalProperties"] != false && place.contains('.');
        found.extend(
            (is_free && taken["additionalProperties"] == false).then(|| format!("{place} {} any object", self.verb())),
        );
        for (name, inner) in properties(taken) {
            if let Some(own) = sent["properties"].get(name) {
                found.extend(self.unions(own, inner, &format!("{place}.{name}")));
            }
        }
        found
    }
}

#[test]
fn only_a_change_that_breaks_a_caller_is_found() {
    use serde_json::json;
    let object =
        |a: Value, required: &[&str]| json!({ "type": "object", "properties": { "a": a }, "required": required });
    let one = |a: Value| object(a, &[]);
    let [text, whole, number] = ["string", "integer", "number"].map(|kind| json!({ "type": kind }));
    let tree = json!({ "type": "object", "properties": { "a": { "type": "array", "items": { "$ref": "#" } } } });
    // Each pair is a wider schema and a narrower one, with what is said of the input and of the output.
    for (wide, narrow, input, output) in [
        (one(text.clone()), object(text.clone(), &["a"]), "arguments.a is now required", "result.a can now be missing"),
        (one(number), one(whole), "arguments.a can no longer be number", "result.a can now be number"),
        (one(json!({ "anyOf": [text, { "type": "null" }] })), one(text.clone()), "no longer be null", "now be null"),
        (one(json!({ "enum": [1, 2] })), one(json!({ "enum": [1.0] })), "no longer be 2", "now be 2"),
        (one(json!({ "maximum": 9 })), one(json!({ "maximum": 5 })), "was 9, and is 5", "was 5, and is 9"),
        (one(json!({ "minimum": 0, "minLength": 0 })), one(json!({ "exclusiveMinimum": 0 })), "is 0", "was 0"),
        (one(json!({ "anyOf": [{ "const": 1 }, { "const": 2 }] })), one(json!({ "enum": [1] })), "be 2", "be 2"),
        (one(json!({})), one(json!({ "allOf": [{ "additionalProperties": false }] })), "any object", "any object"),
        (one(text.clone()), one(json!({ "type": "string", "pattern": "x" })), "was none", "and is none"),
    ] {
        let tool = |key: &str, schema: &Value| Tool::new(String::new(), json!({ key: schema }));
        let changes = |key, old, new| breaking_changes(&tool(key, old), &tool(key, new)).join("; ");
        assert!(changes("inputSchema", &wide, &narrow).contains(input), "{input}");
        assert!(changes("outputSchema", &narrow, &wide).contains(output), "{output}");
        assert_eq!(changes("inputSchema", &narrow, &wide) + &changes("outputSchema", &wide, &narrow), "");
        assert_eq!(changes("inputSchema", &tree, &tree), "");
    }
}
