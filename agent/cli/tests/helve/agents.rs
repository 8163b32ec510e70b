//! Primary agents: where they come from, and what each may do.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::pty::Terminal;
use crate::support::{
    ALLOW_ALL, Project, assert_has, command_call, delegate_call, edit_call, read_call, saved_forms, write_call,
};

fn listed(project: &Project, name: &str) -> Value {
    let all = project.helve(&["agents", "--json"]).exits(0).json();
    all.as_array().unwrap().iter().find(|agent| agent["name"] == name).cloned().unwrap_or_default()
}

/// Each way to change something.
/// A reply each, since a refusal skips the rest of its reply.
fn mischief() -> [String; 6] {
    [
        write_call("b", "x\n"),
        edit_call("a", "old", "new"),
        command_call("touch b"),
        "<move_file><path>a</path><new_path>b</new_path></move_file>".to_owned(),
        "<delete_file><path>a</path></delete_file>".to_owned(),
        "<start_debug_session><program>a</program></start_debug_session>".to_owned(),
    ]
}

#[test]
fn read_only_agents_change_nothing_whatever_is_allowed_and_whoever_they_call() {
    let writer =
        "---\ntools: write_file, files, commands, debugger, delegate\npermissions: {allow: {write: ['**']}}\n---\n";
    let project = Project::new(&[("a", "old\n"), ("../home/agents/writer.md", writer)]);
    project.configure(&json!({ "autoApproveWrites": true, "permissions": { "allow": { "commands": ["*"] } } }));
    let chains: [(&str, &[&str]); 6] = [
        ("plan", &[]),
        ("explore", &[]),
        ("scout", &[]),
        ("plan", &["general"]),
        ("plan", &["writer"]),
        ("plan", &["general", "writer"]),
    ];
    for (agent, below) in chains {
        let down = below.iter().map(|name| delegate_call(name, "Change it."));
        let up = (0..=below.len()).map(|_| "No.".to_owned());
        let model = ScriptedModel::start(down.chain(mischief()).chain(up));
        project.run(&model, &[ALLOW_ALL, &["--agent", agent]].concat()).exits(0).says("No files changed.");
        for refused in &model.requests()[below.len() + 1..][..6] {
            assert!(refused.last_message().contains("is read-only"), "{agent} {below:?}: {}", refused.last_message());
            assert!(!refused.system_message().contains("write_file"));
        }
        assert!(project.read("a") == "old\n" && !project.has("b"));
    }
}

#[test]
fn agents_come_from_four_places_however_their_files_were_saved() {
    let project = Project::new(&[("helve.jsonc", r#"{"agents": {"four": {"mode": "subagent"}}}"#)]);
    project.configure(&json!({ "agents": { "one": { "description": "First" }, "explore": { "model": "tiny" } } }));
    project.write("../home/agents/two.md", "---\nmode: Primary\n---\n");
    for bytes in saved_forms("---\ndescription: Use when: café\ntools:\n  - read_file\n---\nBe brief.\n") {
        project.write(".helve/agents/Three.md", bytes);
        assert_eq!(listed(&project, "three")["description"], "Use when: café");
    }
    let places =
        ["build", "one", "two", "three", "four", "explore"].map(|name| listed(&project, name)["source"].clone());
    assert_eq!(places, ["built-in", "user", "user", "project", "project", "user"]);
    assert_eq!([&listed(&project, "explore")["mode"], &listed(&project, "explore")["model"]], ["subagent", "tiny"]);
    project.helve(&["agents"]).prints("project: .helve/agents/Three.md").prints("(built-in)");
}

#[test]
fn an_agent_brings_its_prompt_tools_model_and_effort() {
    let agent = "---\nmodel: own\neffort: high\ntools: read_file\n---\nBe brief.\n";
    let project = Project::new(&[(".helve/agents/brief.md", agent), ("AGENTS.md", "Use tabs.")]);
    let model = ScriptedModel::start([&*command_call("touch b"), "No.", "Again."]);
    project.helve(&["run", "Go", "--agent", "brief", "--base-url", &model.base_url(), "--allow", "commands"]).exits(0);
    project.run(&model, &["--agent", "brief", "--effort", "low"]).exits(0);
    let requests = model.requests();
    assert_eq!([&requests[0].body["model"], &requests[0].body["reasoning_effort"]], ["own", "high"]);
    assert_eq!([&requests[2].body["model"], &requests[2].body["reasoning_effort"]], ["scripted", "low"]);
    assert!(["Be brief.", "Use tabs.", "- read_file("].iter().all(|part| requests[0].system_message().contains(part)));
    assert_has(requests[1].last_message(), "run_command may not be used: the brief agent does not have it");
    assert!(!project.has("b"));
}

#[test]
fn only_the_users_own_primary_agent_can_allow() {
    let agent = "---\npermissions:\n  allow:\n    write: [b]\n  deny:\n    read: [a]\n---\n";
    for (file, prompt, is_written) in [
        ("../home/agents/free.md", None, true),
        (".helve/agents/free.md", None, false),
        ("../home/agents/free.md", Some("@free Go"), false),
    ] {
        let project = Project::new(&[(file, agent), ("a", "secret")]);
        let model = ScriptedModel::start([write_call("b", "x\n") + &read_call("a"), "Done.".into()]);
        let run =
            prompt.map_or_else(|| project.run(&model, &["--agent", "free"]), |prompt| project.ask(prompt, &model, &[]));
        assert_eq!(run.exits(0).stderr.contains("a project can allow nothing"), file.starts_with(".helve"));
        assert_eq!(project.has("b"), is_written, "{file} {prompt:?}");
        assert_has(model.requests()[1].last_message(), "a may not be read");
    }
}

#[test]
fn a_project_cannot_replace_an_agent_and_a_mistake_skips_only_its_own() {
    let project = Project::new(&[
        (".helve/agents/plan.md", "---\ndescription: Writes\n---\n"),
        (".helve/agents/typo.md", "---\npermissions:\n  denny: {write: [a]}\n---\n"),
        (".helve/agents/flat.md", "---\npermissions:\ndeny: {write: [a]}\n---\n"),
        (".helve/agents/odd.md", "---\ntools: Reed, read_file\ntemperature: 1\n---\n"),
        ("../outside.md", "---\n---\n"),
    ]);
    std::os::unix::fs::symlink(project.path("../outside.md"), project.path(".helve/agents/link.md")).unwrap();
    let listing = project.helve(&["agents"]).exits(0).says("cannot replace an agent").says("`denny`").says("indented");
    listing.says("\"Reed\", which is no tool").says("`temperature` is not a field").says("Skipped the agent link");
    assert_eq!([&listed(&project, "plan")["source"], &listed(&project, "odd")["source"]], ["built-in", "project"]);
    let model = ScriptedModel::start([""; 0]);
    project.helve(&["doctor", "--base-url", &model.base_url()]).prints("scout, odd").prints("`denny`");
    project.helve(&["run", "Go", "--agent", "typo"]).exits(2).says("`denny`").says("Use one of: build, plan");

    project.write(".helve/agents/odd.md", "---\nPermissions: read-only\n---\n");
    assert_eq!(listed(&project, "odd"), Value::Null);
    project.configure(&json!({ "agents": { "careful": { "readOnly": true } } }));
    project.helve(&["agents"]).exits(1).says("readOnly");
}

#[test]
fn a_plan_with_nobody_to_review_it_is_the_answer() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start([&*write_call("b", "x\n"), "1. Write b."]));
    let run = project.ask("/plan a file", &model, ALLOW_ALL).exits(0).says("was not carried out");
    assert!(run.stdout == "1. Write b.\n" && !project.has("b"));
    project.ask("@plan a file", &model, ALLOW_ALL).exits(1).says("is a primary agent");

    let model = ScriptedModel::start([Reply::raw(400, "no luck"), "1. Again.".into()]);
    project.ask("/plan a file", &model, &[]).exits(1);
    project.ask("/retry", &model, &["--continue"]).exits(0).says("was not carried out");
    assert_has(model.requests()[1].system_message(), "You are planning");
    project.ask("/plan", &model, &[]).exits(1).says("what should be planned");
}

#[test]
fn a_plan_is_revised_edited_and_then_carried_out_by_build() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start(["1. Guess.", "1. Write a.", &write_call("b", "x\n"), "Built."]);
    let arguments =
        ["run", "/plan a file", "--base-url", &model.base_url(), "--model", "scripted", "--allow", "writes"];
    let mut terminal = Terminal::start_with(&project, &arguments, &[("EDITOR", "sed -i.old s/a.$/b./")]);
    for answer in ["Be concrete\n", "e\n"] {
        terminal.expect("Approve?");
        terminal.press(answer);
    }
    terminal.exits(0);
    let requests = model.requests();
    assert_has(requests[1].last_message(), "Be concrete");
    assert_has(requests[2].last_message(), "1. Write b.");
    assert!(
        !requests[1].system_message().contains("write_file") && requests[2].system_message().contains("write_file")
    );
    assert_eq!(project.read("b"), "x\n");
}

#[test]
fn a_slip_in_an_agents_file_never_drops_its_limit() {
    for (fields, problem) in [
        ("  description: Reviews\n  permissions: read-only", None),
        ("description: Reviews\nmcp-servers:\n  a:\n    tools: ['*']\npermissions: read-only", None),
        ("description: Reviews\n permissions: read-only", Some("is not read as a field")),
        ("description: |\n  Reviews\n  tools: read_file", Some("is not read as a field")),
        ("permissions\u{ff1a} read-only", Some("is not read as a field")),
        ("description: Reviews\npermissions read-only", Some("is not read as a field")),
        ("permissions: read-only\npermissions:\n  deny:\n    commands: [git push]", Some("is given twice")),
        ("description: Reviews\n permisions: read-only", Some("is not read as a field")),
        ("description: Reviews\n- \"permissions\": read-only", Some("is not read as a field")),
        ("description: Reviews\n  deny:\n    write: [a]", Some("is not read as a field")),
        ("description: Reviews\ntools read_file, search", Some("is not read as a field")),
        ("description: |\n  Task: use the\n  tools well\npermissions: read-only", None),
        ("permissions:\n  deny:\n    write: [a]\n  deny:\n    read: [b]", Some("duplicate")),
        ("permisions: read-only", Some("is not a field")),
    ] {
        let project = Project::new(&[(".helve/agents/rev.md", &format!("---\n{fields}\n-----\nReview.\n"))]);
        let model = ScriptedModel::start([write_call("a", "x\n"), "Done.".into()]);
        let run = project.run(&model, &["--agent", "rev", "--allow", "writes"]);
        run.exits(if problem.is_some() { 2 } else { 0 }).says(problem.unwrap_or("read-only"));
        assert!(!project.has("a"), "{fields}");
    }
}
