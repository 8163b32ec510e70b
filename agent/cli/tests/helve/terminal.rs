//! `helve run` and `helve tools call` on a real terminal.

use helve_evals::{Reply, ScriptedModel};

use crate::support::pty::Terminal;
use crate::support::{Project, assert_has, edit_call, write_call};

fn run(project: &Project, model: &ScriptedModel) -> Terminal {
    Terminal::start(project, &["run", "Do it.", "--base-url", &model.base_url(), "--model", "scripted"])
}

#[test]
fn a_coloured_diff_waits_and_a_rejections_reason_reaches_the_model() {
    let project = Project::new(&[("a", "old\n")]);
    let model =
        ScriptedModel::start([edit_call("a", "old", "wrong"), edit_call("a", "old", "new"), "All done.".into()]);
    let mut terminal = run(&project, &model);
    terminal.expect("\x1b[31m-old\x1b[0m\r\n\x1b[32m+wrong");
    terminal.answer("");
    terminal.answer("yes but call it new");
    terminal.expect("+new");
    assert_eq!(project.read("a"), "old\n");
    terminal.answer("y");
    terminal.expect("Changed");
    terminal.exits(0);

    assert_eq!(project.read("a"), "new\n");
    assert_has(model.requests()[1].last_message(), "Their reason: yes but call it new");
    assert_eq!(terminal.output().matches("All done.").count(), 1);
}

#[test]
fn a_diff_that_seems_to_leave_text_out_carries_a_warning() {
    let project = Project::new(&[("a", "old\n")]);
    let model = ScriptedModel::start([edit_call("a", "old", "# rest of the code")]);
    assert_has(&run(&project, &model).expect("Accept?"), "looks like a placeholder");
}

#[test]
fn text_streams_a_spinner_turns_and_ctrl_c_ends_the_stream() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([Reply::text(format!("Working on it.\n{}", write_call("a", "x\n"))).then_stall()]);
    let mut terminal = run(&project, &model);
    terminal.expect("Working on it.");
    terminal.expect("Preparing write_file…");
    terminal.press("\x03");
    terminal.expect("Interrupted.");
    terminal.exits(130);
    assert!(!project.has("a") && !terminal.output().contains("<write_file>"));
}

#[test]
fn ctrl_c_at_a_diff_withdraws_it_and_still_gives_the_account() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([["a", "b", "c"].map(|path| write_call(path, "x\n")).concat()]);
    let mut terminal = run(&project, &model);
    terminal.answer("y");
    terminal.expect("Accept?");
    terminal.press("\x03");
    terminal.expect("Interrupted.");
    terminal.expect("Created\x1b[0m a");
    terminal.exits(130);
    assert!(project.has("a") && !project.has("b") && !project.has("c"));
}

#[test]
fn escape_sequences_from_a_model_stay_text() {
    let project = Project::new(&[]);
    let attack = "\x1b]0;title\x07\x1b[8m\u{9b}2J\u{202e}";
    let model = ScriptedModel::start([
        format!("{attack}\n{}", write_call(attack, &format!("{attack}\rhidden\n"))),
        attack.to_owned(),
    ]);
    let mut terminal = run(&project, &model);
    terminal.answer("y");
    terminal.expect("Created");
    terminal.exits(0);
    for sequence in ["\x1b]", "\x07", "\x1b[8m", "\u{9b}", "\u{202e}", "\rhidden"] {
        assert!(!terminal.output().contains(sequence), "{sequence:?}");
    }
}

#[test]
fn the_model_can_ask_the_user_but_only_when_one_is_there() {
    let project = Project::new(&[]);
    let ask = |choices| format!("<ask_user><question>Which colour?</question><choices>{choices}</choices></ask_user>");
    let model = ScriptedModel::start([ask(r#"["red", "teal"]"#), ask("[]"), "Fine.".into(), "Alone.".into()]);
    let mut terminal = run(&project, &model);
    for (shown, typed) in [("2. teal", "2\n"), ("Which colour?", "no idea\n")] {
        terminal.expect(shown);
        terminal.expect("Answer:");
        terminal.press(typed);
    }
    terminal.exits(0);
    project.run(&model, &[]).exits(0);
    let requests = model.requests();
    assert_has(requests[1].last_message(), "answered: teal");
    assert_has(requests[2].last_message(), "answered: no idea");
    assert!(!requests[3].system_message().contains("ask_user"));
    project.helve(&["tools", "list"]).never_says("ask_user");
}

#[test]
fn tools_call_asks_and_the_end_of_input_is_a_no() {
    let project = Project::new(&[]);
    let arguments = ["tools", "call", "write_file", r#"{"path": "a", "content": "x"}"#];
    for (keys, code) in [("\x04", 1), ("n\n", 1), ("\x03", 130), ("Y\n", 0)] {
        let mut terminal = Terminal::start(&project, &arguments);
        terminal.expect("Accept?");
        terminal.press(keys);
        terminal.exits(code);
        assert_eq!(project.has("a"), code == 0);
    }
}
