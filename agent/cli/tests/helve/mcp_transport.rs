//! `helve mcp`: who is let in, and over which transports and revisions.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::mcp::{Client, ToolResult, initialize, result, serve};
use crate::support::{Project, Running, assert_has, finish};

fn token_of(project: &Project) -> String {
    let config = project.helve(&["mcp", "--print-config", "cursor"]).exits(0).json();
    config["mcpServers"]["helve"]["headers"]["Authorization"].as_str().unwrap().to_owned()
}

#[test]
fn every_revision_lists_and_calls_the_same_tools() {
    let project = Project::new(&[("a", "text\n")]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    let listed = project.helve(&["tools", "list", "--json"]).json();
    let earlier =
        ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|version| Client::with_session(&url, version));
    for client in earlier.into_iter().chain([Client::stateless(&url)]) {
        assert_eq!(result(client.request("tools/list", json!({})).send().unwrap())["tools"], listed);
        assert_eq!(client.call("read_file", &json!({ "path": "a" })).text, "text\n");
        client.call("read_file", &json!({ "file": "a" })).fails("no argument `file`");
        client.call("write_file", &json!({ "path": "b", "content": "" })).fails("--allow writes");
        assert_eq!(result(client.request("tools/call", json!({ "name": "nope" })).send().unwrap())["code"], -32602);
    }
}

#[test]
fn only_this_workspaces_token_is_accepted() {
    let project = Project::new(&[("../other/a", "")]);
    let (_server, url) = serve(&mut project.command(&["mcp"]));
    let other = project.helve(&["mcp", "--print-config", "cursor", "--root", "../other"]).json();
    let list = |authorization: &str| {
        Client::stateless(&url).request("tools/list", json!({})).header("authorization", authorization).send().unwrap()
    };
    for wrong in ["", "Bearer ", other["mcpServers"]["helve"]["headers"]["Authorization"].as_str().unwrap()] {
        let response = list(wrong);
        assert_eq!(response.status(), 401);
        assert_has(&response.text().unwrap(), "--print-config");
    }
    assert_eq!(list(&token_of(&project)).status(), 200);

    for folder in std::fs::read_dir(project.path("../home/data/workspaces")).unwrap() {
        let folder = folder.unwrap().path();
        let modes =
            [folder.join("mcp-token"), folder].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
        assert_eq!(modes, [0o600, 0o700]);
    }
}

#[test]
fn the_token_can_be_set() {
    let project = Project::new(&[]);
    let (_server, url) = serve(project.command(&["mcp"]).env("HELVE_MCP_TOKEN", "mine"));
    assert_eq!(
        Client::stateless(&url).request("tools/list", json!({})).bearer_auth("mine").send().unwrap().status(),
        200
    );
    finish(project.command(&["mcp"]).env("HELVE_MCP_TOKEN", "a\nb"), "").exits(1).says("HELVE_MCP_TOKEN must be");
}

#[test]
fn foreign_hosts_and_origins_are_refused_even_without_a_token() {
    let project = Project::new(&[]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    assert!(url.starts_with("http://127.0.0.1:"));
    for (name, value) in [
        ("host", "evil.example"),
        ("origin", "http://evil.example"),
        ("origin", "null"),
        ("origin", "http://localhost:1"),
    ] {
        let response = Client::stateless(&url).request("tools/list", json!({})).header(name, value).send().unwrap();
        assert_eq!(response.status(), 403, "{name}: {value}");
    }
}

#[test]
fn a_port_in_use_is_explained() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    Project::new(&[])
        .helve(&["mcp", "--port", &taken.local_addr().unwrap().port().to_string()])
        .exits(1)
        .says("is in use");
}

#[test]
fn registrations_are_in_each_clients_format() {
    let project = Project::new(&[]);
    let (token, url) = (token_of(&project), "http://127.0.0.1:4923/mcp");
    let print = |client| project.helve(&["mcp", "--print-config", client]).exits(0);
    assert_eq!(
        print("vscode").json(),
        json!({ "servers": { "helve": { "type": "http", "url": url, "headers": { "Authorization": token } } } })
    );
    assert_eq!(
        print("codex").stdout,
        format!("[mcp_servers.helve]\nurl = \"{url}\"\nhttp_headers = {{ Authorization = \"{token}\" }}\n")
    );
    assert_eq!(
        print("claude").stdout,
        format!("claude mcp add --scope local --transport http helve {url} --header 'Authorization: {token}'\n")
    );

    let child = project
        .helve(&["mcp", "--print-config", "cursor", "--stdio", "--elicit", "--pending-after", "9"])
        .exits(0)
        .json();
    assert_eq!(
        child["mcpServers"]["helve"]["args"],
        json!(["mcp", "--stdio", "--root", project.path(""), "--pending-after", "9", "--elicit"])
    );
}

#[test]
fn stdio_serves_until_its_input_closes() {
    let project = Project::new(&[]);
    let mut server =
        Running(project.command(&["mcp", "--stdio", "--allow", "writes", "--tools", "files"]).spawn().unwrap());
    let (mut input, mut output) =
        (server.0.stdin.take().unwrap(), BufReader::new(server.0.stdout.take().unwrap()).lines());
    let mut ask = |method, params: Value| {
        writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    assert_eq!(ask("initialize", initialize("2025-11-25"))["serverInfo"]["name"], "helve");
    ToolResult::of(&ask("tools/call", json!({ "name": "write_file", "arguments": { "path": "a", "content": "x" } })))
        .is("Created a");
    drop(input);
    assert!(server.0.wait().unwrap().success());
    assert_eq!(project.read("a"), "x");
}

#[test]
fn clients_that_edit_one_file_at_once_lose_no_update() {
    let project = Project::new(&[("a", "END")]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth", "--allow", "writes"]));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let client = Client::stateless(&url);
                for _ in 0..5 {
                    client
                        .call("edit_file", &json!({ "path": "a", "old_text": "END", "new_text": "xEND" }))
                        .is("Edited");
                }
            });
        }
    });
    assert_eq!(project.read("a"), format!("{}END", "x".repeat(40)));
}

#[test]
fn a_workspace_is_its_path_and_not_the_folder_that_was_moved_aside() {
    let project = Project::new(&[("a", "old\n")]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth", "--allow", "writes"]));
    let client = Client::stateless(&url);
    project.shell("cd .. && mv project backup && mkdir project && echo new > project/a");
    client.call("edit_file", &json!({ "path": "a", "old_text": "new", "new_text": "newer" })).is("Edited");
    assert_eq!([project.read("a"), project.read("../backup/a")], ["newer\n", "old\n"]);
}

#[test]
fn a_request_with_half_a_character_gets_an_error() {
    let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": initialize("2025-11-25") });
    let half =
        r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"search","arguments":{"pattern":"\ud83d"}}}"#;
    let lines = format!("{hello}\n{}\n{half}\n", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    let answers = finish(&mut Project::new(&[]).command(&["mcp", "--stdio"]), lines).events();
    assert_eq!((&answers[1]["id"], &answers[1]["error"]["code"]), (&json!(7), &json!(-32700)));
}
