//! The two forms in which a window can get a session. The standard methods are tested in `vscode-ext/test`.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::acp::{AcpClient, Editor};
use crate::support::{Project, assert_has, call_of, command_call, read_call};

fn command(editor: &mut Editor, command: &Value) {
    editor.request("_helve/command", json!({ "sessionId": editor.session, "command": command }));
}

fn send(editor: &mut Editor, text: &str) {
    command(editor, &json!({ "type": "send", "message": { "text": text, "picked": [] } }));
}

#[test]
fn a_window_gets_events_unless_it_asks_for_the_transcript() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([command_call("true"), "Done.".to_owned()]);
    let mut editor = Editor::open(&project, &model, &[], Some(json!({ "access": "trusted" })));
    let prompt = editor.prompt("Run it");
    let mut types = Vec::new();
    loop {
        let message = editor.next();
        match message["method"].as_str() {
            Some("_helve/events") => types.push(message["params"]["events"][0]["type"].as_str().unwrap().to_owned()),
            Some("_helve/approve") => editor.answer(&message, &json!({ "decision": "reject", "reason": "" })),
            None if message["id"] == prompt => break,
            _ => panic!("{message}"),
        }
    }
    types.retain(|kind| ["message", "call", "approval", "turnEnded"].iter().any(|start| kind.starts_with(start)));
    assert_eq!(types, ["message", "messageKept", "callStarted", "callEnded", "turnEnded"]);
}

#[test]
fn commands_drive_a_session_whose_transcript_leaves_results_to_be_asked_for() {
    let project = Project::new(&[("tide.txt", "slack\n")]);
    let model = ScriptedModel::start([read_call("tide.txt"), command_call("true")]);
    let mut editor = Editor::open(&project, &model, &[], Some(json!({ "access": "trusted", "transcript": true })));
    send(&mut editor, "Read it");
    let read = editor.until(|message| message["params"]["changes"][0]["entry"]["content"]["end"]["status"] == "done");
    assert!(!read.to_string().contains("slack"), "{read}");
    let asked = editor.until(|message| message["method"] == "_helve/approve");
    send(&mut editor, "And then");

    let call = &read["params"]["changes"][0]["entry"]["id"];
    let result = editor.call("_helve/result", json!({ "sessionId": editor.session, "call": call }));
    assert!(result["text"].as_str().unwrap().contains("slack"), "{result}");

    command(&mut editor, &json!({ "type": "stop" }));
    let returned = editor.until(|message| message["params"]["returned"].is_array());
    assert_eq!(returned["params"]["returned"], json!([{ "text": "And then", "picked": [] }]));
    let withdrawn = editor.until(|message| message["method"] == "$/cancel_request");
    assert_eq!(withdrawn["params"]["requestId"], asked["id"]);
}

#[test]
fn a_prompt_that_waits_runs_after_a_turn_that_failed() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start(["Hello."]);
    let mut editor = Editor::open(&project, &model, &[], None);
    let prompts = [editor.prompt("/no-such-skill"), editor.prompt("Hi")];
    let [first, second] = prompts.map(|id| editor.until(|message| message["id"] == id));
    assert!(first["error"]["message"].as_str().unwrap().contains("no command or skill"), "{first}");
    assert_eq!(second["result"]["stopReason"], "end_turn");
}

#[test]
fn a_prompt_joins_the_running_turn_at_its_next_step_and_one_for_a_subagent_waits() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([command_call("touch ran"), "Done.".into(), "Found.".into()]);
    let mut editor = Editor::open(&project, &model, &[], Some(json!({ "access": "trusted" })));
    let first = editor.prompt("Run it");
    let asked = editor.until(|message| message["method"] == "_helve/approve");
    let [joining, waiting] = ["Yes, in metres", "@explore Find it"].map(|text| editor.prompt(text));
    editor.call("session/list", json!({}));
    editor.answer(&asked, &json!({ "decision": "reject", "reason": "" }));
    let mut open = vec![first, joining, waiting];
    while !open.is_empty() {
        let message = editor.next();
        open.retain(|id| message["id"] != *id || message["result"]["stopReason"] != "end_turn");
    }
    let requests = model.requests();
    assert!(requests[1].last_message().ends_with("</tool_result>\n\nYes, in metres") && !project.has("ran"));
    assert_has(requests[2].last_message(), "Find it");
    assert_eq!(requests.len(), 3);
}

#[test]
fn the_todo_list_is_a_plan() {
    let project = Project::new(&[]);
    let model =
        ScriptedModel::start([call_of("set_todos", &json!({ "list": "- [x] Moor\n- [>] Sail" })), "Ok.".into()]);
    let mut editor = Editor::open(&project, &model, &[], None);
    editor.prompt("Go");
    let plan = editor.until(|message| message["params"]["update"]["sessionUpdate"] == "plan");
    let entry = |content, status| json!({ "content": content, "priority": "medium", "status": status });
    assert_eq!(plan["params"]["update"]["entries"], json!([entry("Moor", "completed"), entry("Sail", "in_progress")]));
}

#[test]
fn compact_sends_the_message_that_did_not_fit() {
    let project = Project::new(&[]);
    project.configure(&json!({ "autoCompact": false }));
    let model = ScriptedModel::start(["tide ".repeat(1200), "Heard.".into()]).and_for("You summarise", ["Tides."; 9]);
    let window = json!({ "access": "trusted", "transcript": true });
    let mut editor = Editor::open(&project, &model, &["--context-size", "4096"], Some(window));
    let long = "wind ".repeat(1200);
    send(&mut editor, "Talk");
    editor.until(|message| message["params"]["changes"][0]["entry"]["content"]["end"] == "answered");
    send(&mut editor, &long);
    editor.until(|message| message["params"]["changes"][0]["entry"]["content"]["end"] == "contextLimit");
    command(&mut editor, &json!({ "type": "compact" }));
    editor.until(|message| message["params"]["changes"][0]["entry"]["content"]["text"] == "Heard.");
    assert_has(model.requests().last().unwrap().last_message(), &format!("Tides.\n\n{}", long.trim()));
}
