//! What Helve sends, prints and saves, whole. `UPDATE_EXPECT=1` rewrites `tests/snapshots` after a change that is meant.

use std::fmt::Write;
use std::fs;

use expect_test::expect_file;
use helve_evals::ScriptedModel;
use regex::Regex;
use serde_json::json;

use crate::support::goals::{good_tester, shop};
use crate::support::{ALLOW_ALL, Project, call_of, command_call, delegate_call, edit_call, read_call, write_call};

/// What differs between runs or machines. The counts of tokens depend on the length of the workspace's path.
const VARYING: [(&str, &str); 8] = [
    (r"127.0.0.1:\d+", "SERVICE"),
    (r"\d{4}-\d\d-\d\d(-\d{4})?", "DATE"),
    (r"OS: \w+", "OS: SYSTEM"),
    (r#""(turn|conversation|id)":"[^"]*""#, r#""$1":"ID""#),
    (r"-[0-9a-f]{8}\b", "-ID"),
    (r#""(tokens|percent|chars)":\d+"#, r#""$1":0"#),
    (r"\d+ tokens( to \d+ \(\d+%)?", "N tokens"),
    (r"\d+ new tokens", "N new tokens"),
];

fn check(name: &str, project: &Project, model: &ScriptedModel, messages: &[&str]) {
    let mut events = String::new();
    for (index, message) in messages.iter().enumerate() {
        let flags = [ALLOW_ALL, &["--json"], if index > 0 { &["--continue"] } else { &[] }].concat();
        events.push_str(&project.ask(message, model, &flags).stdout);
    }
    let file = fs::read_dir(project.data("conversations")).unwrap().next().unwrap().unwrap().path();
    let chat = fs::read_to_string(file).unwrap();
    for (part, text) in [("requests", requests(model)), ("events", events), ("chat", chat)] {
        let text = text.replace(project.path("").to_str().unwrap(), "/project");
        let text = VARYING.iter().fold(text, |text, (pattern, stand_in)| {
            Regex::new(pattern).unwrap().replace_all(&text, *stand_in).into_owned()
        });
        expect_file![format!("../snapshots/{name}-{part}.jsonl")].assert_eq(&text);
    }
}

/// Each body, with a count in place of the messages that it shares with the one before.
fn requests(model: &ScriptedModel) -> String {
    let (mut lines, mut earlier) = (String::new(), Vec::new());
    for mut request in model.requests() {
        let messages = request.messages().to_vec();
        let shared = messages.iter().zip(&earlier).take_while(|(new, old)| new == old).count();
        request.body["messages"] = json!({ "shared": shared });
        // It depends on the length of the workspace's path.
        request.body.as_object_mut().unwrap().shift_remove("max_tokens");
        for line in std::iter::once(&request.body).chain(&messages[shared..]) {
            writeln!(lines, "{line}").unwrap();
        }
        earlier = messages;
    }
    lines
}

fn harbour() -> Project {
    let skill = "---\nname: tides\ndescription: When the water is high.\n---\nSee table.txt.\n";
    let files = [("table.txt", "high 6:10\n"), ("AGENTS.md", "Be brief.\n"), (".agents/skills/tides/SKILL.md", skill)];
    let project = Project::new(&files);
    project.configure(&json!({ "sandbox": { "mode": "off" }, "checkCommand": "grep -q low table.txt" }));
    project
}

#[test]
fn a_chat() {
    let model = ScriptedModel::start([
        format!("<think>First look.</think>Looking.\n{}\n{}", read_call("table.txt"), read_call("gone.txt")),
        "<edit_file>\n<path>table.txt</path>\n</edit_file>".to_owned(),
        edit_call("table.txt", "6:10", "6:20"),
        "Done.".to_owned(),
        format!("{}\n{}", write_call("table.txt", "high 6:20\nlow 12:30\n"), command_call("true")),
        "Now it has both.".to_owned(),
        call_of("load_tools", &json!({ "group": "browser" })),
        delegate_call("explore", "Find the low tide."),
        read_call("table.txt"),
        "At 12:30.".to_owned(),
        "It is at 12:30.".to_owned(),
        "The table was corrected.".to_owned(),
        "1. Add a column.".to_owned(),
        "Nothing else.".to_owned(),
    ]);
    let messages = [
        "Correct @table.txt",
        "/tides when is it low?",
        "/undo",
        "/compact",
        "/plan more",
        "@explore look",
        "/rewind 4",
    ];
    check("chat", &harbour(), &model, &messages);
}

#[test]
fn a_small_model() {
    let list = json!({ "data": [{ "id": "scripted", "meta": { "n_params": 1_700_000_000_u64 } }] });
    let replies = [
        "I have changed it.".to_owned(),
        read_call("table.txt"),
        edit_call("table.txt", "high tide", "low tide"),
        edit_call("table.txt", "high", "low"),
        "Done.".to_owned(),
    ];
    check("small", &harbour(), &ScriptedModel::start(replies).with("/v1/models", list), &["Change the water to low"]);
}

#[test]
fn a_goal() {
    let project = shop();
    project.configure(&json!({ "sandbox": { "mode": "off" } }));
    check("goal", &project, &good_tester(), &["/tester prices"]);
}
