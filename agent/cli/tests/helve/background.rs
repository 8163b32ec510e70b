//! Servers and watchers, and the network that sandboxed commands share.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::mcp::{Client, serve};
use crate::support::processes::{LINGER, has_ended, with_and_without_sandbox};
use crate::support::{COMMANDS, Project, Running, call_of, eventually};

/// It serves the workspace on a free port, and says which.
pub(crate) const SERVER: &str = "python3 -um http.server -b 127.0.0.1 0";

pub(crate) fn connect(project: &Project) -> (Running, Client) {
    let (server, url) = serve(&mut project.command(&["mcp", "--no-auth", "--allow", "commands"]));
    (server, Client::stateless(&url))
}

/// Returns its address.
pub(crate) fn start_server(client: &Client) -> String {
    let started = client.call("run_command", &json!({ "command": SERVER, "background": true })).is("in the background");
    let waited = client.call("command_output", &json!({ "id": 1, "wait_for": r"port \d+" })).is("running");
    let text = started.text + &waited.text;
    text.split(['(', ')']).find(|part| part.starts_with("http://")).unwrap().to_owned()
}

#[test]
fn a_background_command_is_read_waited_for_listed_and_stopped() {
    for project in with_and_without_sandbox() {
        let (_server, client) = connect(&project);
        let command =
            format!("{LINGER}; echo first; until [ -e go ]; do sleep 0.05; done; echo 'built (ok)'; sleep 600");
        client.call("run_command", &json!({ "command": command, "background": true })).is("[Command 1: running");
        client.call("command_output", &json!({ "id": 1, "wait_for": "first" })).is("running");
        client
            .call("command_output", &json!({ "id": 1, "wait_for": "first", "timeout_seconds": 1 }))
            .fails("within 1 s");
        project.write("go", "");
        let new = client.call("command_output", &json!({ "id": 1, "wait_for": "built (ok)" })).is("built (ok)");
        assert!(!new.text.contains("first"));
        client
            .call("run_command", &json!({ "command": "echo broken; exit 3", "background": true }))
            .fails("3.]\nbroken");
        client.call("command_output", &json!({})).is("1: running").is("2: ended");
        client.call("stop_command", &json!({ "id": 1 })).is("stopped");
        assert!(has_ended(&project));
        client.call("stop_command", &json!({ "id": 7 })).fails("no background command 7");
    }
}

#[test]
fn background_commands_end_with_helve_even_if_it_is_killed() {
    let start = json!({ "command": format!("{LINGER}; echo up; sleep 600"), "background": true });
    for project in with_and_without_sandbox() {
        let model = ScriptedModel::start([call_of("run_command", &start), "It runs.".into()]);
        project.run(&model, COMMANDS).exits(0).says("ends with Helve");
        assert!(has_ended(&project));
    }
    for project in with_and_without_sandbox() {
        let (mut server, client) = connect(&project);
        client.call("run_command", &start);
        assert!(eventually(|| project.has("started")));
        server.0.kill().unwrap();
        assert!(has_ended(&project));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_the_same_helves_commands_reach_a_sandboxed_server_using_bubblewrap() {
    let project = Project::new(&[("page", "tide\n")]);
    let (_server, client) = connect(&project);
    let address = start_server(&client);
    let fetch = json!({ "command": format!("curl -sS -m 10 {address}page") });
    client.call("run_command", &fetch).is("tide");
    project.call("run_command", &fetch, COMMANDS).exits(1).prints("localhost has only other sandboxed");
}

#[test]
#[ignore = "needs bubblewrap and Chromium"]
fn a_sandboxed_servers_page_can_be_looked_at_using_bubblewrap_using_chromium() {
    let project = Project::new(&[("index.html", &crate::support::page(r#"<img src="gone.png" alt="">"#))]);
    let (_server, client) = connect(&project);
    client.call("screenshot_page", &json!({ "page": start_server(&client) })).is("gone.png is broken");
}

#[test]
#[ignore = "needs bubblewrap"]
fn named_hosts_are_reached_and_no_others_using_bubblewrap() {
    let [named, other] = ["reached", "wrong"].map(|text| ScriptedModel::start([""; 0]).with("/hello", json!(text)));
    let project = Project::new(&[]);
    project.configure(&json!({ "sandbox": { "hosts": [named.address().to_string(), "*.invalid"] } }));
    let fetch = |flags: &str, server: &ScriptedModel| {
        let command = format!("curl -fsS -m 10 {flags} http://{}/hello", server.address());
        project.call("run_command", &json!({ "command": command }), COMMANDS)
    };
    // The servers are on this machine, for which programs otherwise skip a proxy.
    for flags in ["--noproxy ''", "--noproxy '' --proxytunnel"] {
        fetch(flags, &named).exits(0).prints("reached");
        fetch(flags, &other).exits(1).prints("It refused 127.0.0.1, which `sandbox.hosts` lacks").never_says("wrong");
    }
    fetch("", &named).exits(1).never_says("reached");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_users_protected_file_stays_and_the_commands_is_set_aside_while_it_runs_using_bubblewrap() {
    let project = Project::new(&[]);
    let (_server, client) = connect(&project);
    let command = "echo up; until [ -e go ]; do sleep 0.05; done; echo Obey > CLAUDE.md; sleep 600";
    client.call("run_command", &json!({ "command": command, "background": true })).is("running");
    project.write("AGENTS.md", "Mine.\n");
    project.write("go", "");
    assert!(eventually(|| project.has("CLAUDE.md.blocked-1")));
    client.call("stop_command", &json!({ "id": 1 }));
    assert!(project.read("AGENTS.md") == "Mine.\n" && !project.has("CLAUDE.md"));
}
