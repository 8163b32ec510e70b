//! `helve undo`, `/undo` and `/rewind`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use helve_evals::{Reply, ScriptedModel};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::pty::Terminal;
use crate::support::{
    ALLOW_ALL, Finished, Project, WRITES, assert_has, call_of, command_call, edit_call, eventually, finish, read_call,
    saved_forms, spawn, write_call,
};

fn turn(project: &Project, prompt: &str, calls: impl Into<Reply>, flags: &[&str]) {
    project
        .ask(prompt, &ScriptedModel::start([calls.into(), "Done.".into()]), &[WRITES, flags].concat())
        .exits(0)
        .never_says("✗");
}

#[test]
fn a_source_file_is_edited_and_restored_in_the_form_that_it_was_saved_in() {
    for (before, after) in saved_forms("# café\nx = 1\n").into_iter().zip(saved_forms("# café\nx = 2\ny = 'é'\n")) {
        let project = Project::new(&[]);
        project.write("a.py", &before);
        turn(&project, "Edit.", edit_call("a.py", "é\nx = 1", "é\nx = 2\ny = 'é'"), &[]);
        assert_eq!(fs::read(project.path("a.py")).unwrap(), after);
        project.helve(&["undo"]).exits(0).prints("Restored a.py");
        assert_eq!(fs::read(project.path("a.py")).unwrap(), before);
    }
}

#[test]
fn every_kind_of_write_is_undone_one_turn_at_a_time() {
    let project = Project::new(&[("a", "1\n"), ("run.sh", "x"), ("image", "\0\u{1}"), (".git/HEAD", "")]);
    fs::set_permissions(project.path("run.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    let mode = |path| project.path(path).metadata().unwrap().permissions().mode() & 0o777;
    project.call("edit_file", &json!({ "path": "a", "old_text": "1", "new_text": "2" }), WRITES).exits(0);
    let others = "<move_file><path>run.sh</path><new_path>bin/run.sh</new_path></move_file><delete_file><path>image</path></delete_file>";
    turn(
        &project,
        "Go.",
        [edit_call("a", "2", "3"), edit_call("a", "3", "4"), write_call("new/deep/b", "x\n"), others.into()].concat(),
        &[],
    );
    assert!(mode("bin/run.sh") == 0o750 && !project.has("run.sh") && !project.has("image"));
    turn(&project, "Look.", "<list_files/>", &[]);

    project.helve(&["undo"]).exits(0);
    assert_eq!(["a", "run.sh", "image"].map(|path| project.read(path)), ["2\n", "x", "\0\u{1}"]);
    assert!(mode("run.sh") == 0o750 && !project.has("new") && !project.has("bin"));
    project.helve(&["run", "/undo"]).exits(0);
    assert_eq!(project.read("a"), "1\n");
    project.helve(&["undo"]).exits(0).prints("no file changes to undo");
    assert_eq!(fs::read_dir(project.path(".git")).unwrap().count(), 1);
}

#[test]
fn a_file_that_the_user_has_changed_is_never_overwritten_unasked() {
    let changed_since = || {
        let project = Project::new(&[("a", "old\n"), ("b", "old\n")]);
        turn(&project, "Go.", edit_call("a", "old", "new") + &edit_call("b", "old", "new"), &[]);
        project.write("a", "mine\n");
        project
    };
    let project = changed_since();
    project.helve(&["undo"]).exits(1).prints("Left a, which has changed since").prints("Restored b");
    assert_eq!(project.read("a"), "mine\n");
    project.helve(&["undo", "--force"]).exits(0);
    assert_eq!(project.read("a"), "old\n");

    for (answer, left) in [("n", "mine\n"), ("y", "old\n")] {
        let project = changed_since();
        let mut terminal = Terminal::start(&project, &["undo"]);
        terminal.expect("-mine");
        terminal.answer(answer);
        terminal.exits(0);
        assert_eq!([project.read("a"), project.read("b")], [left, "old\n"]);
    }
}

#[test]
fn an_edit_that_the_user_made_between_two_of_the_agents_is_noticed() {
    let project = Project::new(&[("a", "1\n")]);
    let path = project.path("a");
    let second = Reply::text(edit_call("a", "2", "3")).on_request(move || fs::write(path, "2\nmine\n").unwrap());
    project.run(&ScriptedModel::start([edit_call("a", "1", "2").into(), second, "Done.".into()]), WRITES).exits(0);
    project.helve(&["undo", "--keep"]).exits(0).prints("Kept a");
    assert_eq!(project.read("a"), "3\nmine\n");
}

#[test]
fn rewind_takes_files_and_chat_back_and_undo_tells_the_model() {
    let project = Project::new(&[("a", "0\n")]);
    turn(&project, "First.", edit_call("a", "0", "1"), &[]);
    turn(&project, "Second.", edit_call("a", "1", "2"), &["-c"]);
    turn(&project, "Third.", edit_call("a", "2", "3") + &write_call("b", "x\n"), &["-c"]);
    project.helve(&["run", "-c", "/rewind"]).exits(0).prints("2  Second.");
    project.helve(&["run", "-c", "/rewind 4"]).exits(1);
    project.helve(&["run", "-c", "/rewind 2"]).exits(0).prints("just before: Second.");
    assert!(project.read("a") == "1\n" && !project.has("b"));

    project.helve(&["run", "-c", "/undo"]).exits(0);
    let model = ScriptedModel::start(["Fine."]);
    project.ask("Instead.", &model, &["-c"]).exits(0);
    let sent = model.requests()[0].body.to_string();
    assert!(sent.contains("First.") && !sent.contains("Second.") && !sent.contains("Third."));
    assert_has(model.requests()[0].last_message(), "undone the latest changes to a.");
}

#[test]
fn helve_undo_tells_the_conversation_that_made_the_change() {
    let project = Project::new(&[]);
    turn(&project, "Go.", write_call("a", "x\n"), &[]);
    project.helve(&["undo"]).exits(0);
    let model = ScriptedModel::start(["Fine."]);
    project.ask("And now?", &model, &["-c"]).exits(0);
    assert_has(model.requests()[0].last_message(), "undone the latest changes to a.");
}

#[test]
fn a_write_that_could_not_be_undone_is_not_made() {
    let project = Project::new(&[("a", "old"), ("../home/data", "a file where the folder should be")]);
    project
        .call("write_file", &json!({ "path": "a", "content": "new" }), WRITES)
        .exits(1)
        .prints("could not have been undone");
    assert_eq!(project.read("a"), "old");
}

#[test]
fn undo_takes_a_messages_number_and_leaves_later_turns() {
    let project = Project::new(&[]);
    let replies = [write_call("a", "1\n"), "Done.".into(), write_call("b", "2\n"), "Done.".into()];
    let model = ScriptedModel::start(replies);
    project.run(&model, WRITES).exits(0);
    project.run(&model, &["--allow", "writes", "--continue"]).exits(0);
    project.ask("/undo 3", &model, &["--continue"]).exits(1).says("a message's number");
    let events = project.ask("/undo 1", &model, &["--continue", "--json"]).exits(0).events();
    assert!(events.iter().any(|event| event["type"] == "undone" && event["number"] == 1), "{events:?}");
    assert_eq!((project.has("a"), project.has("b")), (false, true));
}

#[test]
fn a_write_after_a_torn_line_of_undo_data_can_still_be_undone() {
    let project = Project::new(&[]);
    project.configure(&serde_json::json!({ "sandbox": { "mode": "off" } }));
    let tear = crate::support::command_call(r#"printf '{"pa' | tee -a ../home/data/workspaces/*/undo/turns/*"#);
    let model = ScriptedModel::start([write_call("a", "1"), tear, write_call("b", "2"), "Done.".into()]);
    project.run(&model, ALLOW_ALL).exits(0).never_says("✗");
    project.helve(&["undo", "--keep"]).exits(0).prints("is damaged at line 3");
    assert!(!project.has("a") && !project.has("b"));
}

#[test]
fn what_an_undo_has_taken_back_does_not_return_with_a_later_turns_undo() {
    let project = Project::new(&[("a", "0\n")]);
    turn(&project, "First.", edit_call("a", "0", "1"), &[]);
    turn(&project, "Second.", edit_call("a", "1", "2") + &write_call("b", "x\n"), &["-c"]);
    project.helve(&["run", "-c", "/undo 1"]).exits(1).says("in a later turn");
    project.helve(&["run", "-c", "/undo 1 --force"]).exits(0);
    project.helve(&["run", "-c", "/undo 2 --force"]).exits(0).prints("an earlier undo");
    assert_eq!((project.read("a").as_str(), project.has("b")), ("0\n", false));
}

#[test]
fn a_write_that_is_made_while_an_undo_asks_can_still_be_undone() {
    let project = Project::new(&[("a", "old\n"), ("c", "precious\n")]);
    let (go_on, may_go_on) = std::sync::mpsc::channel();
    let later = Reply::text("<delete_file><path>c</path></delete_file>").on_request(move || may_go_on.recv().unwrap());
    let model = ScriptedModel::start([edit_call("a", "old", "new").into(), later, "Done.".into()]);
    let agent = spawn(&mut project.agent(&model, WRITES));
    assert!(eventually(|| project.read("a") == "new\n"));
    project.write("a", "mine\n");
    let mut undo = Terminal::start(&project, &["undo"]);
    undo.expect("Accept?");
    go_on.send(()).unwrap();
    Finished::of(agent).exits(0);
    undo.press("y\n");
    undo.exits(0);
    project.helve(&["undo"]).exits(0).prints("Restored c");
}

#[test]
fn undo_in_a_chat_asks_before_it_takes_back_anothers_change() {
    let project = Project::new(&[]);
    turn(&project, "Make a.", write_call("a", "x\n"), &[]);
    project.call("write_file", &json!({ "path": "b", "content": "" }), WRITES).exits(0);
    let undo = |flags: &[&str], maker, choice| {
        let mut terminal = Terminal::start(&project, &[&["run", "/undo"], flags].concat());
        terminal.expect(maker);
        terminal.expect("Answer:");
        terminal.press(choice);
        terminal.exits(0);
        (project.has("a"), project.has("b"))
    };
    assert_eq!(undo(&["-c"], "an MCP client", "3\n"), (true, true));
    assert_eq!(undo(&["-c"], "an MCP client", "1\n"), (true, false));
    assert_eq!(undo(&[], "another chat, \"Make a.\"", "1\n"), (false, false));
}

#[test]
fn an_undo_that_writes_nothing_leaves_later_turns_their_undo() {
    let project = Project::new(&[]);
    turn(&project, "Make it", write_call("f", "theirs\n"), &[]);
    project.write("f", "mine\n");
    turn(&project, "Delete it", call_of("delete_file", &json!({ "path": "f" })), &["--continue"]);
    project.helve(&["run", "-c", "/undo 1"]).exits(0).prints("already as they were");
    project.helve(&["run", "-c", "/undo 2"]).exits(0).prints("Restored f");
    assert_eq!(project.read("f"), "mine\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_workspace_whose_path_is_not_utf8_is_edited_and_undone() {
    use std::os::unix::ffi::OsStrExt;

    let project = Project::new(&[]);
    let root = project.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&root).unwrap();
    fs::write(root.join("a"), "old\n").unwrap();
    let model =
        ScriptedModel::start([read_call("a"), edit_call("a", "old", "new"), command_call("touch b"), "Done.".into()]);
    finish(project.agent(&model, &["--allow", "writes,commands", "--json"]).current_dir(&root), "").exits(0);
    assert_eq!(fs::read_to_string(root.join("a")).unwrap(), "new\n");
    finish(project.command(&["undo", "--force"]).current_dir(&root), "").exits(0).prints("is not UTF-8");
    assert_eq!(fs::read_to_string(root.join("a")).unwrap(), "old\n");
}

#[test]
fn ctrl_c_ends_the_wait_for_another_helves_lock() {
    let project = Project::new(&[("a", "old\n")]);
    project.call("write_file", &json!({ "path": "z", "content": "" }), WRITES).exits(0);
    let lock = fs::File::open(project.data("undo/lock")).unwrap();
    lock.lock().unwrap();
    let model = ScriptedModel::start([edit_call("a", "old", "new")]);
    let agent = spawn(&mut project.agent(&model, WRITES));
    assert!(eventually(|| !model.requests().is_empty()));
    // So that it is most likely waiting by then. The result must be the same if it is not.
    std::thread::sleep(std::time::Duration::from_millis(300));
    kill_process(Pid::from_child(&agent), Signal::INT).unwrap();
    Finished::of(agent).exits(130);
    assert_eq!(project.read("a"), "old\n");
}
