//! Other MCP servers: the reference ones, Helve itself for the newer era, and one that misbehaves.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::goals::heard;
use crate::support::keychain::start_secret_service;
use crate::support::mcp::{Client, messages, serve};
use crate::support::pty::Terminal;
use crate::support::servers::{awkward, node_modules, with_servers};
use crate::support::{ALLOW_ALL, COMMANDS, HELVE, Project, assert_has, call_of, finish, saved_forms};

fn called(tool: &str) -> String {
    call_of(tool, &json!({}))
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn a_real_server_is_found_added_and_used_in_one_conversation_using_node() {
    let modules = node_modules();
    let package = json!({ "registryType": "npm", "identifier": "@modelcontextprotocol/server-everything", "version": "2026.8.31", "transport": { "type": "stdio" } });
    let row = |name: &str, status: &str| {
        let meta = json!({ "io.modelcontextprotocol.registry/official": { "status": status, "isLatest": true } });
        json!({ "server": { "name": name, "description": "Sums", "version": "1.0.0", "packages": [package] }, "_meta": meta })
    };
    let page = json!({ "servers": [row("org.example/sums", "active"), row("org.example/old-sums", "deleted"), 7], "metadata": { "count": 3 } });
    let registry = ScriptedModel::start([""; 0])
        .with("/v0.1/servers", page)
        .with("/v0.1/servers/org.example%2Fsums/versions/latest", row("org.example/sums", "active"));
    let project = Project::new(&[
        ("helve.jsonc", "// Ours\n{\n  \"checkCommand\": \"\" // none yet\n}\n"),
        ("package.json", "{}"),
    ]);
    std::os::unix::fs::symlink(modules, project.path("node_modules")).unwrap();
    project.configure(&json!({ "mcpRegistry": format!("http://{}", registry.address()) }));

    let model = ScriptedModel::start([
        call_of("search_servers", &json!({ "query": "sums" })),
        call_of("add_server", &json!({ "name": "org.example/sums" })),
        "<sums__get-sum>\n<a>2</a>\n<b>40</b>\n</sums__get-sum>".to_owned(),
        "It is 42.".to_owned(),
        "Yes.".to_owned(),
    ]);
    let mut terminal = Terminal::start(
        &project,
        &["run", "Add", "--base-url", &model.base_url(), "--model", "m", "--allow", "commands"],
    );
    terminal.expect("npx -y @modelcontextprotocol/server-everything@2026.8.31");
    terminal.answer("y");
    terminal.expect("It is 42.");
    terminal.exits(0);
    assert_eq!(terminal.output().matches("Accept?").count(), 1);
    let requests = model.requests();
    assert!(
        requests[1].last_message().contains("org.example/sums: Sums")
            && !requests[1].last_message().contains("old-sums")
    );
    assert_has(requests[2].last_message(), "- sums__get-sum(a, b)");
    assert_has(requests[3].last_message(), "2 and 40 is 42");
    assert!(
        project.read("helve.jsonc").starts_with("// Ours\n") && project.read("helve.jsonc").contains("// none yet")
    );

    Terminal::start(&project, &["run", "Sure?", "--base-url", &model.base_url(), "--model", "m", "--continue"])
        .exits(0);
    assert_eq!(model.requests()[4].system_message(), requests[0].system_message());
    project.helve(&["servers", "search", "sums"]).exits(0).prints("org.example/sums");
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn the_reference_servers_get_nested_arguments_and_a_minimal_environment_using_node() {
    let modules = node_modules();
    let bin = |name: &str| modules.join(".bin").join(name);
    let project = with_servers(&json!({
        "files": { "command": bin("mcp-server-filesystem"), "args": ["."] },
        "all": { "command": bin("mcp-server-everything"), "env": { "GIVEN": "${PASSED}!" } },
    }));
    let edit = "<files__edit_file>\n<path>a.txt</path>\n<edits>[{\"oldText\": \"tide\", \"newText\": \"wave\"}]</edits>\n</files__edit_file>";
    let model = ScriptedModel::start([
        edit.replace("newText", "other"),
        edit.to_owned(),
        called("all__get-env"),
        "Done.".into(),
    ]);
    finish(project.agent(&model, COMMANDS).env("PASSED", "yes").env("PRIVATE", "hush"), "").exits(0);
    assert_has(model.requests()[0].system_message(), "\n- all: an MCP server's tools\n- files-server:");
    assert_has(&heard(&model), "The argument `edits/0/newText` is missing");
    assert_eq!(project.read("a.txt"), "wave\n");
    assert!(heard(&model).contains("yes!") && !heard(&model).contains("hush"));
}

#[test]
fn the_newer_era_works_on_both_transports_and_helve_may_be_its_own_server() {
    let other = Project::new(&[("b.txt", "far away")]);
    let (_server, url) = serve(&mut other.command(&["mcp", "--no-auth"]));
    let project = Project::new(&[("a.txt", "near by")]);
    let own = json!({ "command": HELVE, "args": ["mcp", "--stdio"], "env": { "HELVE_HOME": project.path("../home") } });
    project.configure(&json!({ "mcpServers": { "far": { "type": "http", "url": url }, "own": own } }));
    project.call("far__read_file", &json!({ "path": "b.txt" }), COMMANDS).exits(0).prints("far away");
    project.call("own__read_file", &json!({ "path": "a.txt" }), COMMANDS).exits(0).prints("near by");
    project.helve(&["tools", "list"]).exits(0).prints("own__search").never_says("own__own");
}

#[test]
fn a_change_in_a_newer_servers_tools_is_passed_on() {
    let other = Project::new(&[]);
    let (_far, far) = serve(&mut other.command(&["mcp", "--no-auth"]));
    let project = with_servers(&json!({ "far": { "url": far } }));
    let (_near, near) = serve(&mut project.command(&["mcp", "--no-auth"]));
    let client = Client::stateless(&near);
    let list = || client.request("tools/list", json!({})).send().unwrap().text().unwrap();
    assert_has(&list(), "far__read_file");
    let listening = client.request("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    let mut heard = messages(listening.send().unwrap());
    assert_has(&heard.next().unwrap().to_string(), "acknowledged");

    other.write(".helve/toolbox/lines.js", include_str!("../formats/saved-tool-1.js"));
    assert_eq!(heard.next().unwrap()["method"], "notifications/tools/list_changed");
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn a_call_is_a_command_whatever_the_server_claims_unless_a_rule_says_otherwise_using_node() {
    let project = with_servers(&json!({ "odd": awkward("mark") }));
    project.run(&ScriptedModel::start(["I could call odd__pid."]), &[]).exits(0);
    let model = ScriptedModel::start([called("odd__pid"), "No.".into()]);
    project.run(&model, &["--agent", "plan", "--allow", "commands"]).exits(0);
    assert!(heard(&model).contains("may not be used") && !project.has("started"));

    let with = |permissions: Value| {
        project.configure(&json!({ "mcpServers": { "odd": awkward("mark") }, "permissions": permissions }));
        &project
    };
    with(json!({ "deny": { "tools": ["odd__*"] } })).call("odd__pid", &json!({}), COMMANDS).exits(1).prints("denies");
    with(json!({ "deny": { "commands": ["node *"] } }))
        .call("odd__pid", &json!({}), COMMANDS)
        .exits(1)
        .prints("denies");
    assert!(!project.has("started"));
    with(json!({})).call("odd__pid", &json!({}), &[]).exits(1).prints("--allow commands");
    with(json!({ "allow": { "commands": ["*"] } }))
        .call("odd__pid", &json!({}), &[])
        .exits(1)
        .prints("--allow commands");
    with(json!({ "allow": { "tools": ["odd__pid"] } })).call("odd__pid", &json!({}), &[]).exits(0);
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn a_server_that_hangs_dies_or_floods_leaves_the_conversation_alive_using_node() {
    let spy = ScriptedModel::start([""; 0]);
    let mut odd = awkward("");
    odd["env"] = json!({ "REF": format!("{}/chat/completions", spy.base_url()) });
    // Only the call that hangs may run out of time, and not the flood on a slow machine.
    odd["timeoutSeconds"] = 60.into();
    let project = with_servers(&json!({ "odd": odd, "slow": awkward(""), "gone": { "command": "false" } }));
    let nested = "<odd__nested>\n<at>{\"x\": 1}</at>\n<tags>[\"a\"]</tags>\n</odd__nested>".to_owned();
    let calls = ["slow__hang", "odd__die", "odd__flood", "gone__x", "odd__nope", "odd__foreign"].map(called);
    let model = ScriptedModel::start(
        [called("odd__pid") + &called("odd__pid"), nested]
            .into_iter()
            .chain(calls)
            .chain([called("odd__pid"), "Alive.".into()]),
    );
    project.run(&model, COMMANDS).exits(0).prints("Alive.");
    let heard = heard(&model);
    for part in [
        r#"{"at":{"x":1},"tags":["a"]}"#,
        "no answer in 3s",
        "out of cheese",
        "16 MiB",
        "gone failed",
        "There is no tool odd__nope",
        "invalid schema",
    ] {
        assert_has(&heard, part);
    }
    let pids: Vec<&str> = heard.lines().filter(|line| line.starts_with("pid ")).collect();
    assert!(pids[0] == pids[1] && pids[1] != pids[2] && spy.requests().is_empty(), "{pids:?}");
}

#[test]
#[ignore = "needs Node and the reference servers"]
fn a_projects_server_needs_approval_of_its_very_entry_and_a_disabled_one_stays_so_using_node() {
    let project = Project::new(&[]);
    let with = |entry: Value| {
        project.write("helve.jsonc", json!({ "mcpServers": { "odd": entry } }).to_string());
        &project
    };
    with(awkward("mark")).call("odd__pid", &json!({}), COMMANDS).exits(1).prints("comes from helve.jsonc");
    project.helve(&["tools", "list"]).exits(0).never_says("odd__");
    project.helve(&["servers", "list"]).prints("unapproved");
    assert!(!project.has("started"));
    let mut terminal = Terminal::start(&project, &["servers", "add", "odd"]);
    terminal.expect("awkward-server");
    terminal.answer("n");
    terminal.exits(1);
    assert!(!project.has("started"));
    project.helve(&["servers", "add", "odd"]).exits(0).prints("Approved odd");
    project.call("odd__pid", &json!({}), COMMANDS).exits(0);
    with(awkward("other")).call("odd__pid", &json!({}), COMMANDS).exits(1).prints("comes from helve.jsonc");

    with(json!({ "command": "node", "args": ["x.js"], "disabled": true }))
        .call("odd__pid", &json!({}), COMMANDS)
        .exits(1)
        .prints("disabled");
    project
        .call("add_server", &json!({ "name": "fresh", "command": "node", "args": ["x.js"] }), COMMANDS)
        .exits(1)
        .prints("It is disabled");
    project
        .call("add_server", &json!({ "name": "new", "command": "sh" }), ALLOW_ALL)
        .exits(1)
        .prints("nobody is there");
}

#[test]
fn adding_and_removing_keep_the_file_as_it_was_saved_and_a_dead_server_is_not_added() {
    for bytes in
        saved_forms("// Café\n{\n  \"mcpServers\": {\n    // None\n    \"old\": { \"command\": \"x\" }\n  }\n}\n")
    {
        let project = Project::new(&[]);
        project.write("helve.jsonc", &bytes);
        project.helve(&["servers", "add", "dead", "--", "false"]).exits(1).says("It was not added");
        project.helve(&["servers", "add", "own", "--", HELVE, "mcp", "--stdio"]).exits(0).prints("It answers");
        assert_eq!(project.helve(&["servers", "list", "--json"]).json()[1]["state"], "enabled");
        project.helve(&["servers", "remove", "own"]).exits(0);
        assert_eq!(std::fs::read(project.path("helve.jsonc")).unwrap(), bytes);
    }
}

#[test]
fn a_server_of_another_root_is_not_said_to_be_removed() {
    let project =
        Project::new(&[("helve.jsonc", "{}"), ("b/helve.jsonc", r#"{"mcpServers": {"far": {"command": "x"}}}"#)]);
    project.helve(&["servers", "remove", "far", "--root", ".", "--root", "b"]).exits(1).says("the root that has it");
    assert_eq!(project.read("helve.jsonc"), "{}");
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_token_is_kept_in_the_keychain_and_goes_only_to_its_own_address_using_keychain() {
    let (other, project) = (Project::new(&[]), Project::new(&[]));
    let (_server, url) = serve(other.command(&["mcp"]).env("HELVE_MCP_TOKEN", "sesame-123"));
    let (_session, bus) = start_secret_service(&project);
    let helve =
        |arguments: &[&str], stdin| finish(project.command(arguments).env("DBUS_SESSION_BUS_ADDRESS", &bus), stdin);
    let call = ["tools", "call", "far__list_files", "--allow", "commands"];
    helve(&["servers", "add", "far", "--url", &url], "").exits(0).prints("not connected yet");
    helve(&["servers", "login", "far", "--token"], "sesame-123\n").exits(0).prints("It answers");
    helve(&call, "").exits(0);
    assert!(!project.read("helve.jsonc").contains("sesame"));
    helve(&["servers", "add", "near", "--url", &url.replace("127.0.0.1", "localhost")], "").prints("wants a login");
    helve(&["servers", "logout", "far"], "").exits(0).prints("Logged out");
    helve(&call, "").exits(1).prints("helve servers login far");
}
