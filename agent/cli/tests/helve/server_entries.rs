//! Entries of `mcpServers` as other clients write them, and how a server's process is started and ended.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::keychain::start_secret_service;
use crate::support::mcp::{Client, messages, serve};
use crate::support::pty::Terminal;
use crate::support::screen::Screen;
use crate::support::servers::{awkward, with_servers};
use crate::support::{COMMANDS, Finished, HELVE, Project, assert_has, call_of, eventually, finish};

/// It notes how it was started, and then Helve serves in its place.
fn noting(project: &Project, folder: &str) {
    let script = format!("echo \"$* $A $HTTPS_PROXY\" > noted; {HELVE} mcp --stdio; sleep 0.2; touch saved");
    project.write(&format!("{folder}/serve.sh"), script);
}

fn call(project: &Project) -> Finished {
    let mut command = project.command(&["tools", "call", "db__list_files", "--allow", "commands"]);
    finish(command.env("SET", "kiwi").env("HTTPS_PROXY", "http://127.0.0.1:9"), "")
}

#[test]
fn each_clients_shape_starts_the_server_as_it_meant() {
    for (entry, noted) in [
        (
            json!({ "command": "sh", "args": ["serve.sh", "${SET}", "${UNSET:-plum}", 7], "timeout": 9000 }),
            "kiwi plum 7 ",
        ),
        (json!({ "command": "sh serve.sh ${workspaceFolderBasename}", "env": { "A": "${env:SET}" } }), "project kiwi"),
        (json!({ "type": "local", "command": ["sh", "serve.sh"], "environment": { "A": "{env:SET}" } }), " kiwi"),
        (json!({ "command": "${SHELL:-sh}", "args": ["serve.sh", "${A}", "${1}"], "env": { "A": 1 } }), "${A} ${1} 1"),
    ] {
        let mut entry = entry;
        entry["cwd"] = "${workspaceFolder}/tools".into();
        let project = with_servers(&json!({ "db": entry }));
        noting(&project, "tools");
        assert_eq!(call(&project).exits(0).prints("serve.sh").stderr.matches("config.jsonc").count(), 0);
        assert_eq!(project.read("tools/noted"), format!("{noted} http://127.0.0.1:9\n"));
        assert!(project.has("tools/saved"), "it had no time to end by itself");
    }
}

#[test]
fn rules_go_by_the_address_or_program_that_a_variable_stands_for() {
    let other = Project::new(&[("far", "")]);
    let (_server, url) = serve(&mut other.command(&["mcp", "--no-auth"]));
    let servers = json!({ "db": { "url": format!("${{UNSET:-{url}}}") }, "own": { "command": "${UNSET:-sh}" } });
    let project = with_servers(&servers);
    call(&project).exits(0).prints("far");
    let deny = json!({ "network": [url.split('/').nth(2)], "commands": ["sh"] });
    project.configure(&json!({ "mcpServers": servers, "permissions": { "deny": deny } }));
    call(&project).exits(1).prints("denies");
    project.call("own__x", &json!({}), COMMANDS).exits(1).prints("denies");
}

#[test]
fn the_list_says_which_entry_cannot_be_used() {
    let project = with_servers(&json!({
        "new": { "url": "${SITE:-http://127.0.0.1:1}/mcp" },
        "old": { "type": "sse", "url": "http://127.0.0.1:1/sse" },
    }));
    let listed = project.helve(&["servers", "list", "--json"]).exits(0).says("old uses the old SSE transport").json();
    assert_eq!([&listed[0]["state"], &listed[1]["state"]], ["enabled", "unusable"]);
}

#[test]
fn a_wrong_entry_or_a_slow_server_costs_only_itself() {
    let own = json!({ "command": HELVE, "args": ["mcp", "--stdio"] });
    let project = with_servers(&json!({
        "db": own,
        "wrong": { "command": "x", "args": "one" },
        "needy": { "command": "sh", "args": ["${UNSET}"] },
        "slow": { "command": "sleep", "args": ["600"], "timeoutSeconds": 600 },
    }));
    call(&project).exits(0).says("`mcpServers.wrong.args` is wrong, so this server is left out");
    project.call("needy__x", &json!({}), COMMANDS).exits(1).prints("`helve servers login needy --env UNSET`");
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    assert_has(&Client::stateless(&url).request("tools/list", json!({})).send().unwrap().text().unwrap(), "db__search");
}

#[test]
fn a_client_is_told_of_tools_that_came_too_late_for_its_list() {
    let waits = format!("until [ -f go ]; do sleep 0.1; done; exec {HELVE} mcp --stdio");
    let project = with_servers(&json!({ "db": { "command": "sh", "args": ["-c", waits] } }));
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    let client = Client::stateless(&url);
    let list = || client.request("tools/list", json!({})).send().unwrap().text().unwrap();
    assert!(!list().contains("db__search"));
    let listening = client.request("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    let mut heard = messages(listening.send().unwrap());
    assert_has(&heard.next().unwrap().to_string(), "acknowledged");
    project.write("go", "");
    assert_eq!(heard.next().unwrap()["method"], "notifications/tools/list_changed");
    assert_has(&list(), "db__search");
}

#[test]
#[ignore = "needs Node"]
fn a_late_call_is_cancelled_and_only_a_second_in_a_row_restarts_the_server_using_node() {
    let project = with_servers(&json!({ "odd": awkward("") }));
    let tools = ["odd__pid", "odd__hang", "odd__pid", "odd__hang", "odd__hang", "odd__pid"];
    let calls = (0..).zip(tools).map(|(step, tool)| call_of(tool, &json!({ "step": step })));
    let model = ScriptedModel::start(calls.chain(["Done.".into()]));
    project.run(&model, COMMANDS).exits(0);
    let requests = model.requests();
    let pid = |step: usize| requests[step].last_message().lines().find(|line| line.starts_with("pid ")).unwrap();
    assert!(pid(1) == pid(3) && pid(3) != pid(6));
    assert!(project.has("cancelled"));
}

#[test]
#[ignore = "needs gnome-keyring"]
fn adding_a_server_asks_for_its_secret_and_shows_it_to_nobody_using_keychain() {
    let add = call_of("add_server", &json!({ "name": "db", "command": "sh", "args": ["serve.sh"], "env": ["A"] }));
    for is_full_screen in [false, true] {
        let project = Project::new(&[]);
        noting(&project, ".");
        let (_session, bus) = start_secret_service(&project);
        let variables = [("DBUS_SESSION_BUS_ADDRESS", bus.as_str())];
        let model = ScriptedModel::start([&add, "Added it."]);
        if is_full_screen {
            let mut screen = Screen::open_with(&project, &model, &[], &variables);
            screen.send("Go").shows("Add the MCP server").press("y\r").shows("Enter alone skips it");
            screen.press("sesame").shows("••••••").hides("sesame").press("\r").answers("Added it.");
        } else {
            let arguments = ["run", "Go", "--base-url", &model.base_url(), "--model", "scripted"];
            let mut terminal = Terminal::start_with(&project, &arguments, &variables);
            terminal.answer("y");
            terminal.expect("its A");
            assert!(eventually(|| !terminal.echoes()));
            terminal.press("sesame\n");
            terminal.exits(0);
            assert!(!terminal.output().contains("sesame"));
        }
        assert_has(&project.read("noted"), "sesame");
        assert_has(model.requests()[1].last_message(), "it is connected");
        assert_eq!(project.shell("grep -rl sesame . ../home"), "./noted");
    }
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_variable_that_a_server_needs_is_kept_out_of_the_project_using_keychain() {
    let project = Project::new(&[]);
    noting(&project, ".");
    let (_session, bus) = start_secret_service(&project);
    let helve =
        |arguments: &[&str], stdin| finish(project.command(arguments).env("DBUS_SESSION_BUS_ADDRESS", &bus), stdin);
    helve(&["servers", "add", "db", "--env", "A", "--", "sh", "serve.sh"], "").exits(0).prints("needs the variable A");
    helve(&["servers", "login", "db", "--env", "B"], "x").exits(1).says("no place for B");
    helve(&["servers", "login", "db", "--env", "A"], "sesame\n").exits(0).prints("It answers");
    assert_has(&project.read("noted"), "sesame");
    let saved: Value = serde_json::from_str(&project.read("helve.jsonc")).unwrap();
    assert_eq!(saved["mcpServers"]["db"]["env"], json!({ "A": "${A}" }));
    helve(&["servers", "logout", "db"], "").exits(0);
    helve(&["tools", "call", "db__list_files", "--allow", "commands"], "").exits(1).prints("needs the variable A");
}

#[test]
fn the_agent_can_name_a_servers_variables_but_give_them_no_value() {
    let arguments = json!({ "name": "db", "command": "sh", "env": ["KEY=sesame"] });
    Project::new(&[]).call("add_server", &arguments, &[]).exits(1).prints("`env/0`");
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_stored_value_that_a_server_repeats_stays_out_of_a_test_report_using_keychain() {
    let project = Project::new(&[("serve.sh", "echo \"Bad licence $A\" >&2; exit 1\n")]);
    let (_session, bus) = start_secret_service(&project);
    let helve =
        |arguments: &[&str], stdin| finish(project.command(arguments).env("DBUS_SESSION_BUS_ADDRESS", &bus), stdin);
    helve(&["servers", "add", "db", "--env", "A", "--", "sh", "serve.sh"], "");
    helve(&["servers", "login", "db", "--env", "A"], "open-sesame\n");
    helve(&["tools", "--server", "db", "test", "--lint"], "")
        .prints("Bad licence [secret hidden by Helve]")
        .never_says("sesame");
}
