//! `helve mcp`: approval on its terminal, and calls that outlive a client's time limit.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::mcp::{Client, ToolResult, messages, result, serve};
use crate::support::pty::Terminal;

const IMPATIENT: &[&str] = &["--pending-after", "0.2"];

fn attend(flags: &[&str]) -> (Project, Terminal, String) {
    let project = Project::new(&[("a", "old\n")]);
    let mut terminal = Terminal::start(&project, &[&["mcp", "--port", "0", "--no-auth"], flags].concat());
    let url = terminal.expect("/mcp");
    (project, terminal, url)
}

fn edit() -> Value {
    json!({ "path": "a", "old_text": "old", "new_text": "old, new" })
}

fn edit_request() -> Value {
    json!({ "name": "edit_file", "arguments": edit() })
}

/// Waits out "pending".
fn outcome(client: &Client, handle: &Value) -> ToolResult {
    std::iter::repeat_with(|| client.call("wait", handle))
        .take(100)
        .find(|result| !result.text.contains("pending"))
        .unwrap()
}

#[test]
fn a_write_waits_for_the_terminal_while_other_calls_go_on() {
    let (project, mut terminal, url) = attend(&[]);
    let client = Client::stateless(&url);
    std::thread::scope(|scope| {
        let editing = scope.spawn(|| client.call("edit_file", &edit()));
        terminal.expect("\x1b[32m+old, new");
        assert_eq!(client.call("read_file", &json!({ "path": "a" })).text, "old\n");
        terminal.answer("wrong file");
        editing.join().unwrap().fails("Their reason: wrong file");

        let editing = scope.spawn(|| client.call("edit_file", &edit()));
        terminal.answer("y");
        editing.join().unwrap().is("Edited a");
    });
    assert_eq!(project.read("a"), "old, new\n");
    terminal.press("\x03");
    terminal.exits(130);
}

#[test]
fn a_pending_call_is_rejoined_and_a_later_accept_writes_once() {
    let (project, mut terminal, url) = attend(IMPATIENT);
    let client = Client::stateless(&url);
    let handle = client.call("edit_file", &edit()).is("nothing written").handle();
    assert_eq!(Client::with_session(&url, "2025-11-25").call("edit_file", &edit()).handle(), handle);
    assert_eq!(client.call("wait", &handle).handle(), handle);
    assert_eq!(project.read("a"), "old\n");

    terminal.answer("y");
    terminal.expect("✓");
    assert_eq!(project.read("a"), "old, new\n");
    client.call("edit_file", &edit()).is("Edited a");
    client.call("wait", &handle).is("Edited a");
    assert_eq!((project.read("a").as_str(), terminal.output().matches("Accept?").count()), ("old, new\n", 1));
    assert_ne!(
        client.call("edit_file", &edit()).handle(),
        handle,
        "once its result is read, the same call is a new one"
    );
}

#[test]
fn a_repeat_is_not_told_of_a_write_that_has_since_been_undone() {
    let (project, mut terminal, url) = attend(IMPATIENT);
    let client = Client::stateless(&url);
    let handle = client.call("edit_file", &edit()).handle();
    terminal.answer("y");
    terminal.expect("✓");
    project.write("a", "old\n");
    assert_ne!(client.call("edit_file", &edit()).handle(), handle);
}

#[test]
fn a_late_accept_does_not_overwrite_the_users_edit() {
    let (project, mut terminal, url) = attend(IMPATIENT);
    let client = Client::stateless(&url);
    let handle = client.call("edit_file", &edit()).handle();
    project.write("a", "old, mine\n");
    terminal.answer("y");
    outcome(&client, &handle).fails("changed after");
    assert_eq!(project.read("a"), "old, mine\n");
}

#[test]
fn an_expired_proposal_is_withdrawn_and_its_late_answer_accepts_no_other() {
    let (project, mut terminal, url) = attend(&["--pending-after", "0", "--expire-after", "1"]);
    let client = Client::stateless(&url);
    let handle = client.call("edit_file", &edit()).handle();
    terminal.expect("Withdrawn.");
    terminal.press("y\n");
    terminal.expect("y\r\n");
    outcome(&client, &handle).fails("expired");
    #[cfg(target_os = "linux")]
    assert!(terminal.has_unread_input(), "a read has outlived its question, and could answer the next");
    client.call("edit_file", &edit()).handle();
    terminal.expect("Withdrawn.");
    assert_eq!(project.read("a"), "old\n");
    client.call("wait", &json!({ "handle": "job-0" })).fails("No call has the handle");
}

#[test]
fn a_cancelled_call_is_withdrawn_in_both_eras() {
    let (project, mut terminal, url) = attend(&[]);
    let client = Client::with_session(&url, "2025-11-25");
    let _open = client.request("tools/call", edit_request()).send().unwrap();
    terminal.expect("Accept?");
    client.notify("notifications/cancelled", &json!({ "requestId": 1 }));
    terminal.expect("Withdrawn.");

    let mut request = edit_request();
    request["_meta"]["progressToken"] = "p".into();
    let mut stream = messages(Client::stateless(&url).request("tools/call", request).send().unwrap());
    let progress = stream.next().unwrap();
    assert_eq!([&progress["method"], &progress["params"]["progressToken"]], ["notifications/progress", "p"]);
    drop(stream);
    terminal.expect("Withdrawn.");
    assert_eq!(project.read("a"), "old\n");
}

#[test]
fn a_stateless_answer_counts_only_with_the_state_of_its_own_question() {
    let project = Project::new(&[("a", "old\n")]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth", "--elicit"]));
    let mut client = Client::stateless(&url);
    client.call("edit_file", &edit()).fails("--allow writes");
    client.capabilities = json!({ "elicitation": { "form": {} } });
    let accept = |mut request: Value, state: &Value| {
        request["requestState"] = state.clone();
        request["inputResponses"] = json!({ "approval": { "action": "accept", "content": {} } });
        result(client.request("tools/call", request).send().unwrap())
    };
    let question = accept(edit_request(), &json!("forged"));
    assert_eq!(question["resultType"], "input_required");
    let state = &question["requestState"];
    let other = json!({ "name": "write_file", "arguments": { "path": "b", "content": "" } });
    assert_eq!(accept(other, state)["resultType"], "input_required");
    ToolResult::of(&accept(edit_request(), state)).is("Edited a");
    assert_eq!(accept(edit_request(), state)["resultType"], "input_required");
    assert!(project.read("a") == "old, new\n" && !project.has("b"));
}
