//! Whole replies in, calls out.
#![cfg(test)]

mod attempts;
mod dialects;
mod open_cases;
mod properties;
mod stray_marks;
mod taught;

use std::sync::{Arc, LazyLock};

use helve_text_calls::{Ending, Parser, Reply, ToolSet, ToolShape};
use serde_json::{Value, json};

static TOOLS: LazyLock<Arc<ToolSet>> = LazyLock::new(|| {
    let names = ["read_file", "list_files", "search", "write_file", "edit_file", "run_command", "ask_user"];
    let tools = &helve_tools::BUILT_IN;
    let shapes = tools
        .specs()
        .filter(|spec| names.contains(&spec.name.as_str()))
        .map(|spec| ToolShape::new(&spec.name, &spec.description, &spec.input_schema).with_aliases(spec.meta.aliases));
    Arc::new(shapes.collect())
});

const READ: &str = "<read_file>\n<path>a.txt</path>\n</read_file>";

/// They are model-labelled.
fn cases() -> impl Iterator<Item = Value> {
    include_str!("cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

fn parse(reply: &str) -> Reply {
    Parser::parse(Arc::clone(&TOOLS), reply, Ending::Complete)
}

fn write(content: &str) -> String {
    format!("<write_file>\n<path>a.md</path>\n<content>\n{content}</content>\n</write_file>")
}

#[track_caller]
fn check_calls(reply: &str, names: &[&str]) {
    let parsed = parse(reply);
    assert_eq!(parsed.malformed, None, "{reply}");
    assert_eq!(parsed.calls.iter().map(|call| &call.name).collect::<Vec<_>>(), names, "{reply}");
}

#[track_caller]
fn check_malformed(reply: &str, reason: &str) {
    let parsed = parse(reply);
    assert!(parsed.calls.is_empty(), "{reply}");
    assert!(parsed.malformed.as_ref().is_some_and(|fault| fault.reason.contains(reason)), "{reply}\n{parsed:?}");
}

/// The reply is exactly this one call.
#[track_caller]
fn check_call(reply: &str, name: &str, arguments: &Value) {
    let parsed = parse(reply);
    assert_eq!(parsed.malformed, None, "{reply}");
    assert_eq!(
        (json!(parsed.calls), &*parsed.text),
        (json!([{ "name": name, "arguments": arguments }]), ""),
        "{reply}"
    );
}

#[track_caller]
fn check_prose(reply: &str) {
    check_calls(reply, &[]);
    assert_eq!(parse(reply).text, reply);
}

#[test]
fn labelled_cases() {
    for case in cases() {
        let reply = case["reply"].as_str().unwrap();
        let expected = &case["expect"];
        let ending = if case["finish_reason"] == "length" { Ending::CutOff } else { Ending::Complete };
        let parsed = Parser::parse(Arc::clone(&TOOLS), reply, ending);
        assert_eq!(parsed.malformed.is_some(), expected["malformed"] == true, "{}: {parsed:?}", case["id"]);
        assert_eq!(&json!(parsed.calls), expected.get("calls").unwrap_or(&json!([])), "{}", case["id"]);
        assert!(parsed.calls.is_empty() || !parsed.text.contains(['<', '{', '[']), "{}: {parsed:?}", case["id"]);
    }
    assert_eq!(cases().count(), 78);
}
