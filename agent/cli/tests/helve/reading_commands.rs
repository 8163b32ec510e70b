//! Commands that plainly only read need no question, and show nothing that a file tool would not.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::support::{COMMANDS, Finished, Project};

/// The second commit changes a secret and a denied file, and the third only `src/a.py`.
fn repository() -> Project {
    let project = Project::new(&[("src/a.py", "one\n"), (".env", "hunter1\n"), ("vault/plan", "hunter2\n")]);
    project.write("../user/diary", "hunter3\n");
    project.configure(&json!({ "permissions": { "deny": { "read": ["vault/"] } } }));
    project.shell(
        "git init -qb main && git add . && git commit -qm First && echo hunter4 | tee -a .env vault/plan && \
         git commit -qam Second && echo two >> src/a.py && git commit -qam Third && echo three >> src/a.py && \
         ln -s ~/diary link",
    );
    project
}

fn run(project: &Project, command: &str) -> Finished {
    project.call("run_command", &json!({ "command": command }), &[])
}

#[test]
#[ignore = "needs bubblewrap"]
fn plain_reads_run_unasked_using_bubblewrap() {
    let project = repository();
    for (command, shown) in [
        ("git status --short src; git branch", "a.py\n* main"),
        ("git diff", "+three"),
        ("ls && git diff HEAD", "+three"),
        ("cd src && git --no-pager diff HEAD~1 -- a.py | head -n 20", "+two"),
        ("git log --oneline -3 && git log --stat | grep Second", "    Second"),
        ("git show", "+two"),
        ("git show HEAD~1:src/a.py", "\none\n"),
        ("git log -p -- src", "+one"),
        ("ls -la src/*.py && echo --- && cat src/a.py", "---\none"),
    ] {
        run(&project, command).never_says("hunter").exits(0).prints(shown);
    }
    run(&project, "git status --short").exits(0).prints(" M src/a.py\n?? link").never_says(".env");
    run(&project, "ls nothing").exits(1).prints("sandbox");
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_read_shows_a_guarded_file_its_history_or_a_file_outside_using_bubblewrap() {
    let project = repository();
    let blob = project.shell("git rev-parse HEAD:.env");
    let tree = project.shell("git rev-parse HEAD:vault");
    let commands = format!(
        "git show HEAD:.env|git show HEAD~1|git show :vault/plan|git show -s HEAD:./.env|git log -p|git log -U0 --all|\
         git diff HEAD~2|git diff HEAD~2 HEAD --stat -p|cd src && git diff HEAD~2|cd src && git show HEAD:../.env|\
         git show {blob}|git show --stat {blob}|git show {tree}:plan|git diff {tree} 4b825dc642cb6eb9a060e54bf8d69288fbee4904|\
         git show 'HEAD^{{/S:*econd}}'|git cat-file -p HEAD:.env|git grep hunter HEAD|git log -Shunter1|git status -v|git diff /dev/null ../user/diary|\
         git diff --no-index .env src/a.py|git diff --output=out|git branch new|cat .env|cat link|cat ../user/diary|\
         head ~/diary|ls ../user|ls vault|grep -r hunter .|cat *|cd ../user && cat diary|ls > out|./ls|echo alone"
    );
    for command in commands.split('|') {
        let said = run(&project, command).exits(1).never_says("hunter1").never_says("hunter2").never_says("hunter3");
        assert!(!said.stdout.starts_with("[Command"), "{command}");
    }

    // With `--allow commands`, these still show no secret.
    let allowed = |command: &str| project.call("run_command", &json!({ "command": command }), COMMANDS);
    let commands = format!(
        "git log -p|git show HEAD:.env > out; cat out|true && git diff HEAD~2 -M|git -C . show HEAD:vault/plan|\
         cd src; git show HEAD:.env|git grep hunt HEAD|git blame HEAD -- .env|git log -p --since '1 year ago'|\
         git log -p -S hunt|git log -pw|git log -L1,1:.env|git show $(git rev-parse HEAD~1)|git cat-file -p {blob}|\
         sleep 0; git diff HEAD|git commit -aF .env|git add . && cat < .env"
    );
    for command in commands.split('|') {
        allowed(command).exits(1).never_says("hunter");
    }
    let harmless = "git grep -n one src|git blame src/a.py|git log -pw -- src|git log -S one --oneline|cd src; git diff|\
        sleep 0; git diff HEAD -- src|git -C src show";
    for command in harmless.split('|') {
        allowed(command).exits(0).never_says("hunter");
    }
    project.write("vault/new", "hunter5\n");
    run(&project, "git diff HEAD").exits(1).prints("as deleted").never_says("hunter");
    std::fs::remove_file(project.path(".env")).unwrap();
    run(&project, "git diff").prints("may hold secrets").never_says("hunter");
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_asks_where_its_settings_name_a_program_or_nothing_guards_secrets_using_bubblewrap() {
    let project = repository();
    for key in ["core.fsmonitor", "diff.external", "filter.a.clean"] {
        project.shell(&format!("git config {key} 'cat ~/diary >&2'"));
        run(&project, "git diff").prints("Nothing was run");
        project.shell(&format!("git config --unset {key}"));
    }
    for mode in ["off", "landlock"] {
        project.configure(&json!({ "sandbox": { "mode": mode } }));
        run(&project, "ls").prints("Nothing was run");
    }
}
