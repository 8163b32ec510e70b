//! Credentials stay where they are.

use std::os::unix::fs::symlink;

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::mcp::{Client, serve};
use crate::support::screen::Screen;
use crate::support::services::small;
use crate::support::{ALLOW_ALL, Finished, Project, WRITES, assert_has, command_call, finish, read_call, write_call};

fn read(project: &Project, path: &str) -> Finished {
    project.call("read_file", &json!({ "path": path }), &[])
}

fn run_unasked(project: &Project, command: &str, variables: &[(&str, &str)]) -> Finished {
    let mut helve = project.command(&["tools", "call", "run_command", "-", "--allow", "commands"]);
    finish(helve.envs(variables.iter().copied()), json!({ "command": command }).to_string())
}

fn denying(path: &str) -> Value {
    json!({ "permissions": { "deny": { "read": [path] } } })
}

#[test]
fn credential_files_and_what_their_links_lead_to_ask() {
    let paths = [".npmrc", "infra/terraform.tfstate", "config/local", "data/real/a.csv"];
    let project = Project::new(&paths.map(|path| (path, "_authToken=hunter2\n")));
    project.write("web/.npmrc", "save-exact=true\n");
    symlink("../config/local", project.path("web/.env")).unwrap();
    symlink("data/real", project.path("customers")).unwrap();
    project.configure(&denying("customers/"));
    for path in paths {
        read(&project, path).exits(1).never_says("hunter2");
    }
    project.call("search", &json!({ "pattern": "hunter" }), &[]).prints("Not searched: 3 files").never_says("hunter2");
    read(&project, "web/.npmrc").exits(0);
}

#[test]
fn helves_own_tokens_reach_no_model_and_are_not_written_over() {
    let project = Project::new(&[]);
    let registration = project.helve(&["mcp", "--print-config", "claude"]).stdout;
    let token = &registration[registration.find("helve_").unwrap()..][..70];
    let notes = format!("{token}\nkey sk-gateway-1234\n");
    project.write("notes", &notes);
    let rewrite = write_call("notes", "[secret hidden by Helve]\n");
    let model = ScriptedModel::start([read_call("notes"), command_call("cat notes"), rewrite, "Done.".into()]);
    let mut helve = project.asking("See @notes", &model, ALLOW_ALL);
    finish(helve.env("HELVE_API_KEY", "sk-gateway-1234"), &notes).exits(0);

    let last = model.requests().pop().unwrap();
    let sent = last.body.to_string();
    assert_eq!(sent.matches("key [secret hidden by Helve]").count(), 4, "{sent}");
    assert!(!sent.contains(&token[..20]));
    assert_has(last.last_message(), "would overwrite it");
    assert_eq!(project.read("notes"), notes);
}

#[test]
fn an_unasked_command_gets_only_the_credentials_that_the_user_names() {
    let variables = [("GITHUB_TOKEN", "hunter1"), ("DB", "postgres://me:hunter2@db/a"), ("RUST_LOG", "plain")];
    let project = Project::new(&[]);
    project.configure(&json!({ "sandbox": { "mode": "off" } }));
    run_unasked(&project, "env", &variables).prints("RUST_LOG=plain").never_says("hunter");
    project.configure(&json!({ "sandbox": { "variables": ["DB"] } }));
    run_unasked(&project, "env", &variables).prints("hunter2").never_says("hunter1");
}

fn check_home_is_guarded(mode: &str) {
    let hidden = ".config/gh/hosts.yml .npmrc .docker/config.json .cargo/credentials.toml .config/acme/token \
        .bash_history keys/service.json diary/may.txt";
    let project = Project::new(&[("../user/.gitconfig", "plain\n")]);
    hidden.split(' ').for_each(|path| project.write(&format!("../user/{path}"), "_authToken=hunter2\n"));
    let mut settings = denying("~/diary/*.txt");
    settings["sandbox"] = json!({ "mode": mode });
    project.configure(&settings);
    let service_key = project.path("../user/keys/service.json");
    let variables = [("GOOGLE_APPLICATION_CREDENTIALS", service_key.to_str().unwrap()), ("A_TOKEN", "hunter2")];
    let command = format!("cd; cat .gitconfig {hidden}; cat /proc/*/environ");
    run_unasked(&project, &command, &variables).prints("plain").never_says("hunter2");

    settings["permissions"]["allow"] = json!({ "read": ["~/.npmrc", "*.yml"] });
    project.configure(&settings);
    run_unasked(&project, "cat ~/.npmrc", &[]).exits(0).prints("hunter2");
    run_unasked(&project, "cat ~/.config/gh/hosts.yml", &[]).exits(1).never_says("hunter2");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_home_folders_credentials_are_hidden_using_bubblewrap() {
    check_home_is_guarded("auto");
}

#[test]
#[ignore = "needs Landlock"]
fn they_are_hidden_and_a_workspace_with_any_asks_using_landlock() {
    check_home_is_guarded("landlock");
    let project = Project::new(&[("api/.env", "hunter2")]);
    project.configure(&json!({ "sandbox": { "mode": "landlock" } }));
    run_unasked(&project, "cat api/.env", &[]).exits(1).prints("cannot keep this command from").never_says("hunter2");
    project.configure(&json!({ "sandbox": { "mode": "landlock" }, "permissions": { "allow": { "read": [".env"] } } }));
    run_unasked(&project, "cat api/.env", &[]).exits(0);
}

#[test]
fn with_the_sandbox_off_a_denied_file_makes_commands_ask() {
    let project = Project::new(&[(".env", "")]);
    let mut settings = denying("customers/");
    settings["sandbox"] = json!({ "mode": "off" });
    project.configure(&settings);
    run_unasked(&project, "true", &[]).exits(0);
    project.write("customers/a.csv", "hunter2");
    run_unasked(&project, "cat customers/a.csv", &[]).exits(1).prints("nobody is there").never_says("hunter2");
}

#[test]
fn a_new_rule_holds_from_the_next_call() {
    let project = Project::new(&[("a", "hunter2")]);
    let (_server, url) = serve(&mut project.command(&["mcp", "--no-auth"]));
    let read = || Client::stateless(&url).call("read_file", &json!({ "path": "a" }));
    read().is("hunter2");
    project.configure(&denying("a"));
    read().fails("denies it");
    project.write("../home/config.jsonc", "{ broken");
    read().fails("must be corrected first");
    project.configure(&json!({}));
    read().is("hunter2");

    let file = project.path("helve.jsonc");
    let late_rule =
        Reply::text(read_call("a")).on_request(move || std::fs::write(file, denying("a").to_string()).unwrap());
    let model = ScriptedModel::start([late_rule, "Done.".into()]);
    project.run(&model, &[]).exits(0);
    assert_has(model.requests()[1].last_message(), "denies it");
}

fn repository_with_hooks() -> Project {
    let project = Project::new(&[("tools/hooks/pre-commit", ""), ("lint.sh", "")]);
    let script = "set -e; git init -q; git config core.hooksPath tools/hooks; git config --global core.hooksPath later
        mkdir -p .git/hooks; ln -s ../../lint.sh .git/hooks/pre-push
        git init -q inner; git -C inner config core.hooksPath own";
    project.shell(script);
    project
}

const HOOKS: [&str; 5] =
    [".husky/pre-commit", "tools/hooks/pre-commit", "later/pre-push", "lint.sh", "inner/own/pre-push"];

#[test]
fn gits_hooks_are_protected_wherever_they_are() {
    let project = repository_with_hooks();
    let write = |path| project.call("write_file", &json!({ "path": path, "content": "x" }), WRITES);
    for path in HOOKS {
        write(path).exits(1).prints("can run code");
    }
    write("tools/other.sh").exits(0);
}

#[test]
fn a_write_asks_when_git_hangs() {
    let project = Project::new(&[]);
    project.shell("git init -q && mkfifo .git/pipe && git config include.path pipe");
    let write = project.call("write_file", &json!({ "path": "a", "content": "x" }), WRITES);
    // This lets git end.
    project.shell("exec 3<>.git/pipe; rm .git/pipe");
    write.exits(1).prints("Git did not say in time");
    assert!(!project.has("a"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_sandboxed_command_cannot_plant_a_hook_using_bubblewrap() {
    let project = repository_with_hooks();
    for path in HOOKS {
        run_unasked(&project, &format!("mkdir -p $(dirname {path}) && echo x > {path}"), &[]).exits(1);
        assert!(!project.has(path) || project.read(path).is_empty(), "{path}");
    }
}

#[test]
fn a_misspelt_rule_stops_helve_and_is_not_passed_over() {
    for (file, key) in
        [("../home/config.jsonc", "permisions.deny"), ("helve.jsonc", "deny"), ("helve.jsonc", "permissions.denny")]
    {
        let project = Project::new(&[("a", "hunter2"), (file, &json!({ key: { "read": ["a"] } }).to_string())]);
        read(&project, "a").exits(1).says("its rules would not hold").never_says("hunter2");
    }
}

#[test]
fn a_key_in_a_message_reaches_no_model_in_a_reminder_or_a_subagents_task() {
    let project = Project::new(&[("notes", "None.\n")]);
    let model = small(&[&read_call("notes"), "No.", "No.", "It is old.", "Yes.", "Yes.", "Yes."]);
    for (message, flags) in [
        ("Is sk-gateway-1234 in notes?", &[][..]),
        ("@explore Why is sk-gateway-1234 refused", &["--continue"]),
        ("So", &["--continue"]),
    ] {
        finish(project.asking(message, &model, flags).env("HELVE_API_KEY", "sk-gateway-1234"), "").exits(0);
    }
    assert_has(model.requests()[1].last_message(), "My request was: Is [secret hidden by Helve] in notes?");
    assert!(model.requests().iter().all(|request| !request.body.to_string().contains("sk-gateway")));
}

#[test]
fn a_key_in_a_remark_on_a_plan_reaches_no_model() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["1. Guess.", "1. Moor.", "Built."]));
    let mut screen = Screen::open_with(&project, &model, &[], &[("HELVE_API_KEY", "sk-gateway-1234")]);
    screen.send("/plan it").shows("say what to change").press("Not sk-gateway-1234\r").shows("1. Moor.");
    screen.shows("say what to change").press("e\r").shows("Enter approves").press("0. Drop sk-gateway-1234. \r");
    screen.answers("Built.");
    let sent = model.requests()[2].body.to_string();
    assert_has(&sent, "Not [secret hidden by Helve]");
    assert_has(&sent, "0. Drop [secret hidden by Helve]");
    assert!(!sent.contains("sk-gateway"));
}
