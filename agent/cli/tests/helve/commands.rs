//! `run_command`: its output, its limits, and the end of all that it started.

use std::process::Command;

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::mcp::{Client, serve};
use crate::support::processes::{LINGER, has_ended, with_and_without_sandbox};
use crate::support::pty::Terminal;
use crate::support::{COMMANDS, Project, Running, WRITES, assert_has, call_of, command_call, eventually, spawn};

#[test]
fn the_status_and_both_streams_are_reported_and_stdin_is_empty() {
    let project = Project::new(&[("here", "")]);
    let run = |command| project.call("run_command", &json!({ "command": command }), COMMANDS);
    run("ls; echo two >&2; cat; printf '\\377'; exit 3")
        .exits(1)
        .prints("[Command: exit status 3.]\nhere\ntwo\n\u{fffd}\n");
    run("[[ a = a ]] && source here; trap 'kill 0' EXIT").prints("[Command: ended by signal 15. No output.]");
    assert_eq!(run("true").exits(0).stdout, "[Command: exit status 0. No output.]\n");
    project.call("run_command", &json!({ "command": "touch a" }), WRITES).exits(1).prints("--allow commands");
    assert!(!project.has("a"));
}

#[test]
fn a_time_out_or_an_exit_ends_the_whole_tree() {
    for (rest, seconds, said) in [
        ("echo begun; timeout 600 sleep 600", 3, "timed out after 3 s"),
        ("echo begun", 60, "left 3 processes running (flock, sh, sleep)"),
    ] {
        for project in with_and_without_sandbox() {
            let arguments = json!({ "command": format!("{LINGER}; {rest}"), "timeout_seconds": seconds });
            project.call("run_command", &arguments, COMMANDS).prints(said).prints("begun");
            assert!(has_ended(&project));
        }
    }
}

#[test]
fn a_command_is_shown_whole_streams_its_output_and_is_ended_by_ctrl_c() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([command_call(&format!("{LINGER}\necho li''ve; sleep 600"))]);
    let mut terminal =
        Terminal::start(&project, &["run", "Go", "--base-url", &model.base_url(), "--model", "m", "--allow", "writes"]);
    terminal.expect(LINGER);
    terminal.answer("y");
    terminal.expect("│ live");
    terminal.press("\x03");
    terminal.expect("Created");
    terminal.exits(130);
    assert!(has_ended(&project));
}

#[test]
#[cfg(target_os = "linux")]
fn a_gibibyte_of_output_keeps_its_ends_and_does_not_grow_memory() {
    let project = &with_and_without_sandbox()[1];
    let flood = "echo first; yes | head -c 1073741824; grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status";
    let model = ScriptedModel::start([command_call(flood), "Done.".into()]);
    project.run(&model, COMMANDS).exits(0).says("There is no sandbox");
    let requests = model.requests();
    let result = requests[1].last_message();
    assert!(result.len() < 31_000 && result.contains("first\ny\n") && result.contains("bytes left out"));
    let peak_kib: u64 = result.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak_kib < 100_000, "{peak_kib}");
}

#[test]
fn the_model_gets_what_a_terminal_would_show_and_can_read_what_was_left_out() {
    let project = Project::new(&[]);
    let run = |command| project.call("run_command", &json!({ "command": command }), COMMANDS).exits(0).stdout;
    let bar = r"for n in $(seq 5000); do printf '\033[2K\r\033[32m%s/5000\033[0m' $n; done; echo; echo é";
    assert_eq!(run(bar), "[Command: exit status 0.]\n5000/5000\né\n");

    let cut = run("seq 100000");
    let (start, rest) = cut.split_once("\n[").unwrap();
    let file = rest.split([' ', ':']).find(|word| word.starts_with('/')).unwrap();
    let next: usize = start.lines().last().unwrap().parse::<usize>().unwrap() + 1;
    assert!(cut.ends_with("\n100000\n") && rest.contains(&format!("from line {next}.")));
    let line = project.call("read_file", &json!({ "path": file, "start_line": next, "end_line": next }), &[]);
    assert!(line.exits(0).stdout.starts_with(&format!("{next}\n")));
    project.call("search", &json!({ "path": file, "pattern": "^54321$" }), &[]).exits(0).prints("54321");
    project.call("list_files", &json!({ "path": project.data("output") }), &[]).exits(1);
}

#[test]
fn a_time_limit_holds_while_nobody_reads_the_output() {
    let [_, project] = with_and_without_sandbox();
    let flood = json!({ "command": format!("{LINGER}; yes"), "timeout_seconds": 2 });
    let model = ScriptedModel::start([call_of("run_command", &flood)]);
    let _unread = Running(spawn(&mut project.agent(&model, COMMANDS)));
    assert!(eventually(|| project.has("started")) && has_ended(&project));
}

#[test]
fn over_mcp_a_long_command_gives_a_handle_and_ends_with_the_server() {
    let project = Project::new(&[]);
    let (mut server, url) =
        serve(&mut project.command(&["mcp", "--no-auth", "--allow", "commands", "--pending-after", "0.2"]));
    let client = Client::stateless(&url);
    let slow = json!({ "command": "echo >> runs; until [ -e go ]; do sleep 0.05; done; echo finished" });
    let handle = client.call("run_command", &slow).is("running").handle();
    assert_eq!(client.call("run_command", &slow).handle(), handle);
    project.write("go", "");
    let result = std::iter::repeat_with(|| client.call("wait", &handle))
        .take(100)
        .find(|result| !result.text.contains("pending"));
    assert_has(&result.unwrap().text, "finished");
    assert_eq!(project.read("runs"), "\n");

    client.call("run_command", &json!({ "command": format!("{LINGER}; sleep 600") })).handle();
    assert!(eventually(|| project.has("started")));
    Command::new("kill").arg(server.0.id().to_string()).status().unwrap();
    server.0.wait().unwrap();
    assert!(has_ended(&project));
}
