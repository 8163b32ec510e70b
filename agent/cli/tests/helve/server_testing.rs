//! `helve tools --server`, lints and generated inputs.

use serde_json::json;

use crate::support::mcp::serve;
use crate::support::pty::Terminal;
use crate::support::servers::{awkward, node_modules, with_servers};
use crate::support::{COMMANDS, Finished, Project, assert_has, closed_port, eventually};

fn test(project: &Project, server: &str, arguments: &[&str]) -> Finished {
    project.helve(&[&["tools", "test", "--server", server], COMMANDS, arguments].concat())
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn cases_run_against_a_real_server_and_are_written_as_junit_using_node() {
    let modules = node_modules();
    let project = with_servers(&json!({ "all": { "command": modules.join(".bin/mcp-server-everything") } }));
    let case = |tool, arguments, expect| {
        json!({ "calls": [{ "tool": tool, "arguments": arguments, "expect": expect }] }).to_string()
    };
    project.write("cases/echo.json", case("echo", json!({ "message": "hi" }), json!({ "text": "Echo: hi" })));
    project.write(
        "cases/invalid.json",
        case("get-sum", json!({ "a": "x" }), json!({ "error": true, "contains": ["-32602"] })),
    );
    project.write("cases/weather.json", case("get-structured-content", json!({ "location": "Chicago" }), json!({})));
    test(&project, "all", &["cases", "--generate", "echo,get-sum"]).exits(0).prints("5 passed");
    project.helve(&["tools", "test", "--server", "all", "cases/invalid.json"]).exits(1).prints("--allow commands");

    project.write("cases/echo.json", case("echo", json!({ "message": "<&\u{1b}>" }), json!({ "text": "other" })));
    test(&project, "all", &["cases", "--junit", "out.xml"]).exits(1);
    assert_has(&project.read("out.xml"), r#"<testsuites tests="3" failures="1">"#);
    assert_has(&project.read("out.xml"), r#"<failure message="Call 1 (echo): expected &quot;other&quot;">"#);
    assert!(project.read("out.xml").contains("&lt;&amp;") && !project.read("out.xml").contains('\u{1b}'));
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn lints_output_schemas_and_generated_inputs_find_a_servers_faults_using_node() {
    let project = with_servers(&json!({ "odd": awkward("") }));
    test(&project, "odd", &[])
        .exits(1)
        .prints("warn schemas of foreign\n     ref, at inputSchema/properties/a:\n       Copilot CLI")
        .prints("array-items, at inputSchema/properties/tags/anyOf/0:\n       VS Code");
    test(&project, "odd", &["--skip-rule", "array-items,ref", "--strict"]).exits(0);
    test(&project, "odd", &["--lint", "--generate", "pid"]).exits(0).prints("schemas of pid").never_says("nested");
    let divide = |by: u8| project.call("divide", &json!({ "by": by }), &["--server", "odd", "--allow", "commands"]);
    divide(2).exits(0);
    divide(1).exits(1).says(r#"breaks its outputSchema at "/x""#);

    let found = test(&project, "odd", &["--generate", "divide", "--seed", "5"]).exits(1);
    let found = found.prints(r#"A crash, with {"by":0}"#).prints("Invalid input (no by) was accepted");
    assert_eq!(test(&project, "odd", &["--generate", "divide", "--seed", "5"]).stdout, found.stdout);
    test(&project, "odd", &["helve-cases"]).exits(1).prints("\n0 passed");
    test(&project, "odd", &["--generate", "hang", "--timeout", "1"]).exits(1).prints("no answer in 1s");
    test(&project, "odd", &["--generate", "nope"]).exits(2);

    let project = with_servers(&json!({ "odd": awkward("names") }));
    test(&project, "odd", &["--generate", "coded"]).exits(1).prints("refused: [No content]");
    project.call("odd__a_b", &json!({}), COMMANDS).exits(0).prints("with a bar");
    project.call("odd__a_b_", &json!({}), COMMANDS).exits(0).prints("with a dot");
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn an_internal_error_an_interrupt_and_a_server_that_is_not_there_each_fail_the_run_using_node() {
    let project = with_servers(&json!({ "odd": awkward("broken"), "gone": { "command": "false" } }));
    test(&project, "odd", &["--generate", "throws"]).exits(1).prints("A crash").prints("undefined is not a function");

    test(&project, "gone", &["--junit", "out.xml"]).exits(1);
    assert_has(&project.read("out.xml"), r#"<testsuites tests="1" failures="1">"#);

    let mut stalled =
        Terminal::start(&project, &["tools", "test", "--server", "odd", "--allow", "commands", "--generate", "stalls"]);
    assert!(eventually(|| project.has("stalling")));
    stalled.press("\x03");
    stalled.expect("It was interrupted.");
    stalled.exits(130);
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn a_case_matches_parts_uses_earlier_results_and_can_start_afresh_using_node() {
    let project = with_servers(&json!({ "odd": awkward("counter"), "chatty": awkward("chatty") }));
    let next = |count: u8| json!({ "tool": "next", "expect": { "includes": { "count": count, "tags": ["b"] } } });
    let save = json!({ "all": "/tags", "n": r#"count": (\d)"# });
    let saving = json!({ "tool": "next", "save": save, "expect": { "matches": [r"1\.0"] } });
    let arguments = json!({ "list": "${all}", "line": "no. ${n} ${other}" });
    let expect = json!({ "structured": { "list": ["a", "b"], "line": "no. 1 ${other}" }, "contains": ["no. ${n}"] });
    let calls = [next(0), saving, json!({ "tool": "say", "arguments": arguments, "expect": expect })];
    project.write("cases/a.json", json!({ "calls": calls }).to_string());
    project.write("cases/b.json", json!({ "calls": [next(2)] }).to_string());
    project.write("cases/c.json", json!({ "calls": [next(0)], "freshServer": true }).to_string());
    test(&project, "odd", &["cases"]).exits(0).prints("3 passed");

    for (call, problem) in [
        (next(5), "expected a result that includes"),
        (json!({ "tool": "next", "expect": { "matches": ["^x"] } }), "expected text that matches ^x"),
        (json!({ "tool": "next", "save": { "id": "/id" } }), "expected /id, to save as id"),
        (json!({ "tool": "nxet", "expect": { "error": true } }), "Call 1 (nxet): There is no such tool"),
    ] {
        project.write("bad.json", json!({ "calls": [call] }).to_string());
        test(&project, "odd", &["bad.json"]).exits(1).prints(problem);
    }
    project.helve(&["tools", "test", "bad.json"]).exits(1).prints("There is no such tool");
    test(&project, "chatty", &["--generate", "pid"]).exits(1).prints("FAIL the server's stdout").prints("  Listening!");
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn a_key_that_a_server_repeats_is_kept_out_of_the_report_using_node() {
    let mut server = awkward("broken");
    server["env"] = json!({ "API_KEY": "hush-hush-hush" });
    let project = with_servers(&json!({ "odd": server }));
    project.write("a.json", json!({ "calls": [{ "tool": "tells" }] }).to_string());
    let run = test(&project, "odd", &["a.json", "--generate", "tells", "--junit", "out.xml"]).exits(1);
    run.prints("401 for [secret hidden by Helve]").never_says("hush");
    assert!(!project.read("out.xml").contains("hush"));

    let other = Project::new(&[("b.txt", "hush-hush-hush")]);
    let (_server, url) = serve(&mut other.command(&["mcp", "--no-auth"]));
    let project = with_servers(&json!({ "far": { "url": url, "headers": { "X-Token": "Bearer hush-hush-hush" } } }));
    let call = json!({ "tool": "read_file", "arguments": { "path": "b.txt" }, "expect": { "error": true } });
    project.write("a.json", json!({ "calls": [call] }).to_string());
    test(&project, "far", &["a.json"]).exits(1).prints("[secret hidden by Helve]").never_says("hush");
}

#[test]
fn a_server_can_be_named_by_its_address() {
    let other = Project::new(&[("b.txt", "far away")]);
    let (_server, url) = serve(&mut other.command(&["mcp", "--no-auth"]));
    let project = Project::new(&[]);
    project
        .call("read_file", &json!({ "path": "b.txt" }), &["--server", &url, "--allow", "commands"])
        .exits(0)
        .prints("far away");
    test(&project, &url, &[]).exits(0);
    assert_eq!(project.helve(&["tools", "list", "--json", "--server", &url]).json()[0]["name"], "read_file");
    let (_held, address) = closed_port();
    test(&project, &format!("http://{address}/mcp?key=hush"), &[])
        .exits(1)
        .prints("Connection refused")
        .never_says("hush");
}

/// With no commands allowed and nobody to approve a host, so nothing is run or contacted.
#[test]
fn no_built_in_tool_crashes_hangs_or_accepts_invalid_input() {
    let project = Project::new(&[]);
    let tools = project.helve(&["tools", "list", "--json"]).json();
    let names: Vec<&str> = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    project
        .helve(&["tools", "test", "--strict", "--lint", "--generate", &names.join(",")])
        .exits(0)
        .prints("ok   write_file with generated inputs");
}
