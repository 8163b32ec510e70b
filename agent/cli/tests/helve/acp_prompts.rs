//! What editors put into a prompt, and what they need to draw a call.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::acp::Editor;
use crate::support::{Project, assert_has, edit_call, write_call};

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn link(project: &Project, name: &str, path: &str) -> Value {
    json!({ "type": "resource_link", "name": name, "uri": format!("file://{}", project.path(path).display()) })
}

fn prompt(editor: &mut Editor, blocks: &[Value]) {
    editor.call("session/prompt", json!({ "sessionId": editor.session, "prompt": blocks }));
}

fn next_update(editor: &Editor, is_it: impl Fn(&Value) -> bool) -> Value {
    editor.until(|message| is_it(&message["params"]["update"]))["params"]["update"].take()
}

#[test]
fn a_link_attaches_the_file_at_its_address_and_no_part_of_a_prompt_is_lost() {
    let project = Project::new(&[("a.kt", "wrong\n"), ("src/a.kt", "right\n")]);
    let model = ScriptedModel::start(["Ok."; 4]);
    let mut editor = Editor::open(&project, &model, &[], None);
    let selection = json!({ "uri": format!("file://{}#L10:20", project.path("a.kt").display()), "text": "part" });
    let blob = json!({ "uri": "file:///shot.png", "mimeType": "image/png", "blob": "iVBORw0K" });
    prompt(&mut editor, &[text("See @a.kt."), link(&project, "a.kt", "src/a.kt")]);
    prompt(&mut editor, &[text("And"), json!({ "type": "resource", "resource": selection })]);
    prompt(&mut editor, &[json!({ "type": "resource", "resource": blob })]);
    let requests = model.requests();
    assert!(requests[0].last_message().starts_with("See @src/a.kt.") && !requests[0].last_message().contains("wrong"));
    assert_has(requests[0].last_message(), "right");
    assert_has(requests[1].last_message(), "a.kt (lines 10 to 20):");
    assert_eq!(requests[2].messages().last().unwrap()["content"][0]["type"], "image_url");
}

#[test]
fn an_edit_ends_with_its_diff_and_place_and_is_undone_though_the_editor_adds_a_link() {
    let project = Project::new(&[("a", "old\n")]);
    let model = ScriptedModel::start([edit_call("a", "old", "new"), "Done.".into()]);
    let mut editor = Editor::open(&project, &model, &["--allow", "writes"], None);
    let commands = next_update(&editor, |update| update["availableCommands"].is_array());
    let plan = commands["availableCommands"].as_array().unwrap().iter().find(|command| command["name"] == "plan");
    assert_eq!(plan.unwrap()["input"]["hint"], "what to plan");

    let id = editor.prompt("Go");
    let started = next_update(&editor, |update| update["sessionUpdate"] == "tool_call");
    assert_eq!(started["locations"], json!([{ "path": project.path("a") }]));
    let ended = next_update(&editor, |update| update["status"] == "completed");
    assert_eq!(
        ended["content"][0],
        json!({ "type": "diff", "path": project.path("a"), "oldText": "old\n", "newText": "new\n" })
    );
    editor.until(|message| message["id"] == id);
    prompt(&mut editor, &[link(&project, "a", "a"), text("/undo"), link(&project, "a", "a")]);
    assert_eq!(project.read("a"), "old\n");
}

#[test]
fn a_subagents_approval_is_announced_and_ended() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start([write_call("a", "x\n"), "Done.".into()]));
    let mut editor = Editor::open(&project, &model, &[], None);
    editor.prompt("@general Write");
    let announced = next_update(&editor, |update| update["title"] == "general agent: Create a");
    let asked = editor.until(|message| message["method"] == "session/request_permission");
    assert_eq!(asked["params"]["toolCall"]["toolCallId"], announced["toolCallId"]);
    editor.answer(&asked, &json!({ "outcome": { "outcome": "selected", "optionId": "accept" } }));
    assert_eq!(next_update(&editor, |update| update["toolCallId"] == announced["toolCallId"])["status"], "completed");
}

#[test]
fn without_a_folder_the_sessions_of_every_workspace_are_listed() {
    let (project, model) = (Project::new(&[("../other/a", "")]), ScriptedModel::start(["Ok."; 2]));
    project.ask("There", &model, &["--root", "../other"]).exits(0);
    project.ask("Here", &model, &[]).exits(0);
    let mut editor = Editor::open(&project, &model, &[], None);
    let mut folders = |params| {
        let listed = editor.call("session/list", params);
        let mut folders: Vec<_> =
            listed["sessions"].as_array().unwrap().iter().map(|one| one["cwd"].to_string()).collect();
        folders.sort();
        folders
    };
    let [other, own] = ["../other", ""].map(|path| json!(project.path(path)).to_string());
    assert_eq!(folders(json!({ "cwd": project.path("") })), [&*own]);
    assert_eq!(folders(json!({})), [other, own]);
}
