//! Against real git with a bare remote, and a script that stands for `gh`.

use std::os::unix::fs::PermissionsExt;

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::goals::{PRICE, bug_call, fix_call, good_developer, good_tester, shop};
use crate::support::{ALLOW_ALL, Finished, Project, assert_has, edit_call, eventually, finish, spawn, write_call};

const GH: &str = r#"#!/bin/sh
here=$(dirname "$0")
[ -e "$here/logged-out" ] && { echo "not logged in" >&2; exit 4; }
echo "$@" >>"$here/log"
case $2 in
  list) if [ -e "$here/body" ]; then echo '[{"url": "https://example.test/ours/shop/pull/1"}]'; else echo '[]'; fi ;;
  *) for last; do :; done; cp "$last" "$here/body"; echo https://example.test/ours/shop/pull/1 ;;
esac
"#;

/// The user has an unpushed commit, a staged file, and an edit to the very file that needs the fix.
fn tested_repository() -> Project {
    let project = shop();
    project.write("../bin/gh", GH);
    std::fs::set_permissions(project.path("../bin/gh"), PermissionsExt::from_mode(0o755)).unwrap();
    project.shell("git init -qb main; git add .; git commit -qm start; git init -q --bare ../remote.git");
    project.shell("git remote add origin ../remote.git; git push -qu origin main");
    project.shell("echo a > private; git add private; git commit -qm private; echo b > staged; git add staged");
    project.write("price.sh", format!("{PRICE}# unfinished thought\n"));
    project.configure(&json!({ "goals": { "pullRequest": "always" } }));
    project.ask("/tester prices", &good_tester(), ALLOW_ALL).exits(0);
    project
}

fn develop(project: &Project, prompt: &str, model: &ScriptedModel, flags: &[&str]) -> Finished {
    let path = format!("{}:{}", project.path("../bin").display(), std::env::var("PATH").unwrap());
    finish(project.asking(prompt, model, &[ALLOW_ALL, flags].concat()).env("PATH", path), "").exits(0)
}

fn pushed_branch(project: &Project) -> String {
    project.shell("git -C ../remote.git for-each-ref --format='%(refname:short)' refs/heads/helve").trim().to_owned()
}

#[test]
fn the_draft_holds_only_the_goals_changes_and_is_updated() {
    let project = tested_repository();
    let users_state = "git rev-parse HEAD; git branch; git diff --cached --name-only";
    let before = project.shell(users_state);
    develop(&project, "/developer", &good_developer(), &[])
        .prints("Opened the draft pull request https://example.test/ours/shop/pull/1");
    let branch = pushed_branch(&project);
    let in_remote = |command: &str| project.shell(&format!("git -C ../remote.git {command}"));
    assert_eq!(in_remote(&format!("diff --name-only main {branch}")), "price.sh\ntests/total.sh");
    assert_eq!(in_remote(&format!("show {branch}:price.sh")), PRICE.replace('+', "*").trim_end());
    assert_eq!(in_remote(&format!("log --format=%s {branch}")), "Fix BUG-1: The total adds\nstart");
    assert_has(&project.read("../bin/log"), &format!("pr create --draft --base main --head {branch}"));
    assert_eq!(project.shell(users_state), before);

    let model = ScriptedModel::start([
        write_call("tests/title.sh", "grep -q Tariffs price.sh\n") + &bug_call("Wrong title", "sh tests/title.sh"),
        edit_call("price.sh", "Prices", "Tariffs") + &fix_call("BUG-2"),
        "Done.".to_owned(),
    ]);
    develop(&project, "/developer the title is wrong too", &model, &["--continue"]).prints("Updated the pull request");
    assert_eq!(
        in_remote(&format!("log --format=%s {branch}")),
        "Fix 2 bugs: The total adds; Wrong title\nFix BUG-1: The total adds\nstart"
    );
    assert_has(&project.read("../bin/body"), "BUG-2: Wrong title");
}

#[test]
fn missing_access_is_named_and_can_be_made_up_for() {
    let project = tested_repository();
    let idle = || ScriptedModel::start([""; 0]);
    project.configure(&json!({}));
    develop(&project, "/developer", &good_developer(), &[]).prints("nobody was there to approve the push");
    project.configure(
        &json!({ "goals": { "pullRequest": "always" }, "permissions": { "deny": { "commands": ["git push *"] } } }),
    );
    develop(&project, "/developer", &idle(), &[]).prints("may not be run");
    assert!(!project.has("../bin/log"));

    project.configure(&json!({ "goals": { "pullRequest": "always" } }));
    project.write("../bin/logged-out", "");
    develop(&project, "/developer", &idle(), &[]).prints("`gh` has no access to the repository: not logged in");
    project.shell("rm ../bin/logged-out; mv ../remote.git ../away");
    develop(&project, "/developer", &idle(), &[]).prints("there is no access to push to ../remote.git");
    project.shell("mv ../away ../remote.git; git apply --check --reverse .helve/reports/*-4.patch");
    assert_eq!(pushed_branch(&project), "");
    develop(&project, "/developer", &idle(), &[]).prints("Opened the draft pull request");
}

fn add_hook(project: &Project, name: &str, script: &str) {
    let path = format!(".git/hooks/{name}");
    project.write(&path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(project.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn no_hook_is_given_the_scratch_index() {
    let project = tested_repository();
    for name in ["pre-push", "post-index-change"] {
        add_hook(&project, name, &format!("echo {name} $GIT_INDEX_FILE >> ../hooks-log"));
    }
    develop(&project, "/developer", &good_developer(), &[]).prints("Opened the draft");
    assert_eq!(project.read("../hooks-log"), "pre-push\n");
}

#[test]
fn a_hook_can_clean_up_when_the_push_is_interrupted() {
    let (project, model) = (tested_repository(), good_developer());
    add_hook(
        &project,
        "pre-push",
        "trap 'sleep 0.2; touch ../cleaned; exit 1' INT; touch ../started\nfor i in $(seq 600); do sleep 0.1; done",
    );
    let path = format!("{}:{}", project.path("../bin").display(), std::env::var("PATH").unwrap());
    let child = spawn(project.asking("/developer", &model, ALLOW_ALL).env("PATH", path));
    assert!(eventually(|| project.has("../started")));
    project.shell(&format!("kill -s INT {}", child.id()));
    Finished::of(child).exits(130);
    assert!(project.has("../cleaned") && pushed_branch(&project).is_empty());
}

#[test]
fn from_a_fork_the_branch_goes_where_git_would_push_it_and_gh_is_told_both_repositories() {
    let fork = "git remote add origin git@work:me/shop";
    for set_up in [
        format!("{fork}; git config remote.pushDefault origin"),
        format!("{fork}; git push -qu origin upstream/main:refs/heads/main; git branch -qu origin/main"),
        "git remote set-url --push upstream git@work:me/shop".to_owned(),
    ] {
        let project = tested_repository();
        project.write("../bin/ssh", "#!/bin/sh\necho hostname example.test\n");
        project.shell("chmod +x ../bin/ssh; git remote rename origin upstream; git init -q --bare ../fork.git");
        project.shell("git remote set-url upstream https://example.test/ours/shop.git");
        project.shell(&format!("git config url.../fork.git.insteadOf git@work:me/shop; {set_up}"));
        develop(&project, "/developer", &good_developer(), &[]).prints("Opened the draft");
        assert_has(&project.shell("git -C ../fork.git branch"), "helve/fix-");
        let create = "pr create --repo example.test/ours/shop --draft --base main --head me:helve/fix-";
        assert_has(&project.read("../bin/log"), create);
    }
}

#[test]
fn the_commit_has_the_line_endings_and_the_signature_that_git_would_give_it() {
    let project = tested_repository();
    project.write("notes.txt", "one\n");
    project.shell("git add notes.txt; git commit -qm notes notes.txt; git push -q; git config core.autocrlf true");
    project.write("notes.txt", "one\r\n");
    project
        .write("../bin/sign", "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signed-7\n");
    project.shell("chmod +x ../bin/sign; git config gpg.program \"$PWD/../bin/sign\"; git config commit.gpgSign true");
    let edits = edit_call("notes.txt", "one", "two") + &edit_call("price.sh", "+", "*");
    let model = ScriptedModel::start([edits + &fix_call("BUG-1"), "Done.".to_owned()]);
    develop(&project, "/developer", &model, &[]).prints("Opened the draft");
    let branch = pushed_branch(&project);
    assert_eq!(project.shell(&format!("git -C ../remote.git show {branch}:notes.txt")), "two");
    assert_has(&project.shell(&format!("git -C ../remote.git cat-file commit {branch}")), "gpgsig signed-7");
}
