//! `helve serve`: who gets in, and one chat with several viewers.

use std::io::{BufRead, BufReader};

use helve_evals::{Reply, ScriptedModel};
use helve_workspace::Digest;
use serde_json::{Value, json};
use tungstenite::Message;

use crate::support::acp::AcpClient;
use crate::support::screen::Screen;
use crate::support::serve::{Site, TOKEN, Viewer};
use crate::support::{COMMANDS, Project, assert_has, closed_port, command_call, eventually, write_call};

const NO_REPLIES: [&str; 0] = [];

fn is_permission_request(message: &Value) -> bool {
    message["method"] == "session/request_permission"
}

fn choose(viewer: &mut Viewer, request: &Value, option: &str) {
    viewer.send(json!({ "id": request["id"], "result": { "outcome": { "outcome": "selected", "optionId": option } } }));
}

fn as_window(mut viewer: Viewer) -> Viewer {
    viewer.call("_helve/configure", json!({ "access": "trusted", "transcript": true }));
    viewer
}

#[test]
fn only_a_credential_from_its_own_origin_and_host_gets_in() {
    let project = Project::new(&[]);
    let registration = project.helve(&["mcp", "--print-config", "cursor"]).exits(0).json();
    let mcp_token = registration["mcpServers"]["helve"]["headers"]["Authorization"].as_str().unwrap();
    let (site, _running) = Site::start(&project, &ScriptedModel::start(NO_REPLIES), &[]);
    assert!(site.link.starts_with("http://127.0.0.1:"), "{}", site.link);
    let (own, secret) = (format!("http://{}", site.address), site.link.split_once("#pair=").unwrap().1);
    let (script, link) = (format!("Bearer {TOKEN}"), format!("Bearer {secret}"));
    let by_script = ("authorization", script.as_str());
    for (path, headers, refusal) in [
        ("/acp", &[by_script][..], None),
        ("/acp", &[by_script, ("origin", &own)], None),
        ("/acp", &[], Some(401)),
        ("/acp", &[("origin", &own)], Some(401)),
        ("/acp", &[("authorization", mcp_token)], Some(401)),
        ("/acp", &[("authorization", &link)], Some(401)),
        ("/acp", &[("authorization", "Bearer ")], Some(401)),
        ("/acp", &[("cookie", &format!("token={TOKEN}"))], Some(401)),
        (&format!("/acp?token={TOKEN}"), &[], Some(401)),
        ("/acp", &[by_script, ("origin", "http://127.0.0.1:1")], Some(403)),
        ("/acp", &[by_script, ("origin", "null")], Some(403)),
        ("/acp", &[by_script, ("host", "rebound.example")], Some(403)),
    ] {
        assert_eq!(site.handshake(path, headers).err(), refusal, "{path} with {headers:?}");
    }

    let guesses: Vec<_> = (0..40).map(|_| site.handshake("/acp", &[("authorization", "Bearer guess")]).err()).collect();
    assert_eq!((guesses[0], guesses[39]), (Some(401), Some(403)));
    let refused =
        site.connect(TOKEN).call("_helve/configure", json!({ "access": "trusted", "settings": { "model": "x" } }));
    assert_has(refused["error"]["message"].as_str().unwrap(), "those of the serving process");
}

#[test]
fn a_link_pairs_one_device_whose_credential_is_hashed_outlasts_a_restart_and_can_be_revoked() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(NO_REPLIES));
    let (site, running) = Site::start(&project, &model, &[]);
    let credential = site.pair_by_link("My \x1b[31mphone\n").unwrap();
    assert_eq!(site.pair_by_link("A thief"), Err(401));
    assert_eq!(project.shell(&format!("grep -rl {credential} ../home || true")), "");
    drop(running);

    let (site, _running) = Site::start(&project, &model, &[]);
    let mut phone = site.connect(&credential);
    let listed = project.helve(&["devices", "list"]).exits(0).prints("phone").never_says("\x1b").stdout;
    project.helve(&["devices", "revoke", "nothing"]).exits(1).says("helve devices list");
    project.helve(&["devices", "revoke", &listed[..8]]).exits(0).prints("Revoked My");
    assert_eq!(phone.closing_code(), Some(1008));
    assert_eq!(site.handshake("/acp", &[("authorization", &format!("Bearer {credential}"))]).err(), Some(401));
}

#[test]
fn a_device_of_format_1_gets_in() {
    let project = Project::new(&[]);
    let file = format!("../home/data/devices/{}.json", Digest::of("its credential"));
    project.write(&file, include_str!("../formats/device-1.json"));
    let (site, _running) = Site::start(&project, &ScriptedModel::start(NO_REPLIES), &[]);
    let listed = as_window(site.connect("its credential")).call("_helve/serve/devices", json!({}));
    assert_eq!(listed["result"]["devices"][0]["name"], "Chrome on Android");
}

#[test]
fn behind_a_proxy_its_public_address_is_given_out_and_let_in() {
    let (project, (socket, address)) = (Project::new(&[]), closed_port());
    drop(socket);
    let flags = ["--port", &address.port().to_string(), "--public-url", "https://desk.example/helve"];
    let (site, _running) = Site::start(&project, &ScriptedModel::start(NO_REPLIES), &flags);
    assert!(site.link.starts_with("https://desk.example/helve/#pair="), "{}", site.link);
    let site = Site { address: address.to_string(), ..site };
    let token = format!("Bearer {}", site.pair_by_link("").unwrap());
    let from = |path, origin| {
        site.handshake(path, &[("authorization", &token), ("host", "desk.example"), ("origin", origin)]).err()
    };
    assert_eq!([from("/acp", "https://desk.example"), from("/helve/acp", "https://desk.example")], [None, None]);
    assert_eq!(from("/acp", "https://other.example"), Some(403));

    project.helve(&["serve", "--port", &address.port().to_string()]).exits(1).says("Choose another port");
    project.helve(&["serve", "--public-url", "desk.example"]).exits(2).says("must be like https://");
}

#[test]
fn an_address_that_is_not_encrypted_gets_a_warning() {
    let flags = ["--public-url", "http://desk.example"];
    let (_, mut running) = Site::start(&Project::new(&[]), &ScriptedModel::start(NO_REPLIES), &flags);
    let mut lines = BufReader::new(running.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let notes: String = lines.by_ref().take_while(|line| !line.starts_with("Serving")).collect();
    assert_has(&notes, "http://desk.example/ is not encrypted");
    assert_has(&notes, "█");
}

#[test]
fn a_viewer_who_only_watches_is_told_why_a_turn_failed() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start([Reply::raw(400, "the tide is out")]));
    let (site, _running) = Site::start(&project, &model, &[]);
    let (mut asker, mut watcher) = (site.connect(TOKEN), site.connect(TOKEN));
    let session = asker.open(&Value::Null);
    watcher.open(&session);
    asker.prompt_in(&session, "Go");
    watcher.until(|message| message.to_string().contains("the tide is out"));
}

#[test]
fn a_turn_outlives_its_viewer_and_the_first_answer_to_its_approval_counts() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([format!("I will write it.\n{}", write_call("a.txt", "a\n")), "Written.".into()]);
    let (site, _running) = Site::start(&project, &model, &["--context-size", "32768"]);
    let mut first = site.connect(TOKEN);
    let session = first.open(&Value::Null);
    first.prompt_in(&session, "Write it");
    first.until(is_permission_request);
    drop(first);

    let mut unable = site.connect(TOKEN);
    unable.open(&session);
    let request = unable.until(is_permission_request);
    unable.send(json!({ "id": request["id"], "error": { "code": -32601, "message": "Method not found" } }));
    unable.call("session/close", json!({ "sessionId": "another" }));
    let (mut phone, mut late) = (site.connect(&site.pair_by_link("the phone").unwrap()), site.connect(TOKEN));
    let [request, late_request] = [&mut phone, &mut late].map(|viewer| {
        viewer.open(&session);
        viewer.until(is_permission_request)
    });
    choose(&mut phone, &request, "accept");
    late.until(|message| {
        message["method"] == "$/cancel_request" && message["params"]["requestId"] == late_request["id"]
    });
    choose(&mut late, &late_request, "reject");

    late.until(|message| {
        message["params"]["update"]["content"]["text"].as_str().is_some_and(|text| text.ends_with("en."))
    });
    assert_eq!(project.read("a.txt"), "a\n");
    assert_eq!(late.text_of("user_message_chunk"), "Write it");
    let said = late.text_of("agent_message_chunk");
    assert_eq!(
        said.split_whitespace().collect::<Vec<_>>().join(" "),
        "I will write it. > Accepted from the phone: Create a.txt Written."
    );
    let refused = phone.call("session/delete", json!({ "sessionId": session }));
    assert_has(refused["error"]["message"].as_str().unwrap(), "open elsewhere");
}

#[test]
fn a_viewer_that_reads_nothing_holds_nobody_up_and_is_cut_off() {
    let project = Project::new(&[]);
    let chunk = json!({ "choices": [{ "delta": { "reasoning_content": "a".repeat(1 << 18) } }] });
    let end = json!({ "choices": [{ "delta": { "content": "Done." }, "finish_reason": "stop" }] });
    project.configure(&json!({ "reasoningLimit": 0, "tokenBudget": 0 }));
    let model = ScriptedModel::start([Reply::events(&[chunk.clone(), chunk.clone(), chunk, end])]);
    let (site, _running) = Site::start(&project, &model, &[]);
    let (mut slow, mut quick) = (as_window(site.connect(TOKEN)), site.connect(TOKEN));
    let session = quick.open(&Value::Null);
    slow.open(&session);
    let prompt = quick.prompt_in(&session, "Think");
    let answer = quick.until(|message| message["id"] == prompt);
    assert_eq!(answer["result"]["stopReason"], "end_turn", "{answer}");

    // Each of these is answered with the whole chat.
    let load = json!({ "jsonrpc": "2.0", "id": 0, "method": "session/load", "params": { "cwd": "/", "mcpServers": [], "sessionId": session } });
    assert!(eventually(|| slow.socket.send(Message::text(load.to_string())).is_err()));
    assert!(quick.call("session/list", json!({}))["error"].is_null());
}

#[test]
fn what_is_too_large_or_too_many_is_refused_and_nonsense_is_survived() {
    let project = Project::new(&[]);
    let (site, _running) = Site::start(&project, &ScriptedModel::start(NO_REPLIES), &[]);
    assert_eq!(site.pair(&"x".repeat(5000), ""), Err(400));
    let mut viewers: Vec<_> = (0..64).map(|_| site.connect(TOKEN)).collect();
    assert_eq!(site.handshake("/acp", &[("authorization", &format!("Bearer {TOKEN}"))]).err(), Some(503));

    let _ = viewers[0].socket.send(Message::text("x".repeat(33 << 20)));
    assert!(matches!(viewers[0].closing_code(), Some(1009) | None));
    viewers[1].socket.send(Message::binary(vec![1])).unwrap();
    assert_eq!(viewers[1].closing_code(), Some(1003));
    for nonsense in ["", "{", "[]", "7", "{\"id\":[]}"] {
        viewers[2].socket.send(Message::text(nonsense)).unwrap();
    }
    assert!(viewers[2].open(&Value::Null).is_string());
}

#[test]
fn a_command_never_sees_the_token_and_a_link_never_shows_a_secret_file() {
    let project = Project::new(&[(".env", "KEY=hush"), ("a.txt", "plain")]);
    let model = ScriptedModel::start([command_call("env"), "Done.".into()]);
    let (site, _running) = Site::start(&project, &model, COMMANDS);
    let mut viewer = as_window(site.connect(TOKEN));
    let session = viewer.open(&Value::Null);
    let prompt = viewer.prompt_in(&session, "Run");
    viewer.until(|message| message["id"] == prompt);
    let output = model.requests()[1].last_message().to_owned();
    assert!(output.contains("PATH=") && !output.contains("HELVE_SERVE_TOKEN"), "{output}");

    let texts = ["a.txt", ".env", "../home/config.jsonc"]
        .map(|path| viewer.call("_helve/file", json!({ "path": path }))["result"].clone());
    assert_eq!(texts, [json!({ "text": "plain" }), Value::Null, Value::Null]);
}

#[test]
fn the_terminal_ui_serves_the_chat_that_runs_in_it() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([write_call("a.txt", "a\n"), "Written.".into(), "Heard.".into()]);
    let mut screen = Screen::open(&project, &model, &[]);
    screen.resize(50, 100).send("/serve 0").shows("The link pairs one browser").shows("█");
    let site = Site::at(screen.text().split_whitespace().find(|word| word.contains("#pair=")).unwrap());
    screen.send("Write it").shows("Create a.txt");

    let mut phone = as_window(site.connect(&site.pair_by_link("the phone").unwrap()));
    let live = phone.call("_helve/live", json!({}))["result"]["chats"][0].clone();
    assert_eq!((&live["title"], &live["isWaiting"]), (&json!("Write it"), &json!(true)));
    phone.open(&live["id"]);
    let asked = phone.until(|message| message["method"] == "_helve/approve");
    phone.send(json!({ "id": asked["id"], "result": { "decision": "accept" } }));
    screen.shows("Accepted from the phone").answers("Written.");

    phone.call("session/set_config_option", json!({ "sessionId": live["id"], "configId": "agent", "value": "plan" }));
    screen.send("/mcp 0").shows("MCP :");
    assert!(phone.call("_helve/about", json!({}))["result"]["mcpUrl"].is_string());
    phone.prompt_in(&live["id"], "From afar");
    screen.shows(" plan ").shows("› From afar").answers("Heard.").send("/serve stop");
    assert_eq!(phone.closing_code(), Some(1001));
}
