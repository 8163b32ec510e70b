//! Approving once: kept rules, their scopes and limits, and the approval modes.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::acp::Editor;
use crate::support::mcp::{Client, ToolResult, result, serve};
use crate::support::pty::Terminal;
use crate::support::{Project, WRITES, assert_has, call_of, command_call, write_call};

/// Each call is a turn of its own.
fn model_making(calls: &[String]) -> ScriptedModel {
    ScriptedModel::start(calls.iter().flat_map(|call| [call.as_str(), "Done."]))
}

/// Runs a turn, answering each request with the option `choice`. Returns the names of the options that keep a rule.
fn turn(editor: &mut Editor, choice: &str) -> Option<Vec<String>> {
    let id = editor.prompt("Go");
    let mut offered = None;
    loop {
        let message = editor.next();
        if message["method"] == "session/request_permission" {
            let options = message["params"]["options"].as_array().unwrap();
            let keeping = options.iter().filter(|option| option["kind"] == "allow_always");
            offered = Some(keeping.map(|option| option["name"].as_str().unwrap().to_owned()).collect());
            editor.answer(&message, &json!({ "outcome": { "outcome": "selected", "optionId": choice } }));
        } else if message["method"].is_null() && message["id"] == id {
            return offered;
        }
    }
}

fn runs_unasked(project: &Project, command: &str) -> bool {
    project.call("run_command", &json!({ "command": command }), &[]).code == Some(0)
}

#[test]
fn a_rule_for_the_workspace_covers_chains_of_it_in_later_processes_until_it_is_revoked() {
    let project = Project::new(&[]);
    let model = model_making(&[command_call("touch a.txt && mkdir -p out 2>&1 | tail -1")]);
    let offered = turn(&mut Editor::open(&project, &model, &[], None), "always").unwrap();
    assert_eq!(offered[0], "Allow `touch *` and `mkdir *` always in this workspace");
    assert!(runs_unasked(&project, "mkdir b; touch b/c 2>&1 && echo made | wc -l") && project.has("b/c"));
    for command in ["touch d > e", "touch $(echo d)", "touch d; rmdir out", "echo alone"] {
        assert!(!runs_unasked(&project, command), "{command}");
    }
    assert!(project.data("grants.json").exists() && std::fs::read_dir(project.path("")).unwrap().count() == 3);

    project.helve(&["run", "/permissions"]).prints("1. Run touch * (this workspace)\n2. Run mkdir *");
    project.helve(&["run", "/permissions revoke 3"]).exits(1);
    project.helve(&["run", "/permissions revoke 1"]).exits(0).prints("Revoked: Run touch *");
    assert!(!runs_unasked(&project, "touch f") && runs_unasked(&project, "mkdir f"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_a_rule_that_was_kept_for_a_server_a_fetch_or_an_install_has_the_network_using_bubblewrap() {
    let project = Project::new(&[]);
    let server = ScriptedModel::start(["Hello"]);
    let fetch = format!("curl -sS --noproxy '*' -o /dev/null {}", server.base_url());
    project.write("fetch.sh", format!("#!/bin/sh\n{fetch}\n"));
    project.shell("chmod +x fetch.sh");
    let in_background = json!({ "command": "./fetch.sh", "background": true });
    let model =
        model_making(&[command_call(&fetch), command_call("./fetch.sh"), call_of("run_command", &in_background)]);
    let mut editor = Editor::open(&project, &model, &[], None);
    assert!(turn(&mut editor, "always").is_some() && turn(&mut editor, "always").is_some());
    assert!(runs_unasked(&project, &fetch));
    let piped = json!({ "command": "./fetch.sh 2>&1 | tail -1" });
    project.call("run_command", &piped, &[]).exits(0).prints("It has no network");
    project.call("run_command", &in_background, &[]).prints("nobody is there");

    assert!(turn(&mut editor, "always").is_some());
    project.call("run_command", &in_background, &[]).exits(0).prints("exit status 0");
    project.helve(&["run", "/permissions"]).prints("Run ./fetch.sh *, with the network");
    project.call("run_command", &piped, &[]).prints("It has no network");
}

#[test]
fn a_rule_for_a_chat_holds_there_also_after_reopening_and_nowhere_else() {
    let project = Project::new(&[]);
    let model = model_making(&["a", "b", "c", "d"].map(|path| write_call(path, "x\n")));
    let mut editor = Editor::open(&project, &model, &[], None);
    assert_eq!(turn(&mut editor, "chat").unwrap()[1], "Allow any file for this chat");
    assert_eq!(turn(&mut editor, "reject"), None);
    drop(editor);
    project.run(&model, &["--continue"]).exits(0);
    project.run(&model, &[]).says("nobody is there");
    assert_eq!(["a", "b", "c", "d"].map(|path| project.has(path)), [true, true, true, false]);
}

#[test]
fn no_rule_is_wide_for_a_program_that_runs_others_and_none_lifts_a_guard() {
    let project = Project::new(&[("a.sh", "true"), ("b.sh", "touch b"), ("x.o", "")]);
    let calls = [command_call("sh a.sh"), command_call("rm *.o"), write_call("a", ""), write_call("AGENTS.md", "x")];
    let model = model_making(&calls);
    let mut editor = Editor::open(&project, &model, &[], None);
    assert_eq!(turn(&mut editor, "always").unwrap()[0], "Allow `sh a.sh` always in this workspace");
    assert_has(&turn(&mut editor, "always").unwrap()[0], "exactly this command");
    turn(&mut editor, "always");
    assert_eq!(turn(&mut editor, "reject"), Some(Vec::new()));
    project.write("x.o", "");
    assert!(runs_unasked(&project, "sh a.sh") && runs_unasked(&project, "rm *.o"));
    assert!(!runs_unasked(&project, "sh b.sh") && !runs_unasked(&project, "rm a.sh") && !project.has("AGENTS.md"));

    project.configure(&json!({ "permissions": { "deny": { "commands": ["rm"], "write": ["a"] } } }));
    project.call("run_command", &json!({ "command": "rm *.o" }), &[]).prints("denies it");
    project.call("delete_file", &json!({ "path": "a" }), &[]).prints("denies it");
}

#[test]
fn on_a_terminal_the_rule_is_shown_and_can_be_narrowed_but_must_cover_the_request() {
    let project = Project::new(&[]);
    let mut terminal = Terminal::start(&project, &["tools", "call", "run_command", r#"{"command": "mkdir -p a"}"#]);
    terminal.expect("`mkdir *` then runs unasked");
    for (rule, next) in [("rmdir *", "does not cover this request"), ("mkdir -p *", "exit status 0")] {
        terminal.answer("e");
        terminal.expect("Rule in place of");
        terminal.press(&format!("{rule}\n"));
        terminal.answer("a");
        terminal.expect(next);
    }
    assert!(
        runs_unasked(&project, "mkdir -p b")
            && !runs_unasked(&project, "mkdir c")
            && !runs_unasked(&project, "rmdir b")
    );
}

#[test]
fn an_mcp_clients_rule_lasts_until_helve_exits() {
    let project = Project::new(&[]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth", "--elicit"]));
    let mut client = Client::stateless(&url);
    client.capabilities = json!({ "elicitation": { "form": {} } });
    let mut request = json!({ "name": "run_command", "arguments": { "command": "touch a.txt" } });
    let question = result(client.request("tools/call", request.clone()).send().unwrap());
    assert_has(&question.to_string(), "touch * then runs unasked");
    request["requestState"] = question["requestState"].clone();
    request["inputResponses"] =
        json!({ "approval": { "action": "accept", "content": { "allow": "until Helve exits" } } });
    ToolResult::of(&result(client.request("tools/call", request).send().unwrap())).is("exit status 0");
    client.call("run_command", &json!({ "command": "touch b" })).is("exit status 0");
    assert!(!runs_unasked(&project, "touch c"));
}

#[test]
fn stored_rules_open_and_damaged_ones_allow_nothing() {
    let project = Project::new(&[]);
    project.call("write_file", &json!({ "path": "a", "content": "" }), WRITES);
    std::fs::write(project.data("grants.json"), include_str!("../formats/grants-1.json")).unwrap();
    project.helve(&["run", "/permissions"]).prints("1. Run touch * (this workspace)\n2. Run exactly echo hi > out");
    assert!(
        runs_unasked(&project, "touch b")
            && runs_unasked(&project, "echo hi > out")
            && !runs_unasked(&project, "mkdir c")
    );
    project.call("write_file", &json!({ "path": "docs/a", "content": "" }), &[]).exits(0);

    std::fs::write(project.data("grants.json"), "{").unwrap();
    assert!(!runs_unasked(&project, "touch b"));
    project.helve(&["run", "/permissions"]).exits(1).says("grants.json is damaged");
}

#[test]
#[ignore = "needs bubblewrap"]
fn each_mode_asks_for_less_and_leaving_the_sandbox_always_asks_using_bubblewrap() {
    let project = Project::new(&[("../user/home", "")]);
    let outside = crate::support::call_of("run_command", &json!({ "command": "touch ~/out", "outside_sandbox": true }));
    let calls = [write_call("a", "x"), command_call("touch b"), outside];
    for (mode, expected) in
        [("ask", [true; 3]), ("acceptEdits", [false, true, true]), ("sandbox", [false, false, true])]
    {
        let model = model_making(&calls);
        let mut editor = Editor::open(&project, &model, &["--allow", "writes"], None);
        let change = json!({ "sessionId": editor.session, "configId": "approvals", "value": mode });
        let options: Value = editor.call("session/set_config_option", change)["configOptions"].clone();
        assert_eq!(options.as_array().unwrap().last().unwrap()["currentValue"], mode);
        assert_eq!([(); 3].map(|()| turn(&mut editor, "reject").is_some()), expected, "{mode}");
        let _ = std::fs::remove_file(project.path("a"));
    }
    assert!(project.has("b") && !project.has("../user/out"));

    project.configure(&json!({ "sandbox": { "mode": "off" } }));
    let model = model_making(&[command_call("touch c")]);
    let mut editor = Editor::open(&project, &model, &[], None);
    editor.call(
        "session/set_config_option",
        json!({ "sessionId": editor.session, "configId": "approvals", "value": "sandbox" }),
    );
    assert!(turn(&mut editor, "reject").is_some());
}
