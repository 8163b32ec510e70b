//! Compares a call's result with what its case expects, and keeps parts of it for later calls.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow};
use helve_gate::Outcome;
use regex::Regex;
use serde_json::Value;

use crate::case::Expectation;
use crate::tree::{MAX_QUOTED_CHARS, quote};

/// The values that earlier calls have saved, by name.
#[derive(Default)]
pub(crate) struct Saved(BTreeMap<String, Value>);

impl Saved {
    /// `source` is a JSON pointer, or a regular expression with a group.
    pub(crate) fn keep(&mut self, name: &str, source: &str, outcome: &Outcome) -> Result<()> {
        let text = &outcome.output.text;
        let value = if source.is_empty() || source.starts_with('/') {
            json_of(outcome).pointer(source).cloned()
        } else {
            let found = pattern(source)?.captures(text);
            found.and_then(|found| found.get(1).or(found.get(0))).map(|found| found.as_str().into())
        };
        let value = value.ok_or_else(|| anyhow!("expected {source}, to save as {name}\n  but got {}", quote(text)))?;
        self.0.insert(format!("${{{name}}}"), value);
        Ok(())
    }

    /// A text that is only `${name}` becomes the value itself, with its type.
    pub(crate) fn fill(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.0.get(text).cloned().unwrap_or_else(|| self.fill_text(text).into()),
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, inner)| (name.clone(), self.fill(inner))).collect(),
            other => other.clone(),
        }
    }

    fn fill_text(&self, text: &str) -> String {
        self.fill_with(text, str::to_owned)
    }

    fn fill_with(&self, text: &str, escape: fn(&str) -> String) -> String {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.0.iter().fold(text.to_owned(), |text, (mark, value)| text.replace(mark, &escape(&plain(value))))
    }
}

pub(crate) fn compare(
    expect: &Expectation,
    outcome: &Outcome,
    diff: Option<&str>,
    saved: &Saved,
) -> Result<Vec<String>> {
    let text = &outcome.output.text;
    let filled = |parts: &[String]| parts.iter().map(|part| saved.fill_text(part)).collect::<Vec<_>>().into_iter();
    let mut wanted: Vec<String> = Vec::new();
    if outcome.is_error() != expect.error && !expect.may_fail {
        wanted.push(if expect.error { "an error" } else { "success" }.to_owned());
    }
    wanted.extend(filled(expect.text.as_slice()).filter(|whole| whole != text).map(|whole| quote(&whole)));
    wanted.extend(
        filled(&expect.contains).filter(|own| !text.contains(own)).map(|own| format!("text with {}", quote(&own))),
    );
    wanted.extend(
        filled(&expect.excludes).filter(|own| text.contains(own)).map(|own| format!("text without {}", quote(&own))),
    );
    for source in &expect.matches {
        wanted.extend(
            (!pattern(&saved.fill_with(source, regex::escape))?.is_match(text))
                .then(|| format!("text that matches {source}")),
        );
    }
    let mut problems: Vec<String> =
        wanted.iter().map(|wanted| format!("expected {wanted}\n  but got {}", quote(text))).collect();
    let structured = outcome.output.structured.clone().unwrap_or_default();
    for (expected, actual, is_part) in
        [(&expect.structured, structured, false), (&expect.includes, json_of(outcome), true)]
    {
        let expected = expected.as_ref().map(|expected| saved.fill(expected));
        if let Some(expected) = expected.filter(|expected| !matches(expected, &actual, is_part)) {
            let what = if is_part { "a result that includes " } else { "" };
            problems.push(format!("expected {what}{expected}\n  but got {:.MAX_QUOTED_CHARS$}", actual.to_string()));
        }
    }
    if let Some(expected) = expect.diff.as_deref().filter(|expected| Some(*expected) != diff) {
        let actual = diff.map_or("none".to_owned(), quote);
        problems.push(format!("expected the diff {}\n  but got {actual}", quote(expected)));
    }
    Ok(problems)
}

fn pattern(source: &str) -> Result<Regex> {
    Regex::new(source).with_context(|| format!("{source} is not a valid regular expression"))
}

/// Many tools give their JSON only as text.
fn json_of(outcome: &Outcome) -> Value {
    let parsed = || serde_json::from_str(&outcome.output.text).unwrap_or_else(|_| outcome.output.text.as_str().into());
    outcome.output.structured.clone().unwrap_or_else(parsed)
}

/// JSON has one kind of number, so 0 equals 0.0.
pub(crate) fn equals(one: &Value, other: &Value) -> bool {
    matches(one, other, false)
}

/// As a part, an object may have more properties, and a list more items, in any order.
fn matches(expected: &Value, actual: &Value, is_part: bool) -> bool {
    match (expected, actual) {
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        (Value::Array(some), Value::Array(all)) if is_part => {
            some.iter().all(|one| all.iter().any(|other| matches(one, other, true)))
        }
        (Value::Array(some), Value::Array(all)) => {
            some.len() == all.len() && some.iter().zip(all).all(|(one, other)| equals(one, other))
        }
        (Value::Object(some), Value::Object(all)) => {
            let has = |(name, one)| all.get::<String>(name).is_some_and(|other| matches(one, other, is_part));
            (is_part || some.len() == all.len()) && some.iter().all(has)
        }
        _ => expected == actual,
    }
}
