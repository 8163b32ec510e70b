//! What commands change is in the account, and can be undone.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::processes::with_and_without_sandbox;
use crate::support::pty::Terminal;
use crate::support::{ALLOW_ALL, Finished, HELVE, Project, assert_has, call_of, command_call, eventually, write_call};

/// Every path with its kind, mode and link target, and every file's bytes.
const STATE: &str = "find . -name .git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} \\; | sort";
/// Defines `as_owner`, which holds root to the permission bits like anyone else.
const AS_OWNER: &str =
    "as_owner() { [ $(id -u) != 0 ] || set -- setpriv --bounding-set=-dac_override,-dac_read_search \"$@\"; \"$@\"; }";
const WAIT: &str = "touch ../ready; until [ -e ../go ]; do sleep 0.05; done";

fn run(project: &Project, command: &str) -> Finished {
    project.call("run_command", &json!({ "command": command }), ALLOW_ALL)
}

/// Calls `save` while `command` is at its [`WAIT`].
fn run_while(project: &Project, command: &str, save: impl FnOnce()) -> Finished {
    std::thread::scope(|scope| {
        let running = scope.spawn(|| run(project, command));
        assert!(eventually(|| project.has("../ready")));
        save();
        project.write("../go", "");
        running.join().unwrap()
    })
}

#[test]
fn every_kind_of_change_is_listed_and_taken_back_with_or_without_git() {
    for (project, has_git) in with_and_without_sandbox().into_iter().zip([true, false]) {
        for (path, text) in
            [("a.py", "x=1\r\n"), ("lib/b.py", "b\n"), ("run.sh", "\0\u{1}"), ("gone", "g\n"), ("é f", "")]
        {
            project.write(path, text);
        }
        project.shell("ln -s a.py link && ln -s ../gone lib/link && chmod 640 gone");
        if has_git {
            project.shell("git init -q && git add a.py lib && git commit -qm First && echo >> a.py && git stash -q && git add gone");
        }
        let git = "cksum .git/index; git for-each-ref; git stash list; true";
        let before = [project.shell(STATE), project.shell(git)];
        let command = "sed -i s/=/' = '/ a.py && mv lib src && rm gone link 'é f' && chmod +x run.sh && \
            mkdir -p new/deep && echo n > new/deep/n && ln -s run.sh other && echo real > link";
        let model = ScriptedModel::start([write_call("own", "x\n") + &command_call(command), "Done.".into()]);
        let said = project.run(&model, ALLOW_ALL).exits(0).never_says("cannot be undone");
        said.says("Changed a.py  +1 −1").says("Deleted lib/b.py").says("Created new/deep/n  +1").says("Changed run.sh");
        project.helve(&["undo"]).exits(0);
        assert_eq!([project.shell(STATE), project.shell(git)], before);
        project.helve(&["undo"]).prints("no file changes");
    }
}

#[test]
fn what_git_ignores_is_never_listed_or_removed_and_what_it_tracks_always_is() {
    let project =
        Project::new(&[(".gitignore", "*.log\nbuild/\n"), ("old.log", "mine"), ("build/kept", "1"), ("b.log", "b")]);
    project.shell("git init -q && git add -f build/kept");
    let command = "echo x > new.log; echo 2 | tee build/kept build/out; mkdir -p node_modules/a env; \
        touch node_modules/a/b env/pyvenv.cfg";
    run(&project, command).exits(0);
    assert_eq!(project.helve(&["undo"]).exits(0).stdout, "Restored build/kept\n");

    run(&project, "mv b.log b.txt && rm .gitignore").exits(0);
    project.helve(&["undo"]).exits(1).prints("Restored .gitignore").prints("Left b.txt, which may hold your own work");
    assert!(project.has("old.log") && project.has("b.txt"));
}

#[test]
fn a_file_that_one_command_changes_and_has_git_ignore_comes_back() {
    for project in with_and_without_sandbox() {
        project.shell("git init -q && mkdir out && echo 1 | tee a b same out/c");
        let before = project.shell(STATE);
        run(&project, "echo 2 | tee a out/c; rm b; printf 'a\\nb\\nsame\\nout/\\n' > .gitignore").exits(0);
        project.helve(&["undo"]).exits(0);
        assert_eq!(project.shell(STATE), before);
    }
}

#[test]
fn folders_and_what_a_command_has_locked_come_back_for_a_user_who_is_not_root() {
    for project in with_and_without_sandbox() {
        project.shell(
            "mkdir -p empty private open/in shut; echo 1 | tee a b private/x open/in/x shut/x; chmod 700 private",
        );
        let before = project.shell(STATE);
        let command = "rmdir empty; rm -r private; mkdir -p new/empty; echo 2 | tee new/x open/in/x; chmod 0 a shut; \
            chmod -R a-w new open b";
        run(&project, command).exits(0).never_says("cannot be undone");
        project.shell(&format!("{AS_OWNER}; as_owner '{HELVE}' undo"));
        assert_eq!(project.shell(STATE), before);
    }
}

#[test]
fn a_change_behind_a_folder_that_the_command_then_locks_is_not_lost() {
    let [_, project] = with_and_without_sandbox();
    project.shell("mkdir shut; echo 1 | tee shut/x shut/same");
    let before = project.shell(STATE);
    let call = json!({ "command": "echo 2 > shut/x; chmod 0 shut" });
    project.shell(&format!("{AS_OWNER}; as_owner '{HELVE}' tools call run_command '{call}' --allow commands"));
    assert_has(&project.shell(&format!("{AS_OWNER}; as_owner '{HELVE}' undo --force")), "Restored shut/x");
    assert_eq!(project.shell(STATE), before);
}

#[test]
fn what_a_background_command_changes_is_listed_and_undone_in_order_with_the_agents_writes() {
    for project in with_and_without_sandbox() {
        project.shell("echo 1 | tee a gone");
        let before = project.shell(STATE);
        let command =
            "echo up; until [ -e go ]; do sleep 0.05; done; echo 2 > a; rm gone; echo n > new; echo ok; sleep 99";
        let model = ScriptedModel::start([
            call_of("run_command", &json!({ "command": command, "background": true })),
            write_call("go", "x\n") + &call_of("command_output", &json!({ "id": 1, "wait_for": "ok" })),
            crate::support::edit_call("a", "2", "3"),
            "Done.".into(),
        ]);
        project
            .run(&model, ALLOW_ALL)
            .exits(0)
            .says("✓ command_output")
            .says("Deleted gone")
            .says("Created new  +1")
            .says("Created go  +1 −0");
        project.helve(&["undo", "--force"]).exits(0);
        assert_eq!(project.shell(STATE), before);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn between_calls_a_background_commands_changes_are_recorded_and_the_users_are_not_using_bubblewrap() {
    let project = Project::new(&[("own", "1\n"), ("theirs", "1\n")]);
    let (_server, client) = crate::background::connect(&project);
    let command = format!("echo up; {WAIT}; echo 2 > own; sleep 99");
    client.call("run_command", &json!({ "command": command, "background": true })).is("running");
    project.write("theirs", "mine\n");
    project.write("../go", "");
    assert!(eventually(|| project.read("own") == "2\n"));
    client.call("stop_command", &json!({ "id": 1 })).is("stopped");
    assert_eq!(project.helve(&["undo"]).exits(0).stdout, "Restored own\n");
    assert_eq!([project.read("own"), project.read("theirs")], ["1\n", "mine\n"]);
}

#[test]
fn a_later_edit_is_not_taken_back_and_a_formatter_that_is_the_check_is() {
    let project = Project::new(&[("a", "a\n"), ("b", "b\n")]);
    project.configure(&json!({ "checkCommand": "sed -i s/$/!/ a b" }));
    project.run(&ScriptedModel::start([write_call("c", "c\n"), "Done.".into()]), ALLOW_ALL).exits(0).says("Changed b");
    project.write("b", "mine\n");
    project.helve(&["undo"]).exits(1).prints("Left b, which has changed since");
    assert_eq!([project.read("a"), project.read("b")], ["a\n", "mine\n"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_the_user_saves_during_a_command_is_never_moved_or_undone_using_bubblewrap() {
    let project = Project::new(&[("own", "1\n"), ("theirs", "1\n"), ("both", "1\n")]);
    let said = run_while(&project, &format!("echo 2 > own; {WAIT}; echo 2 >> both"), || {
        for path in ["theirs", "both", "AGENTS.md", "notes/new"] {
            project.write(path, "mine\n");
        }
    });
    said.exits(0).says("AGENTS.md appeared while a command ran");
    project.helve(&["undo"]).exits(1).prints("Left both, which may hold your own work").never_says("theirs");
    let texts = ["own", "theirs", "both", "AGENTS.md", "notes/new"].map(|path| project.read(path));
    assert_eq!(texts, ["1\n", "mine\n", "mine\n2\n", "mine\n", "mine\n"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_save_just_after_the_commands_own_write_is_noticed_and_a_slow_write_is_the_commands_using_bubblewrap() {
    let shared = ["after", "between", "open", "replaced"];
    let project = Project::new(&shared.map(|path| (path, "1\n")));
    let command = format!(
        "echo 2 | tee -a after between replaced; exec 3<>open; (sleep 1.2; echo 2) > slow; echo 2 > a; mv a b; \
         exec 4>c; mv c d; {WAIT}; echo 3 >> between"
    );
    run_while(&project, &command, || {
        project.shell(
            "for file in after between open; do echo mine >> $file; done; echo mine > ../new; mv ../new replaced",
        );
    });
    let said = project.helve(&["undo"]).exits(1).prints("Removed slow").prints("Removed b\n").prints("Removed d");
    for path in shared {
        assert!(said.stdout.contains(&format!("Left {path},")) && project.read(path).contains("mine"), "{path}");
    }
}

#[test]
fn a_change_deep_below_untouched_folders_is_found() {
    for project in with_and_without_sandbox() {
        project.shell("mkdir -p a/b/c d/e/f g/h && touch a/b/c/x d/e/f/x g/h/x");
        let before = project.shell(STATE);
        run(&project, "echo 1 > a/b/c/x; mv d/e d/moved; mkdir -p g/h/i/j; touch g/h/i/j/x").exits(0);
        project.helve(&["undo"]).exits(0);
        assert_eq!(project.shell(STATE), before);
    }
}

#[test]
fn a_path_that_changed_its_kind_and_files_in_unusual_places_come_back() {
    let files = ["a", "d/x", "e/x", "fixture/pyvenv.cfg", "fixture/x", "src/x", "sub/t.log"].map(|path| (path, "1\n"));
    let project = Project::new(&files);
    project.shell("echo '*.log' > .gitignore; git init -q && git add . && git commit -qm First && git init -q sub");
    let before = project.shell(STATE);
    let command = "rm -r a d e; mkdir a; echo 2 | tee a/y d fixture/x src/x src/CACHEDIR.TAG sub/t.log; ln -s src e";
    run(&project, command).exits(0);
    project.helve(&["undo"]).exits(0);
    assert_eq!(project.shell(STATE), before);

    if cfg!(target_os = "linux") {
        project.shell("touch \"$(printf 'caf\\351')\"");
        run(&project, "rm caf*").says("cannot be undone: caf");
    }
}

#[test]
fn without_a_sandbox_the_user_is_asked_once_about_what_may_be_theirs() {
    let [_, project] = with_and_without_sandbox();
    run_while(&project, &format!("{WAIT}; sleep 1"), || {
        project.write("a", "mine\n");
        project.write("b", "mine\n");
    });
    project.helve(&["undo"]).exits(1).prints("may hold your own work");
    let mut terminal = Terminal::start(&project, &["undo"]);
    terminal.expect("2 files changed while a command ran");
    terminal.expect("Answer:");
    terminal.press("1\n");
    terminal.exits(0);
    assert!(!project.has("a") && !project.has("b"));
}

#[test]
#[ignore = "needs bubblewrap and Node"]
fn the_user_is_asked_about_a_protected_file_that_an_untraced_program_may_have_made_using_bubblewrap_using_node() {
    let program = "const fs = require('fs'); fs.writeFileSync('ready', ''); \
        setInterval(() => fs.existsSync('AGENTS.md') && setTimeout(process.exit, 1100), 20);";
    let project = Project::new(&[("wait.js", program)]);
    let start = call_of("start_debug_session", &json!({ "program": "wait.js" }));
    let model = ScriptedModel::start([start.into(), helve_evals::Reply::text("Hm").then_stall()]);
    let mut screen = crate::support::screen::Screen::open(&project, &model, ALLOW_ALL);
    screen.send("Go");
    assert!(eventually(|| project.has("ready")));
    project.write("AGENTS.md", "Mine.\n");
    screen.shows("Keep it: I made it").press("1\r").hides("Keep it: I made it").terminate().exits_restored(130);
    assert_eq!(project.read("AGENTS.md"), "Mine.\n");
}

#[test]
fn what_cannot_be_undone_is_said_then_and_at_the_undo() {
    let project = Project::new(&[("small", "1")]);
    std::fs::File::create(project.path("large")).unwrap().set_len(17 << 20).unwrap();
    let model = ScriptedModel::start([command_call("rm large small"), "Done.".into()]);
    project.run(&model, ALLOW_ALL).says("cannot be undone: large").says("Deleted large").says("not listed or undone");
    project.helve(&["undo"]).exits(0).prints("cannot be undone: large").prints("Restored small");

    project.shell("mkdir many && cd many && seq 50000 | xargs touch");
    run(&project, "rm small").exits(0).says("over 50000 files");
    project.helve(&["undo"]).prints("cannot be undone");
}

#[test]
fn in_a_large_repository_gits_own_copies_are_used_where_they_are_exact() {
    let project = Project::new(&[(".gitattributes", "*.txt text\n"), ("a.txt", "crlf\r\n")]);
    project.shell(
        "for n in 1 2 3; do yes $n | head -c 12000000 > big$n; done; git init -q && git add . && git commit -qm First",
    );
    let before = project.shell(STATE);
    run(&project, "rm big2 a.txt; for n in $(seq 150); do touch new$n; done").exits(0);
    let copied: u64 =
        std::fs::read_dir(project.data("snapshot")).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!(copied < 100_000, "{copied}");
    project.helve(&["undo"]).exits(0);
    assert_eq!(project.shell(STATE), before);
}
