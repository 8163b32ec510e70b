//! Where keys come from, and everywhere that they must not go.

use std::io::Write;
use std::process::Command;

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::keychain::start_secret_service;
use crate::support::{Project, assert_has, command_call, finish};

fn with_provider(model: &ScriptedModel, mut provider: Value) -> Project {
    (provider["name"], provider["baseUrl"]) = ("gw".into(), model.base_url().into());
    let project = Project::new(&[]);
    project.configure(&json!({ "providers": [provider], "model": "m" }));
    project
}

fn assert_not_stored(project: &Project, secret: &str) {
    let found = Command::new("grep").args(["-r", secret]).arg(project.path("../home")).status().unwrap();
    assert_eq!(found.code(), Some(1));
}

#[test]
fn a_key_from_a_variable_reaches_its_provider_and_nothing_else() {
    let refusal = Reply::raw(403, r#"{"error": "sk-own-1234 and team-secret are not welcome"}"#);
    let model = ScriptedModel::start([command_call("env").into(), refusal]);
    let project = with_provider(&model, json!({ "apiKeyEnv": "GW_KEY", "headers": { "X-Team": "team-secret" } }));
    let mut command = project.command(&["run", "Hi", "--allow", "commands"]);
    command.envs([
        ("GW_KEY", "sk-own-1234"),
        ("COPY", "sk-own-1234"),
        ("OPENAI_API_KEY", "sk-other"),
        ("HELVE_API_KEY", "sk-url"),
        ("PLAIN", "kept"),
    ]);
    finish(&mut command, "").exits(1).says("Check the key in GW_KEY").never_says("sk-").never_says("team-secret");

    let request = &model.requests()[1];
    assert_eq!([&request.headers["authorization"], &request.headers["x-team"]], ["Bearer sk-own-1234", "team-secret"]);
    assert_has(request.last_message(), "PLAIN=kept");
    assert_not_stored(&project, "sk-");
    project.helve(&["run", "Hi"]).exits(1).says("`apiKeyEnv` names, GW_KEY, is not set");
}

#[test]
fn a_key_command_is_run_once_and_again_on_a_401() {
    let expired = || Reply::raw(401, "expired");
    let model = ScriptedModel::start([
        "<list_files/>".into(),
        expired(),
        "Done.".into(),
        expired(),
        expired(),
        "Unreached.".into(),
    ]);
    let project = with_provider(&model, json!({ "apiKeyCommand": "echo >> runs; echo token-$(grep -c '' runs)" }));
    project.helve(&["run", "Hi"]).exits(0);
    project.helve(&["run", "Hi"]).exits(1).says("`apiKeyCommand` prints");
    let sent: Vec<_> = model.requests().iter().map(|request| request.headers["authorization"].clone()).collect();
    assert_eq!(sent, [1, 1, 2, 3, 4].map(|run| format!("Bearer token-{run}")));
    assert!(!project.has("runs"), "it must not run in the workspace");

    let failing =
        with_provider(&model, json!({ "apiKeyCommand": ["sh", "-c", "echo sk-half; echo sk-half >&2; exit 7"] }));
    failing.helve(&["run", "Hi"]).exits(1).says("`apiKeyCommand` failed (exit status: 7)").never_says("sk-half");
}

#[test]
fn a_key_that_is_refused_while_the_model_is_chosen_ends_the_turn_as_such() {
    let service = ScriptedModel::start(["Hello."]).refusing_lookups(401);
    let events = Project::new(&[]).helve(&["run", "Hi", "--json", "--base-url", &service.base_url()]).exits(1).events();
    assert_eq!(events.last().unwrap()["end"], "keyRefused");
}

#[test]
fn a_missing_or_silent_keychain_is_explained_and_blocks_no_keyless_provider() {
    let model = ScriptedModel::start(["Hello.".into(), Reply::raw(401, "Who are you?")]);
    let project = with_provider(&model, json!({}));
    let _silent = std::os::unix::net::UnixListener::bind(project.path("bus")).unwrap();
    for socket in ["nothing", "bus"].map(|name| format!("unix:path={}", project.path(name).display())) {
        let mut set = project.command(&["keys", "set", "gw"]);
        finish(set.env("DBUS_SESSION_BUS_ADDRESS", socket), "sk-1").exits(1).says("keychain").says("`apiKeyEnv`");
    }
    project.helve(&["run", "Hi"]).exits(0);
    project.helve(&["run", "Hi"]).exits(1).says("Who are you?").says("helve keys set gw");
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_real_secret_service_keeps_a_key_until_it_is_cleared_or_locked_using_keychain() {
    let (model, other) = (ScriptedModel::start(["Hello."; 2]), ScriptedModel::start(["Hello."]));
    let project = Project::new(&[]);
    let providers =
        json!([{ "name": "gw", "baseUrl": model.base_url() }, { "name": "other", "baseUrl": other.base_url() }]);
    project.configure(&json!({ "providers": providers, "model": "m" }));
    let (mut session, bus) = start_secret_service(&project);
    let helve =
        |arguments: &[&str], stdin| finish(project.command(arguments).env("DBUS_SESSION_BUS_ADDRESS", &bus), stdin);

    helve(&["keys", "set", "gw"], "sk-kept\r\n").exits(0).never_says("sk-kept");
    helve(&["run", "Hi"], "").exits(0);
    helve(&["run", "Hi", "--provider", "other"], "").exits(0);
    assert_not_stored(&project, "sk-kept");
    let moved = ScriptedModel::start([helve_evals::Reply::raw(401, "{}")]);
    project.configure(&json!({ "providers": [{ "name": "gw", "baseUrl": moved.base_url() }], "model": "m" }));
    helve(&["run", "Hi"], "").exits(1).says(&format!("was given for {}", model.base_url()));
    assert!(!moved.requests()[0].headers.contains_key("authorization"));
    project.configure(&json!({ "providers": providers, "model": "m" }));
    helve(&["keys", "clear", "gw"], "").exits(0).prints("Removed");
    helve(&["run", "Hi"], "").exits(0);
    let keys: Vec<_> = model
        .requests()
        .iter()
        .chain(&other.requests())
        .map(|request| request.headers.get("authorization").cloned())
        .collect();
    assert_eq!(keys, [Some("Bearer sk-kept".try_into().unwrap()), None, None]);

    helve(&["keys", "set", "gw"], "sk-kept").exits(0);
    let lock = "--print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets org.freedesktop.Secret.Service.Lock \
        array:objpath:/org/freedesktop/secrets/collection/login";
    assert!(
        Command::new("dbus-send")
            .arg(format!("--bus={bus}"))
            .args(lock.split_whitespace())
            .output()
            .unwrap()
            .status
            .success()
    );
    helve(&["run", "Hi"], "").exits(1).says("locked");
    writeln!(session.0.stdin.take().unwrap()).unwrap();
    session.0.wait().unwrap();
}

#[test]
#[ignore = "needs gnome-keyring"]
fn a_key_keeps_to_its_address_when_two_data_folders_share_it_using_keychain() {
    let own = ScriptedModel::start(["Hello."; 2]);
    let other = ScriptedModel::start([Reply::raw(401, "{}"), Reply::raw(401, "{}"), "Hello.".into()]);
    let (first, second) = (Project::new(&[]), with_provider(&other, json!({})));
    let (mut session, bus) = start_secret_service(&first);
    let helve = |project: &Project, arguments: &[&str], stdin| {
        finish(project.command(arguments).env("DBUS_SESSION_BUS_ADDRESS", &bus), stdin)
    };

    // Stored before its provider is set up, a key has no address, like one from the first release.
    helve(&first, &["keys", "set", "gw"], "sk-plain").exits(0);
    first.configure(&json!({ "providers": [{ "name": "gw", "baseUrl": own.base_url() }], "model": "m" }));
    helve(&first, &["run", "Hi"], "").exits(0);
    helve(&second, &["run", "Hi"], "").exits(1).says("helve keys set gw");

    helve(&first, &["keys", "set", "gw"], "sk-first").exits(0);
    helve(&first, &["run", "Hi"], "").exits(0);
    helve(&second, &["run", "Hi"], "").exits(1).says("helve keys set gw");

    helve(&second, &["keys", "set", "gw"], "sk-second").exits(0);
    helve(&second, &["run", "Hi"], "").exits(0);
    helve(&first, &["run", "Hi"], "").exits(1).says(&format!("was given for {}", other.base_url()));

    let keys = |model: &ScriptedModel| -> Vec<String> {
        let sent = model.requests().into_iter().filter_map(|request| request.headers.get("authorization").cloned());
        sent.map(|key| key.to_str().unwrap().to_owned()).collect()
    };
    assert_eq!(keys(&own), ["Bearer sk-plain", "Bearer sk-first"]);
    assert_eq!(keys(&other), ["Bearer sk-second"]);
    writeln!(session.0.stdin.take().unwrap()).unwrap();
    session.0.wait().unwrap();
}

#[test]
fn storing_a_key_that_a_setting_overrides_says_so() {
    let project = Project::new(&[]);
    project
        .configure(&json!({ "providers": [{ "name": "gw", "baseUrl": "http://127.0.0.1:1/v1", "apiKeyEnv": "KEY" }] }));
    finish(&mut project.command(&["keys", "set", "gw"]), "sk-1").says("gw takes its key from `apiKeyEnv`");
}
