//! What comes with the binary: completions and the log.

use std::process::Command;

use helve_evals::{Reply, ScriptedModel};

use crate::support::{Project, assert_has, command_call, finish, read_call};

#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new(&[]);
    project.write("completions", project.helve(&["completions", "bash"]).exits(0).stdout);
    let script =
        "source completions; COMP_WORDS=(helve run --eff); COMP_CWORD=2; _helve helve --eff run; echo $COMPREPLY";
    let output = Command::new("bash").args(["-c", script]).current_dir(project.path("")).output().unwrap();
    assert_eq!(output.stdout, b"--effort\n");
}

#[test]
fn the_log_says_what_happened_and_holds_nobodys_text() {
    let project = Project::new(&[("hush.txt", "hush")]);
    project.write("../home/data/helve.log", "x".repeat(1 << 20));
    let model = ScriptedModel::start([
        Reply::text(read_call("hush.txt") + &command_call("echo hush")),
        Reply::raw(400, "bad key sk-hush"),
    ]);
    let mut command =
        project.command(&["run", "hush", "--base-url", &format!("{}?key=hush", model.base_url()), "--model", "m"]);
    finish(command.env("HELVE_API_KEY", "sk-hush"), "").exits(1);
    let log = project.read("../home/data/helve.log");
    for part in ["call read_file: Done", "call run_command: Refused", "model service: 400 Bad Request", "turn: Failed"]
    {
        assert_has(&log, part);
    }
    assert!(!log.contains("hush") && log.len() < 2000 && project.has("../home/data/helve.old.log"), "{log}");
}
