//! Rules on paths and commands, and secret files.

use std::os::unix::fs::symlink;

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::pty::Terminal;
use crate::support::{ALLOW_ALL, Project, WRITES, assert_has, read_call, write_call};

#[test]
fn no_way_of_reading_shows_a_secret_or_denied_file() {
    let deny = r#"{"permissions": {"deny": {"read": ["vault/"]}}}"#;
    for (path, refusal) in
        [("config/.ENV", "may hold secrets"), ("tls.key", "may hold secrets"), ("Vault/plan.md", "denies it")]
    {
        let project =
            Project::new(&[(path, "token = hunter2\n"), ("helve.jsonc", deny), ("open.txt", "token = public\n")]);
        for link in ["alias", "AGENTS.md"] {
            symlink(path, project.path("").join(link)).unwrap();
        }
        for given in [path, "alias", &format!("x/../{path}"), project.path(path).to_str().unwrap()] {
            for (tool, arguments) in [
                ("read_file", json!({ "path": given })),
                ("search", json!({ "path": given, "pattern": "token" })),
                ("edit_file", json!({ "path": given, "old_text": "token = hunter", "new_text": "" })),
                ("move_file", json!({ "path": given, "new_path": "moved.txt" })),
            ] {
                project.call(tool, &arguments, ALLOW_ALL).exits(1).prints(refusal).never_says("hunter2");
            }
        }
        project
            .call("search", &json!({ "pattern": "token", "glob": "**" }), &[])
            .prints("public")
            .never_says("hunter2");
        let model = ScriptedModel::start(["Fine."]);
        project.ask(&format!("See @{path} and @alias"), &model, ALLOW_ALL).exits(0).says(refusal);
        assert!(!model.requests()[0].body.to_string().contains("hunter2"));
    }
}

#[test]
fn a_secret_is_read_once_the_user_approves_it_or_has_a_rule() {
    let project = Project::new(&[(".env", "hunter2\n"), (".env.example", "sample\n")]);
    project.call("read_file", &json!({ "path": ".env.example" }), &[]).exits(0);
    let mut terminal = Terminal::start(&project, &["tools", "call", "read_file", r#"{"path": ".env"}"#]);
    terminal.answer("y");
    terminal.expect("hunter2");
    project.configure(&json!({ "permissions": { "allow": { "read": [".env"] } } }));
    project.call("read_file", &json!({ "path": ".env" }), &[]).exits(0);
}

#[test]
fn deny_beats_ask_which_beats_allow_and_the_flag() {
    let project = Project::new(&[("docs/frozen/a.md", "x"), ("private/a", "x")]);
    project.configure(&json!({ "permissions": {
        "allow": { "write": ["docs/", ".git", "private"] },
        "ask": { "write": ["*.sql"] },
        "deny": { "write": ["frozen"], "read": ["private"] },
    }}));
    let write = |path, flags| project.call("write_file", &json!({ "path": path, "content": "y" }), flags);
    write("docs/a.md", &[]).exits(0);
    write("src/a.rs", &[]).exits(1).prints("--allow writes");
    write("docs/a.sql", ALLOW_ALL).exits(1).prints("says to ask");
    write(".git/config", ALLOW_ALL).exits(1).prints("always needs approval");
    write("docs/FROZEN/b.md", ALLOW_ALL).exits(1).prints("denies it");
    write("private/a", ALLOW_ALL).exits(1).prints("denies it");
    project.call("delete_file", &json!({ "path": "docs/frozen/a.md" }), ALLOW_ALL).exits(1).prints("denies it");
    for new_path in [".vscode/tasks.json", "docs/frozen/c.md"] {
        project.call("move_file", &json!({ "path": "docs/a.md", "new_path": new_path }), ALLOW_ALL).exits(1);
    }
    project.call("list_files", &json!({}), &[]).prints("docs/").never_says("private");
}

#[test]
fn an_allow_rule_covers_only_what_is_understood_whole_and_deny_beats_the_flag() {
    let project = Project::new(&[("kept", "")]);
    project.configure(
        &json!({ "permissions": { "allow": { "commands": ["echo *", "ls"] }, "deny": { "commands": ["rm"] } } }),
    );
    let run = |command: &str, flags| project.call("run_command", &json!({ "command": command }), flags);
    run("echo $HOME rm", ALLOW_ALL).exits(0);
    run("echo 'a;  b'", &[]).exits(0).prints("\na;  b\n");
    for command in
        ["echo a; touch b", "echo a > b", "echo $(touch b)", "echo a\ntouch b", "ls -R", "X=1 echo a", "export PATH=."]
    {
        run(command, &[]).exits(1).prints("Nothing was run");
    }
    for command in ["rm kept", "true && /bin/rm kept", "sh -c \"r'm' kept\"", "$(echo r)m kept"] {
        run(command, ALLOW_ALL).exits(1);
    }
    assert!(project.has("kept") && !project.has("b"));
}

#[test]
fn a_stand_in_for_removed_text_is_never_written_unasked() {
    let project = Project::new(&[("a.py", "one = 1\ntwo = 2\n")]);
    let content = json!({ "path": "a.py", "content": "one = 5\n# ... rest of file unchanged ...\n" });
    project.call("write_file", &content, WRITES).exits(1).prints("placeholder");
    assert_eq!(project.read("a.py"), "one = 1\ntwo = 2\n");
}

#[test]
fn an_absolute_rule_holds_though_it_is_written_through_a_link() {
    let project = Project::new(&[("customers/a", "hunter2")]);
    project.shell("ln -s project ../short && ln -s project/customers ../link");
    for rule in ["short/customers", "link", "link/**"] {
        project.configure(
            &json!({ "permissions": { "deny": { "read": [project.path("../").canonicalize().unwrap().join(rule)] } } }),
        );
        project
            .call("read_file", &json!({ "path": "customers/a" }), &[])
            .exits(1)
            .prints("denies")
            .never_says("hunter2");
    }
}

#[test]
fn the_person_is_not_shown_advice_that_is_for_the_model() {
    let project = Project::new(&[]);
    project.configure(&json!({ "permissions": { "deny": { "read": ["vault"] } } }));
    let model = ScriptedModel::start([
        ["vault", "gone", "../out", "."].map(read_call).concat() + &write_call("a", "x\n"),
        "Done.".into(),
    ]);
    let run = project.run(&model, &[]).says("denies it.").says("To allow it, start Helve with");
    run.never_says("he user").never_says("list_files").never_says("Use a path");
    for advice in ["ask the user", "Use a path inside", "Only the user can do that."] {
        assert_has(model.requests()[1].last_message(), advice);
    }
}
