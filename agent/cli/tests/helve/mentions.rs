//! `@path`, the picker's search, and `AGENTS.md`.

use std::io::{BufRead, BufReader, Write};

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::{Project, Running, WRITES, assert_has, eventually, saved_forms, write_call};

#[test]
fn files_and_folders_are_attached_and_count_as_read() {
    let project = Project::new(&[
        ("a.txt", "alpha\n"),
        ("src/b.rs", "beta"),
        ("src/deep/c.rs", ""),
        ("long", &"x\n".repeat(2500)),
        ("quoted", "gamma"),
    ]);
    let model = ScriptedModel::start([write_call("@a.txt", "new\n"), "Done.".into()]);
    let prompt = "See @a.txt, (@src) and @long. Not `@quoted` or me@quoted.";
    project.ask(prompt, &model, WRITES).exits(0).says("✓ @a.txt  1 line").says("@long  the first 2000 lines");

    let requests = model.requests();
    let attached = "<attached path=\"a.txt\">\nalpha\n</attached>\n\n<attached path=\"src\">\nb.rs\ndeep/\n</attached>";
    assert!(requests[0].last_message().starts_with(&format!("{prompt}\n\n{attached}")));
    assert_has(requests[0].last_message(), "500 more lines");
    assert!(!requests[0].last_message().contains("gamma"));
    assert_eq!(project.read("a.txt"), "new\n");
}

#[test]
fn what_cannot_be_attached_is_explained_to_both_and_the_message_goes() {
    let project = Project::new(&[("image", "\0"), ("big", &"x\n".repeat(600_000)), ("../outside", "hunter2")]);
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe")).status().unwrap().success());
    let model = ScriptedModel::start(["Fine."]);
    let finished = project.ask("@image @big @missing @pipe @../outside", &model, &[]).exits(0);
    for reason in ["binary", "over 1 MiB", "does not exist", "not a regular file", "outside the workspace"] {
        assert_has(&finished.stderr, reason);
        assert_has(model.requests()[0].last_message(), reason);
    }
    assert!(!model.requests()[0].body.to_string().contains("hunter2"));
}

#[test]
fn the_picker_gives_the_shortest_matches_and_notices_changes() {
    let names = [
        "src/Cart.rs",
        "cart/a",
        "my cart.md",
        ".github/cart.yml",
        "node_modules/cart",
        "x/dist/cart",
        "build/cart",
        "out/cart",
        ".git/cart",
        "cart.log",
        "gen/cart",
    ];
    let project = Project::new(&names.map(|name| (name, "")));
    project.write(".gitignore", "*.log\n");
    (0..30).for_each(|index| project.write(&format!("many/{index}"), ""));
    let mut picker = Running(project.command(&["files", "-", "--exclude", "**/gen"]).spawn().unwrap());
    let (mut input, mut output) =
        (picker.0.stdin.take().unwrap(), BufReader::new(picker.0.stdout.take().unwrap()).lines());
    let mut search = |text: &str| {
        writeln!(input, "{text}").unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(search("CART"), json!(["cart/", "cart/a", "my cart.md", "src/Cart.rs", ".github/cart.yml"]));
    assert_eq!([search("many/"), search("")].map(|found| found.as_array().unwrap().len()), [20, 20]);
    std::fs::rename(project.path("my cart.md"), project.path("our cart.md")).unwrap();
    assert!(eventually(|| search(" cart") == json!(["our cart.md"])));
}

#[test]
fn every_request_carries_the_users_instructions_then_each_roots_and_no_other_tools() {
    let project = Project::new(&[
        ("../second/AGENTS.md", &"Second.\n".repeat(2100)),
        ("../dotfiles/agents.md", "Mine.\n"),
        ("CLAUDE.md", "Theirs."),
        (".claude/skills/a/SKILL.md", "Theirs."),
        (".codex/AGENTS.md", "Theirs."),
    ]);
    project.write("../user/.agents/keep", "");
    std::os::unix::fs::symlink(project.path("../dotfiles/agents.md"), project.path("../user/.agents/AGENTS.md"))
        .unwrap();
    for bytes in saved_forms("Use café.\nAlways.\n") {
        project.write("AGENTS.md", bytes);
        let model = ScriptedModel::start(["<list_files/>", "Done."]);
        project.run(&model, &["--root", ".", "--root", "../second"]).exits(0);
        let requests = model.requests();
        let system = requests[1].system_message();
        assert!(
            ["Mine.", "Use café.\nAlways.", "Second.", "100 more lines"]
                .map(|text| system.find(text).unwrap())
                .is_sorted()
        );
        assert!(!system.contains("Theirs."));
    }
    std::fs::remove_file(project.path("AGENTS.md")).unwrap();
    std::os::unix::fs::symlink("../second/AGENTS.md", project.path("AGENTS.md")).unwrap();
    project
        .run(&ScriptedModel::start(["Done."]), &[])
        .exits(0)
        .says("AGENTS.md are not used")
        .says("outside the workspace");
}
