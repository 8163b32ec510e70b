//! Rules on paths and commands, and secret files.

use std::os::unix::fs::symlink;

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::Project;
use crate::support::pty::Terminal;

const EVERYTHING: &[&str] = &["--allow", "writes,commands"];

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
                project.call(tool, &arguments, EVERYTHING).exits(1).prints(refusal).never_says("hunter2");
            }
        }
        project
            .call("search", &json!({ "pattern": "token", "glob": "**" }), &[])
            .prints("public")
            .never_says("hunter2");
        let model = ScriptedModel::start(["Fine."]);
        project.ask(&format!("See @{path} and @alias"), &model, EVERYTHING).exits(0).says(refusal);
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
    write("docs/a.sql", EVERYTHING).exits(1).prints("says to ask");
    write(".git/config", EVERYTHING).exits(1).prints("always needs approval");
    write("docs/FROZEN/b.md", EVERYTHING).exits(1).prints("denies it");
    write("private/a", EVERYTHING).exits(1).prints("denies it");
    project.call("delete_file", &json!({ "path": "docs/frozen/a.md" }), EVERYTHING).exits(1).prints("denies it");
    for new_path in [".vscode/tasks.json", "docs/frozen/c.md"] {
        project.call("move_file", &json!({ "path": "docs/a.md", "new_path": new_path }), EVERYTHING).exits(1);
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
    run("echo $HOME rm", EVERYTHING).exits(0);
    run("echo 'a;  b'", &[]).exits(0).prints("\na;  b\n");
    for command in
        ["echo a; touch b", "echo a > b", "echo $(touch b)", "echo a\ntouch b", "ls -R", "X=1 echo a", "export PATH=."]
    {
        run(command, &[]).exits(1).prints("Nothing was run");
    }
    for command in ["rm kept", "true && /bin/rm kept", "sh -c \"r'm' kept\"", "$(echo r)m kept"] {
        run(command, EVERYTHING).exits(1);
    }
    assert!(project.has("kept") && !project.has("b"));
}

#[test]
fn a_stand_in_for_removed_text_is_never_written_unasked() {
    let project = Project::new(&[("a.py", "one = 1\ntwo = 2\n")]);
    let content = json!({ "path": "a.py", "content": "one = 5\n# ... rest of file unchanged ...\n" });
    project.call("write_file", &content, &["--allow", "writes"]).exits(1).prints("placeholder");
    assert_eq!(project.read("a.py"), "one = 1\ntwo = 2\n");
}
