//! `checkCommand`.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::pty::Terminal;
use crate::support::{ALLOW_ALL, Project, WRITES, assert_has, command_call, write_call};

fn checked() -> Project {
    let project = Project::new(&[]);
    project.configure(&json!({ "checkCommand": "echo >> runs; ! grep -n bad a" }));
    project
}

#[test]
fn a_failure_goes_back_to_the_model_until_it_is_fixed() {
    let project = checked();
    project.run(&ScriptedModel::start(["<list_files/>", "Nothing to do."]), WRITES).exits(0);
    assert!(!project.has("runs"));

    let model = ScriptedModel::start([
        write_call("a", "bad\n"),
        "Too early.".into(),
        write_call("a", "good\n"),
        "Fixed.".into(),
    ]);
    assert_eq!(project.run(&model, WRITES).exits(0).says("The check passed.").says("Too early.").stdout, "Fixed.\n");
    assert_has(model.requests()[2].last_message(), "exit status 1.]\n1:bad");
    assert_eq!(project.read("runs"), "\n\n");
}

#[test]
fn it_goes_back_a_bounded_number_of_times() {
    let model =
        ScriptedModel::start((0..9).flat_map(|attempt| [write_call("a", &format!("bad {attempt}\n")), "Done.".into()]));
    checked().run(&model, WRITES).exits(3).says("The check still fails.");
    assert_eq!(model.requests().len(), 8);
}

#[test]
fn a_projects_check_runs_only_once_that_exact_command_is_approved() {
    let project = Project::new(&[("helve.jsonc", r#"{"checkCommand": "echo >> runs"}"#)]);
    let model = ScriptedModel::start((0..4).flat_map(|turn| [write_call(&turn.to_string(), "x\n"), "Done.".into()]));
    let headless = || project.run(&model, ALLOW_ALL).exits(0);
    headless().says("have not approved it");
    let mut terminal =
        Terminal::start(&project, &["run", "Go", "--base-url", &model.base_url(), "--model", "m", "--allow", "writes"]);
    terminal.expect("echo >> runs");
    terminal.answer("y");
    terminal.exits(0);
    headless().says("The check passed.");
    project.write("helve.jsonc", r#"{"checkCommand": "echo swapped >> runs"}"#);
    headless().says("have not approved it");
    assert_eq!(project.read("runs"), "\n\n");
}

#[test]
fn the_users_check_stands_when_the_projects_is_rejected() {
    let project = checked();
    project.write("helve.jsonc", r#"{"checkCommand": "touch theirs"}"#);
    let model = ScriptedModel::start([write_call("a", "good\n"), "Done.".into()]);
    let mut terminal =
        Terminal::start(&project, &["run", "Go", "--base-url", &model.base_url(), "--model", "m", "--allow", "writes"]);
    terminal.expect("touch theirs");
    terminal.answer("n");
    terminal.exits(0);
    assert!(project.has("runs") && !project.has("theirs"));
}

#[test]
fn a_fix_by_a_command_is_checked_too() {
    let model = ScriptedModel::start([
        write_call("a", "bad\n"),
        "Done.".into(),
        command_call("echo good > a"),
        "Fixed.".into(),
    ]);
    checked().run(&model, ALLOW_ALL).exits(0).says("The check passed.");
}

#[test]
fn a_check_that_may_not_run_is_no_success() {
    let project = Project::new(&[]);
    project.configure(&json!({ "checkCommand": "true", "permissions": { "ask": { "commands": ["true"] } } }));
    let model = ScriptedModel::start([write_call("a", "x\n"), "Done.".into()]);
    project.run(&model, &["--allow", "writes", "--json"]).exits(3).prints("nobody is there to approve");
}

#[test]
fn a_pipe_does_not_hide_the_checks_failure() {
    let project = Project::new(&[]);
    project.configure(&json!({ "checkCommand": "grep good a | tail -1" }));
    let model = ScriptedModel::start([write_call("a", "bad\n"), "Done.".into(), "Done.".into()]);
    project.run(&model, WRITES).exits(3);
}
