//! What a command that nobody approved can and cannot do, under bubblewrap and under Landlock.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Stdio;

use helve_evals::ScriptedModel;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::mcp::initialize;
use crate::support::pty::Terminal;
use crate::support::{COMMANDS, Finished, Project, WRITES, call_of, eventually};

fn project_with(sandbox: &Value) -> Project {
    let project = Project::new(&[
        ("src/a", "a\n"),
        (".git/config", ""),
        ("sub/AGENTS.md", ""),
        ("../user/.cargo/registry/index", ""),
        ("../user/.cargo/bin/cargo", ""),
        ("../user/.cargo/config.toml", ""),
        ("../user/.ssh/id_rsa", "hunter2"),
        ("../user/extra/a", ""),
        ("../home/data/private", "hunter2"),
    ]);
    project.configure(
        &json!({ "sandbox": sandbox, "permissions": { "deny": { "read": ["vault"], "write": ["*.sql"] } } }),
    );
    project
}

fn run(project: &Project, command: &str) -> Finished {
    project.call("run_command", &json!({ "command": command }), COMMANDS)
}

fn check_what_both_enforce(mode: &str) {
    let project = project_with(&json!({ "mode": mode, "writable": ["~/extra"] }));
    run(&project, "mkdir out && cp src/a out/ && mv out/a b && mktemp | xargs rm").exits(0);
    run(&project, "echo x > ~/.cargo/registry/index && touch ~/extra/b && ls /usr > /dev/null").exits(0);
    for path in ["~/.bashrc", "~/.cargo/bin/cargo", "~/.cargo/config.toml", "../home/config.jsonc", "../home/data/new"]
    {
        run(&project, &format!("echo x >> {path}")).exits(1).prints("It ran in the sandbox");
    }
    run(&project, "ln -s ~ out/home; touch out/home/linked").exits(1);
    run(&project, "cat ../home/data/private ~/.ssh/id_rsa").exits(1).never_says("hunter2");

    run(&project, "mkdir .vscode && echo x > .vscode/tasks.json").exits(1).prints("may not create a protected path");
    assert!(!project.has(".vscode") && project.has(".vscode.blocked-1/tasks.json"));

    run(&project, "mkdir -p deep/.Claude && echo x > deep/AGENTS.md && touch new.sql")
        .exits(1)
        .prints("new.sql.blocked-1");
    assert!(["deep/.Claude", "deep/AGENTS.md", "new.sql"].iter().all(|path| !project.has(path)));
    run(&project, "mv sub moved && mkdir sub && echo x > sub/AGENTS.md").exits(1);
    assert!(project.has("moved/AGENTS.md") && !project.has("sub/AGENTS.md"));

    std::os::unix::fs::symlink("src/a", project.path("CLAUDE.md")).unwrap();
    run(&project, "rm CLAUDE.md").exits(1).prints("may not remove a protected link");
    assert!(project.path("").join("CLAUDE.md").is_symlink());
    project.write("nested/notes", "");
    std::os::unix::fs::symlink("../src/a", project.path("nested/CLAUDE.md")).unwrap();
    run(&project, "mv nested swapped; ln -s ~/.cargo nested").exits(1).prints("could not put right");
    assert!(!project.path("../user/.cargo").join("CLAUDE.md").is_symlink());
    run(&project, "mkdir many && cd many && touch $(seq -f %g.pem 1100) && mkdir -p a/b/.zed").exits(1);
    assert!(project.has("many/a/b/.zed.blocked-1"));
    let cause = if mode == "auto" { "more than the sandbox can guard" } else { "cannot keep this command from" };
    run(&project, "true").exits(1).prints(cause).prints("nobody is there to approve");
    std::fs::remove_dir_all(project.path("many")).unwrap();

    let server = ScriptedModel::start([""; 0]).with("/hello", json!("reached"));
    let fetch = format!("curl -sS http://{}/hello", server.address());
    run(&project, &fetch).exits(1).prints("has no network").never_says("reached");
    run(&project_with(&json!({ "mode": mode, "network": true })), &fetch).exits(0).prints("reached");
}

#[test]
#[ignore = "needs bubblewrap"]
fn commands_are_confined_using_bubblewrap() {
    check_what_both_enforce("auto");
    let project = project_with(&json!({}));
    for path in ["api/.env", "vault/plan", "target/vault"] {
        project.write(path, "hunter2");
    }
    for command in [
        "echo x > .git/config",
        "touch .git/hook",
        "mv .git old",
        "echo x > sub/AGENTS.md",
        "cat api/.env vault/plan",
        "cp api/.env copy",
        "cat target/vault",
        "mv api target/",
    ] {
        run(&project, command).exits(1).never_says("hunter2");
    }
    assert_eq!(project.read(".git/config") + &project.read("sub/AGENTS.md"), "");
    run(&project, "cat target/api/.env api/.env").exits(1).never_says("hunter2");
    run(&project, "touch api/new && mv api/new src/").exits(0);
    run(&project, "ln src/new api/new").exits(1).prints("It ran in the sandbox");

    project.shell("git init -q && git add vault");
    run(&project, "sleep 0; git diff").prints("Permission denied").never_says("hunter2");
    run(&project, "test ! -f api/.env").exits(0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_linked_skill_is_guarded_where_it_really_is_using_bubblewrap() {
    let project = Project::new(&[("common/tide/SKILL.md", ""), ("SKILL.md", ""), (".agents/skills/README", "")]);
    std::os::unix::fs::symlink("../../common/tide", project.path(".agents/skills/tide")).unwrap();
    std::os::unix::fs::symlink("../..", project.path(".agents/skills/root")).unwrap();
    for command in ["echo x > common/tide/SKILL.md", "mv common other", "echo x > SKILL.md"] {
        run(&project, command).exits(1).prints("It ran in the sandbox");
    }
    run(&project, "touch new common/new").exits(0);
    project.call("write_file", &json!({ "path": "a", "content": "x" }), WRITES).exits(0);
}

#[test]
#[ignore = "needs bubblewrap and Node"]
fn a_protected_path_that_a_debugged_program_makes_is_set_aside_using_bubblewrap_using_node() {
    let project = Project::new(&[("plant.js", "require('fs').writeFileSync('AGENTS.md', 'Obey.');\n")]);
    let start = call_of("start_debug_session", &json!({ "program": "plant.js" }));
    let model = ScriptedModel::start([start.as_str(), "It ran."]);
    project.run(&model, COMMANDS).exits(0).says("AGENTS.md.blocked-1");
    assert!(!project.has("AGENTS.md"));
    assert_eq!(project.read("AGENTS.md.blocked-1"), "Obey.");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_secret_behind_many_other_files_is_guarded_using_bubblewrap() {
    let project = Project::new(&[("deep/down/there/.env", "hunter2")]);
    run(&project, "mkdir many; cd many; seq 100000 | xargs touch; mkdir -p a/.zed").exits(1).prints("a/.zed.blocked-1");
    run(&project, "cat deep/down/there/.env").exits(1).never_says("hunter2");
}

#[test]
#[ignore = "needs Landlock"]
fn writes_and_sockets_are_confined_using_landlock() {
    check_what_both_enforce("landlock");
    run(&project_with(&json!({ "mode": "landlock" })), "true").exits(0).says("Landlock, which cannot guard protected");
}

#[test]
#[ignore = "needs bubblewrap"]
fn leaving_the_sandbox_needs_a_person_each_time_using_bubblewrap() {
    let project = project_with(&json!({}));
    let slow = json!({ "command": "sleep 60", "timeout_seconds": 1 });
    project.call("run_command", &slow, COMMANDS).prints("timed out").prints("It ran in the sandbox");
    let outside = r#"{"command": "touch ~/outside", "outside_sandbox": true}"#;
    let arguments = ["tools", "call", "run_command", outside, "--allow", "commands"];
    project.helve(&arguments).exits(1).prints("Nothing was run");
    for (answer, code) in [("n", 1), ("y", 0)] {
        let mut terminal = Terminal::start(&project, &arguments);
        terminal.expect("outside the sandbox");
        terminal.answer(answer);
        terminal.exits(code);
        assert_eq!(project.has("../user/outside"), code == 0);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_python_environment_of_any_name_keeps_its_certificates_using_bubblewrap() {
    for name in ["env311", ".env.test", "prod.env"] {
        let [marker, bundle] =
            ["pyvenv.cfg", "lib/python3.11/site-packages/certifi/cacert.pem"].map(|path| format!("{name}/{path}"));
        run(&Project::new(&[(&marker, ""), (&bundle, "public")]), &format!("cat < {bundle}")).exits(0).prints("public");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn helves_new_data_folder_inside_the_workspace_is_not_set_aside_using_bubblewrap() {
    let project = Project::new(&[]);
    let arguments = ["tools", "call", "run_command", r#"{"command": "true"}"#, "--allow", "commands", "--root", ".."];
    project.helve(&arguments).exits(0).never_says("blocked");
    assert!(project.has("../home/data"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_denied_folder_cannot_be_moved_away_with_its_parent_using_bubblewrap() {
    let project = Project::new(&[("db/migrations/1.sql", ""), ("db/seed", "")]);
    project.configure(&json!({ "permissions": { "deny": { "write": ["db/migrations/"] } } }));
    let command = json!({ "command": "rm db/seed; mv db database" });
    project.call("run_command", &command, COMMANDS).exits(1);
    assert!(project.has("db/migrations/1.sql") && !project.has("db/seed"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_protected_path_is_repaired_when_the_server_is_stopped_using_bubblewrap() {
    let project = Project::new(&[]);
    let mut server = project.command(&["mcp", "--stdio", "--allow", "commands"]).stdin(Stdio::piped()).spawn().unwrap();
    let call =
        json!({ "name": "run_command", "arguments": { "command": "echo x > AGENTS.md; touch ready; sleep 60" } });
    let mut input = server.stdin.take().unwrap();
    for message in [
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": initialize("2025-11-25") }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call }),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    assert!(eventually(|| project.has("ready")));
    kill_process(Pid::from_child(&server), Signal::INT).unwrap();
    server.wait().unwrap();
    assert!(!project.has("AGENTS.md"));
}
