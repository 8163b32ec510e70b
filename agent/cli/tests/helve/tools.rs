//! `helve tools` and `helve parse`.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{ALLOW_ALL, COMMANDS, Project, WRITES, finish, read_call, write_call};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn the_built_in_tools_pass_their_cases() {
    let cases = format!("{REPOSITORY}/mcp-server/tools/cases");
    Project::new(&[]).helve(&["tools", "test", &cases]).exits(0).prints(" 0 failed");
    let schema = serde_json::from_slice(&fs::read(format!("{REPOSITORY}/schemas/tool-test.json")).unwrap()).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    for entry in fs::read_dir(cases).unwrap() {
        let case: Value = serde_json::from_slice(&fs::read(entry.unwrap().path()).unwrap()).unwrap();
        assert!(validator.is_valid(&case), "{case}");
    }
}

/// The cases in `edits.jsonl` are model-labelled.
#[test]
fn edits_change_exactly_the_expected_bytes() {
    for line in include_str!("../edits.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let bytes = |holder: &Value| holder["file_base64"].as_str().map(|text| BASE64_STANDARD.decode(text).unwrap());
        let project = Project::new(&[]);
        project.write("file", bytes(&case).unwrap());
        let arguments = json!({ "path": "file", "old_text": case["old_text"], "new_text": case["new_text"] });
        project.call("edit_file", &arguments, WRITES).exits(i32::from(case["expect"]["refused"] == true));
        assert_eq!(fs::read(project.path("file")).ok(), bytes(&case["expect"]).or(bytes(&case)), "{}", case["id"]);
    }
}

#[test]
fn a_failing_case_says_what_differed() {
    let case = json!({
        "files": { "a.txt": "one\n" },
        "calls": [
            { "tool": "read_file", "arguments": { "path": "a.txt" }, "expect": { "error": true, "text": "two", "contains": ["x"], "excludes": ["one"], "diff": "d" } },
            { "tool": "write_file", "arguments": { "path": "stray.txt", "content": "" } },
        ],
        "expectFiles": { "a.txt": "two\n" },
    });
    let project = Project::new(&[("wrong.json", &case.to_string()), ("typo.json", "{\n\"cals\": []}")]);
    let finished =
        project.helve(&["tools", "test", "."]).exits(1).prints("0 passed, 2 failed").prints("unknown field `cals`");
    [
        "expected an error",
        "expected \"two\"",
        "with \"x\"",
        "without \"one\"",
        "the diff",
        "stray.txt: expected no file",
        "a.txt: expected",
    ]
    .into_iter()
    .fold(finished, crate::support::Finished::prints);
    assert!(!project.has("stray.txt"));
}

#[test]
fn a_case_cannot_write_outside_its_scratch_folder() {
    let project = Project::new(&[]);
    let outside = project.path("").display().to_string();
    for files in [json!({ format!("{outside}/x"): "" }), json!({ "out": { "link": outside }, "out/x": "" })] {
        project.write("case.json", json!({ "files": files, "calls": [{ "tool": "list_files" }] }).to_string());
        project.helve(&["tools", "test", "case.json"]).exits(1);
        assert!(!project.has("x"));
    }
}

#[test]
fn a_case_cannot_approve_its_own_commands() {
    let case = json!({ "calls": [{ "tool": "run_command", "arguments": { "command": "echo x > a" } }], "expectFiles": { "a": "x\n" } });
    let project = Project::new(&[("case.json", &case.to_string())]);
    project.helve(&["tools", "test", "case.json"]).exits(1).prints("--allow commands");
    project.helve(&["tools", "test", "case.json", "--allow", "commands"]).exits(0);
}

#[test]
fn a_case_may_be_saved_as_windows_saves_it() {
    let text = "\u{feff}// a comment\r\n{\"calls\": [{\"tool\": \"list_files\"},]}\r\n";
    let project = Project::new(&[("utf8.json", text)]);
    project.write("utf16.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.helve(&["tools", "test", "."]).exits(0).prints("2 passed");
    project.write("empty.json", "\u{feff}\r\n");
    project.helve(&["tools", "test", "empty.json"]).exits(1).prints("The file is empty");
}

#[test]
fn the_full_listing_equals_the_schemas_and_they_are_flat() {
    for tool in
        Project::new(&[]).helve(&["tools", "list", "--json", "--full-schemas"]).exits(0).json().as_array().unwrap()
    {
        let file = fs::read(format!("{REPOSITORY}/schemas/tools/{}.json", tool["name"].as_str().unwrap())).unwrap();
        assert_eq!(*tool, serde_json::from_slice::<Value>(&file).unwrap());
        assert_eq!(tool["annotations"].as_object().unwrap().len(), 4);
        assert_eq!(tool["inputSchema"]["additionalProperties"], false);
        for property in tool["inputSchema"]["properties"].as_object().unwrap().values() {
            assert!(property["type"].is_string() && property["description"].is_string(), "{property}");
            assert!(
                ["$ref", "format", "anyOf", "oneOf", "default"].iter().all(|key| property.get(key).is_none()),
                "{property}"
            );
        }
    }
}

#[test]
fn with_nobody_to_ask_a_write_is_refused_with_how_to_allow_it() {
    let project = Project::new(&[]);
    let arguments = json!({ "path": "new/a.txt", "content": "x" });
    project.call("write_file", &arguments, COMMANDS).exits(1).prints("--allow writes");
    assert!(!project.has("new"));
    project.call("write_file", &arguments, ALLOW_ALL).exits(0);
    assert_eq!(project.read("new/a.txt"), "x");
}

#[test]
fn protected_paths_ask_even_when_writes_are_allowed() {
    let project = Project::new(&[(".git/config", ""), ("notes.md", "")]);
    std::os::unix::fs::symlink(".git", project.path("innocent")).unwrap();
    std::os::unix::fs::symlink("notes.md", project.path("").join("AGENTS.md")).unwrap();
    project.write(".agents/skills/README", "");
    std::os::unix::fs::symlink("../../common/tide", project.path(".agents/skills/tide")).unwrap();
    let named = [".git/hooks/pre-commit", ".VSCode/tasks.json", "AGENTS.md", "a/../helve.jsonc", "CLAUDE.md"];
    for path in named.into_iter().chain(["innocent/config", "notes.md", "common/tide/SKILL.md"]) {
        project
            .call("write_file", &json!({ "path": path, "content": "x" }), WRITES)
            .exits(1)
            .prints("always needs approval");
    }
    assert_eq!(project.read(".git/config") + &project.read("notes.md"), "");
}

#[test]
fn helves_own_token_and_settings_are_out_of_reach_in_a_workspace_that_holds_them() {
    let project = Project::new(&[]);
    let flags = ["--root", "..", "--allow", "writes"];
    project.helve(&["mcp", "--print-config", "cursor"]).exits(0).prints("Bearer helve_");
    project.call("search", &json!({ "pattern": "helve_" }), &flags).exits(0).prints("No matches");
    project.call("list_files", &json!({ "path": "home/data" }), &flags).exits(1).prints("Helve's own data");
    project.call("write_file", &json!({ "path": "home/config.jsonc", "content": "{}" }), &flags).exits(1);
}

#[test]
fn every_root_is_reachable_and_searched_once() {
    let project = Project::new(&[("a.txt", "needle\n"), ("sub/c.txt", "needle\n"), ("../other/b.txt", "needle\n")]);
    let (other, roots) = (project.path("../other/b.txt"), ["--root", ".", "--root", "../other", "--root", "sub"]);
    let found = project.call("search", &json!({ "pattern": "needle" }), &roots).exits(0).stdout;
    assert_eq!(found, format!("a.txt:1:needle\nsub/c.txt:1:needle\n{}:1:needle\n", other.display()));
    project.call("read_file", &json!({ "path": other }), &roots).exits(0).prints("needle");
    project.call("read_file", &json!({ "path": other }), &[]).exits(1).prints("outside the workspace");
}

#[test]
fn bad_command_lines_name_the_mistake() {
    let project = Project::new(&[]);
    project.helve(&["tools", "call", "read_file", "{path"]).exits(1).says("one JSON object");
    project.helve(&["tools", "call", "reed_file", "{}"]).exits(1).prints("Use one of: read_file");
    project.helve(&["tools", "list", "--root", "nowhere"]).exits(1).says("nowhere cannot be opened");
    project.helve(&["tools", "list", "--allow", "everything"]).exits(2);
    project.helve(&["run", " "]).exits(2).says("empty");
    project.helve(&["run", "Hi", "--base-url", "localhost"]).exits(2).says("http://");
    project.helve(&["mcp", "--tools", "nope"]).exits(2).says("Choose from: browser, commands");
}

#[test]
fn parse_prints_the_reply_and_runs_nothing() {
    let project = Project::new(&[]);
    let parsed =
        finish(&mut project.command(&["parse"]), format!("<think>Hm.</think>Here.\n{}", write_call("a", "x\n\n")));
    let calls = json!([{ "name": "write_file", "arguments": { "path": "a", "content": "x\n\n" } }]);
    assert_eq!(
        parsed.exits(0).json(),
        json!({ "calls": calls, "text": "Here.", "reasoning": "Hm.", "malformed": null })
    );
    assert!(!project.has("a"));

    let cut = finish(&mut project.command(&["parse", "--finish-reason", "length"]), read_call("a")).exits(0).json();
    assert!(cut["calls"] == json!([]) && cut["malformed"].is_string());
}
