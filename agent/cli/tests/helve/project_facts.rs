//! What the first request says of the project.

use std::os::unix::fs::PermissionsExt;

use helve_evals::ScriptedModel;

use crate::support::{Project, WRITES, assert_has, eventually, write_call};

/// On a busy machine, git may be too slow for a first request.
fn says(project: &Project, fact: &str) -> bool {
    eventually(|| {
        let model = ScriptedModel::start(["Hello."]);
        project.run(&model, &[]).exits(0);
        model.requests()[0].system_message().contains(fact)
    })
}

#[test]
fn the_top_level_and_a_virtualenv_are_named_once_for_the_whole_chat() {
    let project = Project::new(&[("src/a.py", ""), ("README.md", ""), (".venv/pyvenv.cfg", ""), ("plans.txt", "")]);
    project.configure(&serde_json::json!({ "permissions": { "deny": { "read": ["plans.txt"] } } }));
    let model = ScriptedModel::start([write_call("new.txt", "x\n"), "Done.".to_owned(), "Done.".to_owned()]);
    project.run(&model, WRITES).exits(0);
    project.run(&model, &["--continue"]).exits(0);
    let requests = model.requests();
    assert_has(
        &format!("{}\n", requests[0].system_message()),
        "\nVirtualenv: run .venv/bin/python\nTop level: src/ README.md\n",
    );
    assert_eq!(requests[0].system_message(), requests[2].system_message());
}

#[test]
fn git_tells_the_branch_and_whether_it_is_dirty_and_runs_nothing_of_the_repositorys() {
    let project = Project::new(&[("a.txt", "one\n"), (".gitattributes", "* filter=spy\n")]);
    for arguments in ["init --quiet --initial-branch tides", "add .", "commit --quiet --message One"] {
        project.shell(&format!("git {arguments}"));
    }
    let spy = project.path("../spy");
    std::fs::write(&spy, "#!/bin/sh\ntouch \"$0.ran\"\ncat\n").unwrap();
    std::fs::set_permissions(&spy, std::fs::Permissions::from_mode(0o755)).unwrap();
    for key in ["core.fsmonitor", "filter.spy.clean"] {
        project.shell(&format!("git config {key} {}", spy.display()));
    }
    project.write("a.txt", "one\n");
    assert!(says(&project, "branch tides, clean"));
    project.write("a.txt", "two\n");
    assert!(says(&project, "branch tides, dirty"));
    assert!(!project.has("../spy.ran"));
}
