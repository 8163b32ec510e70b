//! The terminal UI's approvals by key, its modes, and its commands for the shell, diffs, the editor and the clipboard.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::processes::{LINGER, has_ended};
use crate::support::screen::{DOWN, ESCAPE, Screen};
use crate::support::{ALLOW_ALL, Project, assert_has, call_of, command_call, edit_call, eventually, write_call};

const RIGHT: &str = "\x1b[C";
const SHIFT_TAB: &str = "\x1b[Z";

#[test]
fn a_key_or_the_arrows_decide_and_a_sentence_that_starts_with_one_does_not() {
    let project = Project::new(&[]);
    let calls = ["mkdir -p one", "mkdir -p two", "mkdir -p three", "mkdir -p four", "mkdir -p five", "mkdir -p six"];
    let model = ScriptedModel::start(calls.map(command_call).into_iter().chain(["Done.".into()]));
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("Go").shows("$ mkdir -p one").shows("c, a: mkdir *").press("\r").press("add a test first\r");
    screen.shows("$ mkdir -p two").press("ok\r").shows("$ mkdir -p three").press("y").shows("$ mkdir -p four");
    screen.press(&RIGHT.repeat(4)).press("\r").shows("$ mkdir -p five");
    screen.press("e").shows("Edit the rule").press("\x7f-p *\r").shows("c, a: mkdir -p *").press("a").answers("Done.");
    let made = ["one", "two", "three", "four", "five", "six"].map(|path| project.has(path));
    assert_eq!(made, [false, true, true, false, true, true]);
    assert_has(model.requests()[1].last_message(), "Their reason: add a test first");
    assert_eq!(screen.terminal.output().matches('\x07').count(), 5);

    screen.send("/permissions").shows("Run mkdir -p *  this workspace").press("\r").shows("Revoked");
    screen.send("/permissions").shows("Nothing is approved");
}

#[test]
fn the_mode_is_shown_and_a_switch_counts_within_the_turn() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([write_call("a", "1\n"), write_call("b", "2\n"), "Done.".into()]);
    let mut screen = Screen::open(&project, &model, &[]);
    screen.shows("Ask first").send("Go").shows("Create a").press(SHIFT_TAB).shows("Accept edits").press("y");
    screen.answers("Created b").press(SHIFT_TAB).shows("Run in sandbox").send("/approvals").shows("Enter pick");
    screen.press(DOWN).press("\r").shows("⇧⇥ Ask first");
}

#[test]
fn the_users_own_command_needs_no_model_and_joins_the_chat() {
    let project = Project::new(&[("a", "tide\n")]);
    let model = ScriptedModel::start(["Seen."]);
    let mut screen = Screen::open(&project, &model, &[]);
    screen.send("!tr a-z A-Z < a | tee b").shows("│ TIDE").answers("Created b");
    assert!(model.requests().is_empty());
    screen.press("\x04").exits_restored(0);

    let mut screen = Screen::open(&project, &model, &["--continue"]);
    screen.shows("› !tr").send("What was that?").answers("Seen.").send("/undo").answers("Removed b");
    let sent = model.requests()[0].last_message().to_owned();
    assert!(
        sent.starts_with("I ran this command myself:\ntr") && sent.contains("TIDE") && sent.ends_with("What was that?")
    );
}

#[test]
fn the_diff_of_the_turn_and_of_the_chat_is_highlighted() {
    let project = Project::new(&[("a.py", "x = 1\n")]);
    let replies =
        [edit_call("a.py", "x = 1", "x = 2"), "One.".into(), command_call("echo 'import os' > b.py"), "Two.".into()];
    let model = ScriptedModel::start(replies);
    let mut screen = Screen::open(&project, &model, ALLOW_ALL);
    screen.send("/diff").shows("No file differs").send("Go").answers("One.").send("Go on").answers("Two.");
    screen.send("/diff").shows("+import os").hides("+x = 2").send("/diff chat").shows("-x = 1").shows("+x = 2");
    let text = screen.text();
    let (row, line) = text.lines().enumerate().filter(|(_, line)| line.contains("+import os")).last().unwrap();
    let column = u16::try_from(line.find('+').unwrap()).unwrap();
    let colours =
        [0, 1, 8].map(|offset| screen.now().cell(row.try_into().unwrap(), column + offset).unwrap().fgcolor());
    assert_eq!(colours, [2, 5, 2].map(vt100::Color::Idx));
}

#[test]
fn a_message_comes_from_the_editor_or_a_loose_mention_and_the_answer_is_copied() {
    let project = Project::new(&[("src/shopping/cart_total.py", "4711\n"), ("src/other.py", "")]);
    let model = ScriptedModel::start(["Tide", "Ebb"]);
    let mut screen = Screen::open_with(&project, &model, &[], &[("EDITOR", "sed -i s/draft/letter/")]);
    screen.press("A draft\x07").shows("› A letter").press("\r").answers("Tide").send("/copy").shows("clipboard");
    assert!(screen.terminal.output().contains("\x1b]52;c;VGlkZQ=="));
    screen.press("@shcatot").shows("src/shopping/cart_total.py").press("\t\r").answers("Ebb");
    assert_has(model.requests()[1].last_message(), "4711");
}

#[test]
fn a_background_command_is_shown_and_stopped_and_stop_ends_an_approved_commands_whole_tree() {
    let lingering = format!("{LINGER}; echo up; sleep 600");
    let background = call_of("run_command", &json!({ "command": lingering, "background": true }));
    let model = ScriptedModel::start([background, "It runs.".into(), command_call(&lingering)]);
    let project = Project::new(&[]);
    let mut screen = Screen::open(&project, &model, &[]);
    screen
        .send("Go")
        .shows("in the background")
        .shows("y Yes")
        .press("y")
        .answers("It runs.")
        .shows("/background stops it");
    screen.send("/background").shows("Pick one to stop").press("\r").hides("/background stops it");
    assert!(has_ended(&project));

    std::fs::remove_file(project.path("started")).unwrap();
    screen.send("Again").shows("y Yes").press("y");
    assert!(eventually(|| project.has("started")));
    screen.press(ESCAPE).shows("Stopped.").send("/new").hides("Stopped.");
    assert!(has_ended(&project));
}

#[test]
fn ctrl_c_in_the_editor_keeps_helve_and_the_draft() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Tide"]));
    let editor = r#"perl -le 'print "Waiting for"; sleep 600'"#;
    let mut screen = Screen::open_with(&project, &model, &[], &[("EDITOR", editor)]);
    screen.press("A draft\x07").shows("Waiting for").press("\x03").shows("failed").press("\r").answers("Tide");
    assert_eq!(model.requests()[0].last_message(), "A draft");
}
