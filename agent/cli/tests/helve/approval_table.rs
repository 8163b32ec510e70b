//! How each kind of effect is decided under each rule and flag. Every row makes the same call twice.

use std::fmt::Write;

use expect_test::expect_file;
use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::acp::Editor;
use crate::support::{HELVE, Project, call_of};

struct Effect {
    name: &'static str,
    call: String,
    /// The rule that names it.
    rule: Value,
}

fn effects() -> Vec<Effect> {
    let effect = |name, tool, arguments, rule| Effect { name, call: call_of(tool, &arguments), rule };
    let append = |path| json!({ "path": path, "old_text": "one", "new_text": "one+" });
    vec![
        effect("read", "read_file", json!({ "path": "a.txt" }), json!({ "read": ["a.txt"] })),
        effect("read a secret", "read_file", json!({ "path": ".env" }), json!({ "read": [".env"] })),
        effect("write", "edit_file", append("a.txt"), json!({ "write": ["a.txt"] })),
        effect("write a protected file", "edit_file", append("AGENTS.md"), json!({ "write": ["AGENTS.md"] })),
        effect("run", "run_command", json!({ "command": "true" }), json!({ "commands": ["true"] })),
        effect("launch", "start_debug_session", json!({ "program": "a.toy" }), json!({ "commands": ["*"] })),
        effect(
            "open",
            "screenshot_page",
            json!({ "page": "http://localhost:1" }),
            json!({ "network": ["localhost:1"] }),
        ),
        effect("contact", "fetch_url", json!({ "url": "http://docs.invalid" }), json!({ "network": ["docs.invalid"] })),
        effect("call the user's server", "own__list_files", json!({}), json!({ "tools": ["own__*"] })),
        effect("start the user's server", "load_tools", json!({ "group": "own" }), json!({ "commands": ["*"] })),
        effect("start a project's server", "load_tools", json!({ "group": "theirs" }), json!({ "commands": ["*"] })),
    ]
}

/// For each of the two calls, what was asked and whether it was refused.
fn try_twice(effect: &Effect, rule: &str, flags: &[&str], choice: &str) -> String {
    let server = json!({ "command": HELVE, "args": ["mcp", "--stdio"] });
    let project = Project::new(&[("a.txt", "one"), ("a.toy", ""), (".env", "A=1"), ("AGENTS.md", "one")]);
    project.write("helve.jsonc", json!({ "mcpServers": { "theirs": server } }).to_string());
    let groups = ["files", "commands", "web", "debugger", "browser", "own", "theirs"];
    // Neither program answers, so each launch fails as soon as it is permitted.
    project.configure(&json!({
        "permissions": if rule == "none" { json!({}) } else { json!({ rule: effect.rule }) },
        "sandbox": { "mode": "off" },
        "agents": { "build": { "tools": groups } },
        "mcpServers": { "own": server },
        "browserPath": "/bin/sh",
        "debugAdapters": { "toy": { "command": ["true"], "extensions": [".toy"] } },
    }));
    let model = ScriptedModel::start([&effect.call, "Done.", &effect.call, "Done."]);
    let mut editor = Editor::open(&project, &model, flags, None);
    let mut turn = || {
        let (id, mut asked) = (editor.prompt("Do it."), Vec::new());
        loop {
            let message = editor.next();
            if message["method"] == "session/request_permission" {
                let title = message["params"]["toolCall"]["title"].as_str().unwrap();
                asked.push(title.split_whitespace().next().unwrap().to_owned());
                editor.answer(&message, &json!({ "outcome": { "outcome": "selected", "optionId": choice } }));
            } else if message["method"].is_null() && message["id"] == id {
                break;
            }
        }
        let result = model.requests().last().unwrap().last_message().to_owned();
        let is_refused = [" may not be ", "The user rejected"].iter().any(|words| result.contains(words));
        let questions = if asked.is_empty() { String::new() } else { format!("asks ({}), ", asked.join(", ")) };
        format!("{questions}{}", if is_refused { "refused" } else { "permitted" })
    };
    format!("{} | {}", turn(), turn())
}

#[test]
fn each_effect_is_decided_as_the_table_says() {
    let mut table =
        "| Effect | Rule | `--allow` | Answer | First call | Second call |\n|---|---|---|---|---|---|\n".to_owned();
    let with_flags =
        ["none", "allow", "ask", "deny"].into_iter().flat_map(|rule| [(rule, "no", "accept"), (rule, "yes", "accept")]);
    let cases: Vec<_> = with_flags.chain([("none", "no", "reject")]).collect();
    for effect in effects() {
        for (rule, flag, choice) in &cases {
            let flags: &[&str] = if *flag == "yes" { &["--allow", "writes,commands"] } else { &[] };
            let calls = try_twice(&effect, rule, flags, choice);
            writeln!(table, "| {} | {rule} | {flag} | {choice} | {calls} |", effect.name).unwrap();
        }
    }
    expect_file!["../snapshots/approvals.md"].assert_eq(&table);
}
