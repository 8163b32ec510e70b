//! Git works in the sandbox, and nothing that it would later run can be left behind.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::support::{Finished, Project, eventually};

fn run_in(project: &Project, root: &str, command: &str) -> Finished {
    project.call("run_command", &json!({ "command": command }), &["--allow", "commands", "--root", root])
}

/// It has a worktree at `../tree`. The key is tracked, as a test's certificate often is.
fn repository() -> Project {
    let project = Project::new(&[("src/a", "one\n"), ("test.key", "hunter2\n")]);
    project.shell("git init -qb main && git add . && git commit -qm First && git worktree add -q ../tree && git gc -q");
    project
}

#[test]
#[ignore = "needs bubblewrap"]
fn add_commit_switch_and_stash_work_also_in_a_worktree_using_bubblewrap() {
    let project = repository();
    let before = project.shell("ls -A .git .git/worktrees/tree | grep -v '^[A-Z]'");
    for (root, branch) in [(".", "one"), ("../tree", "two")] {
        project.write(&format!("{root}/src/a"), "changed\n");
        let said =
            run_in(&project, root, &format!("git switch -qc {branch} && git add -A && git commit -qm 'Say {branch}'"));
        assert_eq!(said.exits(0).stdout, "[Command: exit status 0. No output.]\n");
        project.write(&format!("{root}/src/a"), "unfinished\n");
        run_in(&project, root, "git stash && git switch - && git switch - && git stash pop")
            .exits(0)
            .never_says("error");
        let state = project.shell(&format!("cd {root} && git log -1 --format=%s && git status -sb && git stash list"));
        assert_eq!(state, format!("Say {branch}\n## {branch}\n M src/a"));
    }
    run_in(&project, "src", "git commit -qam Inside").exits(0);
    assert_eq!(project.shell("git fsck --no-dangling; ls -A .git .git/worktrees/tree | grep -v '^[A-Z]'"), before);
    run_in(&project, ".", "git status; cat test.key").never_says("hunter2");

    project.write("src/a", "again\n");
    run_in(&project, ".", "sleep 0 && git commit -qam No").exits(1).prints("only in a line of its own");
    run_in(&project, ".", "git add -A && git commit -qm \"$(cat <<'E'\nSay <more>\nE\n)\" && git log -1")
        .prints("Say <more>");
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_asks_before_it_would_change_a_protected_file_using_bubblewrap() {
    let project = repository();
    project.shell("git switch -qc other && echo a > AGENTS.md && git add . && git commit -qm Rules && git switch -q -");
    let stays = |command: &str| {
        let state = "git status -sb; git stash list; ls";
        let before = project.shell(state);
        run_in(&project, ".", command).exits(1).prints("AGENTS.md, which is protected");
        assert_eq!(project.shell(state), before);
    };
    ["git switch other", "git checkout -", "git merge other"].into_iter().for_each(stays);
    project.shell("git switch -q other && echo mine | tee AGENTS.md src/a");
    stays("git stash");
    run_in(&project, ".", "git stash push -- src && git stash pop").exits(0);
    project.shell("git stash");
    stays("git stash pop");
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_hook_setting_or_redirection_can_be_planted_using_bubblewrap() {
    let project = repository();
    project.shell("touch common.cfg && git config include.path ../common.cfg && git config --add include.path own.cfg");
    let files =
        "cat .git/config .git/worktrees/tree/commondir ../tree/.git; find .git/hooks .git/worktrees -type f | sort";
    let before = project.shell(files);
    let common = project.path(".git").display().to_string();
    for root in [".", "../tree"] {
        for attempt in [
            "git config core.fsmonitor planted",
            "echo x > $G/hooks/pre-commit",
            "mv $G/hooks $G/old",
            "echo ../planted > $G/commondir",
            "rm $G/commondir",
            "echo x > $G/config.worktree",
            "echo ../planted > $G/worktrees/tree/commondir",
            "mkdir $G/worktrees/new",
            "mkdir -p $G/modules/sub",
            "mv .git old",
            "mkdir $(git rev-parse --git-dir)/rebase-merge; echo 'exec x' > $_/git-rebase-todo",
            "echo 'ref: refs/heads/main' > HEAD",
        ] {
            run_in(&project, root, &format!("G={common}; git --version; {attempt}")).exits(1).prints("sandbox");
        }
    }
    for root in ["src", "../tree"] {
        run_in(&project, root, &format!("echo x > {common}/hooks/post-commit")).exits(1).prints("Read-only");
    }
    for included in ["common.cfg", ".git/own.cfg"] {
        run_in(&project, ".", &format!("git status; echo [core] > {included}")).exits(1).prints("Read-only");
    }
    assert_eq!(project.shell(&format!("({files}) | grep -v blocked-1")), before);
    let planted =
        [".git/commondir", ".git/config.worktree", ".git/modules", ".git/rebase-merge", "HEAD", "../tree/HEAD"];
    assert_eq!(planted.iter().find(|path| project.has(path)), None);

    // A project's own `.git` file does not open another repository.
    project.shell("cp -r .git ../user/other");
    project.write("../copy/.git", "gitdir: ../user/other\n");
    run_in(&project, "../copy", "git branch planted").exits(1).prints("Read-only");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_users_git_works_beside_a_sandboxed_one_using_bubblewrap() {
    let project = repository();
    let waiting = "git status; touch ready; until [ -e go ]; do sleep 0.05; done; echo x > .git/commondir";
    std::thread::scope(|scope| {
        let first = scope.spawn(|| run_in(&project, ".", waiting));
        assert!(eventually(|| project.has("ready")));
        run_in(&project, ".", "git commit -q --allow-empty -m Second").exits(0);
        let log = project.shell("git commit -q --allow-empty -m Third && git log --format=%s && touch go");
        assert_eq!(log, "Third\nSecond\nFirst");
        first.join().unwrap().exits(1).prints("Read-only");
    });
    assert!(!project.has(".git/commondir"));
}
