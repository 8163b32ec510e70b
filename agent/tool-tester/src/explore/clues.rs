//! What an error's message, and the code that threw it, say about the argument that it is due to.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::runner::Answer;
use crate::schema::{choices, parts};

/// Whether the tool throws for want of `argument`, and does not say so. A refusal would name it.
pub(super) fn is_unexplained(answer: &Answer, argument: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{Lu}?\p{Ll}+|\p{Lu}+").expect("a valid pattern"));
    let stems = |text: &str| -> Vec<String> {
        WORD.find_iter(text).map(|word| word.as_str().to_lowercase().trim_end_matches('s').to_owned()).collect()
    };
    // The Python SDK puts the tool's name first.
    let own_words = answer.text.strip_prefix("Error executing tool ").and_then(|rest| rest.split_once(": "));
    let said = stems(own_words.map_or(&answer.text, |(_, words)| words));
    answer.before_throw.is_some() && !stems(argument).iter().any(|stem| said.contains(stem))
}

/// Whether the error is due to the choice at `place`, and not to a made-up id that only this choice looks up.
pub(super) fn is_about_choice(answer: &Answer, schema: &Value, arguments: &Value, place: &str) -> bool {
    let Some(choice) = arguments.pointer(place) else { return false };
    let choice = choice.as_str().map_or_else(|| choice.to_string(), str::to_owned);
    let is_named = answer.text.trim_end_matches(['.', '"', '\'']).ends_with(&choice)
        || ['"', '\''].iter().any(|quote| answer.text.contains(&format!("{quote}{choice}{quote}")));

    let name_at = |place: &str| place.rsplit('/').next().unwrap_or_default().to_owned();
    let condition = answer.before_throw.as_deref().map(last_condition).unwrap_or_default();
    let is_tested = |name: &str| condition.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    let tests_another =
        parts(arguments).iter().skip(1).any(|(own, _)| !place.starts_with(own) && is_tested(&name_at(own)));
    let is_guarded = (is_tested(&name_at(place)) || condition.starts_with("case")) && !tests_another;

    let schemas = parts(schema);
    let listed: Vec<&Value> = schemas.iter().filter_map(|(_, own)| choices(own)).flatten().collect();
    let has_integers = schemas.iter().any(|(_, own)| own["type"] == "integer");
    let may_be_id = |value: &Value| (value.is_string() || value.is_i64() && has_integers) && !listed.contains(&value);
    is_named || is_guarded || !parts(arguments).iter().any(|(_, value)| may_be_id(value))
}

fn last_condition(code: &str) -> &str {
    static BRANCH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b(if|elif|case)\b.*").expect("a valid pattern"));
    BRANCH.find_iter(code).last().and_then(|branch| branch.as_str().split("return").next()).unwrap_or_default()
}
