//! What a script that runs Helve relies on: pipes and signals.

use std::io::{BufRead, BufReader, Write};
use std::process::Command;

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::{COMMANDS, Finished, HELVE, Project, Running, assert_has, command_call, eventually, finish};

/// The tests themselves may be running under `nohup`.
const HEEDING_HANGUP: [&str; 3] = ["perl", "-e", "$SIG{HUP} = 'DEFAULT'; exec @ARGV"];

#[test]
fn piped_text_goes_with_the_prompt_as_it_is() {
    let (project, model) = (Project::new(&[("a.py", "kiwi\n")]), ScriptedModel::start(["Fine."]));
    let diff = "@@ -1 +1 @@\n+ @a.py\n";
    finish(&mut project.asking("Review this", &model, &[]), diff).exits(0).says("stdin").says("2 lines");
    assert_eq!(
        model.requests()[0].last_message(),
        format!("Review this\n\n<attached from=\"stdin\">\n{diff}</attached>")
    );
    finish(&mut project.asking("Review this", &model, &["--context-size", "2000"]), "word ".repeat(9000)).exits(3);
    finish(&mut project.asking("Review this", &model, &[]), "\0").exits(1).says("binary data in stdin");
}

#[test]
fn a_silent_pipe_is_given_up_and_one_that_has_begun_is_read_to_its_end() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Fine."; 2]));
    let (mut slow, mut silent) =
        (project.agent(&model, &[]).spawn().unwrap(), project.agent(&model, &[]).spawn().unwrap());
    let (mut pipe, _held_open) = (slow.stdin.take().unwrap(), silent.stdin.take());
    pipe.write_all(b"early ").unwrap();
    Finished::of(silent).exits(0).says("Nothing came on stdin");
    pipe.write_all(b"late").unwrap();
    drop(pipe);
    Finished::of(slow).exits(0);
    assert_has(model.requests()[1].last_message(), "early late");
}

fn is_alive(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
    !state.is_empty() && !state.starts_with(b"Z")
}

fn send(signal: &str, id: u32) {
    assert!(Command::new("kill").args(["-s", signal, &id.to_string()]).status().unwrap().success());
}

#[test]
fn a_signal_ends_a_wait_for_a_tools_arguments() {
    let project = Project::new(&[]);
    let mut helve = Running(project.command(&["tools", "call", "read_file", "-"]).spawn().unwrap());
    // More than a pipe holds, so Helve is reading by the time that this returns.
    helve.0.stdin.as_mut().unwrap().write_all(&vec![b' '; 1 << 20]).unwrap();
    send("TERM", helve.0.id());
    assert!(eventually(|| helve.0.try_wait().unwrap().is_some()));
}

/// Helve, started behind `wrapper`, once its command waits for the file `go`.
fn start_waiting(project: &Project, model: &ScriptedModel, wrapper: &[&str]) -> std::process::Child {
    project.configure(&json!({ "sandbox": { "mode": "off" } }));
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(HELVE).args(project.agent(model, COMMANDS).get_args());
    command.current_dir(project.path("")).env_clear().envs(project.environment()).stdin(std::process::Stdio::null());
    let child = command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap();
    assert!(eventually(|| project.has("ready")));
    child
}

fn waiting_model() -> ScriptedModel {
    let command = "echo $$ > id; touch ready; for i in $(seq 600); do test -e go && break; sleep 0.1; done";
    ScriptedModel::start([command_call(command), "Done.".into()])
}

#[test]
fn hangup_and_quit_end_a_running_command() {
    for signal in ["HUP", "QUIT"] {
        let (project, model) = (Project::new(&[]), waiting_model());
        let child = start_waiting(&project, &model, &HEEDING_HANGUP);
        send(signal, child.id());
        Finished::of(child).exits(130);
        assert!(eventually(|| !is_alive(project.read("id").trim())));
    }
}

#[test]
fn closing_the_terminal_ends_the_chat_in_order() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Unused."]));
    let (pty, pts) = pty_process::blocking::open().unwrap();
    pty.resize(pty_process::Size::new(24, 100)).unwrap();
    let command = pty_process::blocking::Command::new(HEEDING_HANGUP[0]).args(&HEEDING_HANGUP[1..]);
    let command = command.args([HELVE, "--base-url", &model.base_url(), "--model", "scripted"]);
    let command = command.current_dir(project.path("")).env_clear().envs(project.environment());
    let mut helve = Running(command.spawn(pts).unwrap());
    // The first frame ends with the code that shows or hides the cursor.
    assert!(BufReader::new(pty).split(b'?').any(|part| part.unwrap().starts_with(b"25")));
    assert!(eventually(|| helve.0.try_wait().unwrap().is_some()));
    // It notices either the signal or a failed write first.
    assert!(matches!(helve.0.wait().unwrap().code(), Some(130 | 1)));
}

#[test]
fn nohup_still_works() {
    let (project, model) = (Project::new(&[]), waiting_model());
    let child = start_waiting(&project, &model, &["nohup"]);
    send("HUP", child.id());
    project.write("go", "");
    Finished::of(child).exits(0).prints("Done.");
}
