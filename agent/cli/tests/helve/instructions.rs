//! Which instruction files, skills and agents count, and when the model gets them.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::{Project, WRITES, assert_has, read_call, write_call};

const SKILL: &str = "---\nname: tides\ndescription: For tides\n---\nRun ${CLAUDE_SKILL_DIR}/go on $ARGUMENTS.\n";

#[test]
fn from_a_subfolder_all_up_to_the_repositorys_top_counts_and_nothing_above() {
    let project = Project::new(&[
        ("../AGENTS.md", "rule-0"),
        (".git/HEAD", ""),
        ("AGENTS.md", "rule-1"),
        ("a/AGENTS.md", "rule-2"),
        ("a/b/AGENTS.md", "rule-3"),
        (".agents/skills/tides/SKILL.md", SKILL),
        (".helve/agents/checker.md", "---\ndescription: Checks\n---\n"),
    ]);
    let model = ScriptedModel::start([read_call("../../AGENTS.md"), "Done.".into()]);
    project.run(&model, &["--root", "a/b"]).exits(0);
    let requests = model.requests();
    let system = requests[0].system_message();
    assert_eq!(
        system.lines().filter(|line| line.starts_with("rule-")).collect::<Vec<_>>(),
        ["rule-1", "rule-2", "rule-3"]
    );
    assert!(system.contains("- tides: For tides") && system.contains("- checker: Checks"));
    assert_has(requests[1].last_message(), "outside the workspace");
}

#[test]
fn a_folders_own_come_once_with_the_first_file_there_unless_it_is_ignored() {
    let project = Project::new(&[
        (".gitignore", "deps\n"),
        ("web/AGENTS.md", "rule-web"),
        ("web/src/a", "a"),
        ("web/b", "b"),
        ("api/AGENTS.md", "rule-api"),
        ("deps/AGENTS.md", "rule-deps"),
        ("deps/c", "c"),
    ]);
    let replies = [read_call("web/src/a") + &read_call("deps/c"), "Read.".into(), read_call("web/b")];
    let model = ScriptedModel::start(replies.into_iter().chain([write_call("api/new", "x\n"), "Done.".into()]));
    project.run(&model, &[]).exits(0);
    project.run(&model, &["--continue", "--allow", "writes"]).exits(0);
    let counts = |rule| {
        model.requests().iter().map(|request| request.body.to_string().matches(rule).count()).collect::<Vec<_>>()
    };
    assert_eq!(
        [counts("rule-web"), counts("rule-api"), counts("rule-deps")],
        [[0, 1, 1, 1, 1], [0, 0, 0, 0, 1], [0; 5]]
    );
}

#[test]
fn other_agents_files_are_named_once_and_the_settings_in_the_notice_turn_them_on() {
    let project = Project::new(&[
        ("CLAUDE.md", "rule-claude"),
        (".clinerules/style.md", "rule-cline"),
        (".claude/skills/tides/SKILL.md", SKILL),
        (".github/agents/checker.agent.md", "---\ndescription: Checks\n---\n"),
    ]);
    let model = ScriptedModel::start(["Done.", "Done.", &write_call(".github/agents/new.md", "x\n"), "Done."]);
    let notice = project.run(&model, &[]).exits(0).says("CLAUDE.md, .clinerules/style.md, .claude/skills").stderr;
    project.run(&model, &[]).exits(0).never_says("CLAUDE.md");
    assert!(
        ["rule-claude", "tides", "checker"].iter().all(|word| !model.requests()[1].system_message().contains(word))
    );

    let settings = &notice[notice.find("\"instructionFiles\"").unwrap()..];
    project.write("../home/config.jsonc", format!("{{{}}}", settings.lines().next().unwrap()));
    project.ask("/tides Monday", &model, WRITES).exits(0).never_says("does not read");
    let request = &model.requests()[2];
    assert!(
        ["rule-claude", "rule-cline", "- checker: Checks"].iter().all(|word| request.system_message().contains(word))
    );
    assert_has(
        request.last_message(),
        &format!("Run {}/go on Monday.", project.path(".claude/skills/tides").display()),
    );
    assert!(!project.has(".github/agents/new.md"));
}

#[test]
fn a_file_that_only_links_to_agents_md_is_neither_named_nor_sent_twice() {
    let project = Project::new(&[("AGENTS.md", "rule-1")]);
    std::os::unix::fs::symlink("AGENTS.md", project.path("CLAUDE.md")).unwrap();
    let model = ScriptedModel::start(["Done."; 2]);
    project.run(&model, &[]).exits(0).never_says("CLAUDE.md");
    project.configure(&json!({ "instructionFiles": ["AGENTS.md", "CLAUDE.md"] }));
    project.run(&model, &[]).exits(0);
    assert_eq!(model.requests()[1].system_message().matches("rule-1").count(), 1);
}
