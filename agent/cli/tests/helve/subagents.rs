//! `delegate` and `@agent`.

use helve_evals::{Reply, ScriptedModel};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::pty::Terminal;
use crate::support::{
    ALLOW_ALL, Finished, Project, assert_has, command_call, delegate_call, eventually, read_call, spawn, write_call,
};

#[test]
fn a_subagent_knows_only_its_task_and_hands_back_only_its_report() {
    let project = Project::new(&[("a", "4711\n"), ("AGENTS.md", "Use tabs.")]);
    project.configure(&json!({ "agents": { "explore": { "model": "tiny" } } }));
    let model =
        ScriptedModel::start([&*delegate_call("explore", "/undo @a"), &read_call("a"), "A number.", "So it is."]);
    let events = project.ask("A private request", &model, &["--json"]).exits(0).events();
    let requests = model.requests();
    assert_eq!(
        requests.iter().map(|request| &request.body["model"]).collect::<Vec<_>>(),
        ["scripted", "tiny", "tiny", "scripted"]
    );
    assert_eq!(requests[1].last_message(), "/undo @a");
    assert_has(requests[1].system_message(), "Use tabs.");
    assert!(["A private request", "write_file"].iter().all(|text| !requests[1].body.to_string().contains(text)));
    assert!(requests[3].last_message().ends_with("]\n<tool_result>\nA number.\n</tool_result>"));
    assert!(!requests[3].body.to_string().contains("4711"));

    assert_eq!(events.iter().filter(|event| event["type"] == "turnEnded").count(), 1);
    let read = events.iter().find(|event| event["event"]["tool"] == "read_file").unwrap();
    assert_eq!([&read["type"], &read["agent"], &read["call"]], [&json!("subagent"), &json!("explore"), &json!(1)]);
    project.helve(&["history", "show", events[0]["conversation"].as_str().unwrap(), "--json"]).prints("4711");
    project.helve(&["history", "show", events[0]["conversation"].as_str().unwrap()]).prints("@explore\n  1> /undo @a");
}

#[test]
fn the_user_addresses_one_by_name_even_if_a_file_has_that_name() {
    let project = Project::new(&[("explore", "A file.\n"), ("a", "4711\n")]);
    let model = ScriptedModel::start(["Found.", "Next.", "File."]);
    assert_eq!(project.ask("@explore, what is in @a?", &model, &[]).exits(0).stdout, "Found.\n");
    project.ask("Now ask @scout.", &model, &["--continue"]).exits(0);
    project.ask("@./explore is what?", &model, &[]).exits(0);
    let requests = model.requests();
    assert!(requests[0].system_message().contains("You are a subagent") && requests[0].last_message().contains("4711"));
    assert!(requests[1].body.to_string().contains("Found.") && !requests[1].body.to_string().contains("4711"));
    assert_has(requests[1].last_message(), "@scout is a subagent");
    assert_has(requests[2].last_message(), "A file.");
    project.ask("@explore", &model, &[]).exits(1).says("what it should do");
}

#[test]
fn several_run_at_once_and_their_writes_are_undone_with_the_turn() {
    // Each command ends only once the other has begun.
    let meet = |own, other| command_call(&format!("touch {own}; until [ -e {other} ]; do sleep 0.01; done"));
    let both = delegate_call("general", "One") + &delegate_call("general", "Two");
    let work = [meet("x", "y") + &write_call("a", "1\n"), meet("y", "x") + &write_call("b", "2\n")];
    let model = ScriptedModel::start([&*both, &work[0], &work[1], "Done.", "Done.", "Both done."]);
    let project = Project::new(&[]);
    project.configure(&json!({ "checkCommand": "echo >> checks" }));
    let run = project.run(&model, ALLOW_ALL).exits(0);
    run.says("  general: ✓ write_file a").says("Created a").says("Created b");
    assert_has(model.requests()[5].last_message(), "[It changed y, b.]");
    assert_eq!(project.read("checks"), "\n");
    project.helve(&["undo"]).exits(0);
    assert!(!project.has("a") && !project.has("b"));
}

#[test]
fn approvals_name_who_asks_and_come_one_at_a_time() {
    let both = delegate_call("general", "One") + &delegate_call("general", "Two");
    let model =
        ScriptedModel::start([&*both, &write_call("a", "1\n"), &write_call("b", "2\n"), "Done.", "Done.", "Both."]);
    let project = Project::new(&[]);
    let mut terminal =
        Terminal::start(&project, &["run", "Go", "--base-url", &model.base_url(), "--model", "scripted"]);
    for answer in ["y", "n"] {
        terminal.expect("asked by general agent");
        terminal.answer(answer);
    }
    terminal.exits(0);
    assert_ne!(project.has("a"), project.has("b"));
}

#[test]
fn a_subagent_has_its_callers_limits_and_no_tool_that_it_lacks() {
    let project = Project::new(&[
        ("../home/agents/lead.md", "---\ntools: delegate, write_file\npermissions: {deny: {write: [a]}}\n---\n"),
        ("../home/agents/hand.md", "---\ntools: write_file, run_command, read_file\n---\n"),
    ]);
    for agent in ["general", "hand"] {
        let work = [write_call("a", "x\n"), command_call("touch a"), write_call(agent, "x\n")];
        let model =
            ScriptedModel::start([&*delegate_call(agent, "Go"), &work[0], &work[1], &work[2], "Partly.", "Partly."]);
        project.run(&model, &["--agent", "lead", "--allow", "writes,commands"]).exits(0);
        assert!(
            !project.has("a") && project.has(agent) && !model.requests()[1].system_message().contains("- read_file")
        );
    }
}

#[test]
fn depth_count_and_failure_are_bounded() {
    let (project, deeper) = (Project::new(&[]), delegate_call("general", "Go"));
    let model = ScriptedModel::start([&*deeper, &deeper, &deeper, "3", "2", "1"]);
    assert_eq!(project.run(&model, &[]).exits(0).stdout, "1\n");
    assert_has(model.requests()[3].last_message(), "delegate may not be used");

    let many: String = (0..25).map(|number| delegate_call("explore", &number.to_string())).collect();
    let model = ScriptedModel::start([&*many].into_iter().chain(["Fine."; 25]));
    project.run(&model, &[]).exits(0);
    assert_eq!(model.requests()[25].last_message().matches("has had 24 subagents").count(), 1);

    let calls = delegate_call("build", "Go") + &deeper;
    let model = ScriptedModel::start([calls.into(), Reply::raw(400, "no luck"), "Alone.".into()]);
    project.run(&model, &[]).exits(0);
    assert_has(
        model.requests()[2].last_message(),
        "There is no subagent \"build\". Use one of: general, explore, scout.",
    );
    assert_has(model.requests()[2].last_message(), "The general agent gave no report.");
}

#[test]
fn subagents_stop_with_their_caller() {
    let deeper = delegate_call("general", "Go");
    let work = write_call("a", "x\n") + &command_call("touch begun; sleep 600");
    let (project, model) = (Project::new(&[]), ScriptedModel::start([&*deeper, &deeper, &work]));
    let child = spawn(&mut project.agent(&model, ALLOW_ALL));
    assert!(eventually(|| project.has("begun")));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    Finished::of(child).exits(130).says("Created a");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn scout_reads_dependencies_sources_and_nothing_beside_them() {
    let (source, login) = ("../user/.cargo/registry/src/dep/lib.rs", "../user/.cargo/credentials.toml");
    let project = Project::new(&[(source, "fn tide() {}\n"), (login, "token\n")]);
    let reads = [source, login].map(|path| read_call(&project.path(path).to_string_lossy())).concat();
    let model = ScriptedModel::start([&*reads, "It has tide."]);
    project.ask("@scout What does dep have?", &model, &[]).exits(0);
    let request = &model.requests()[1];
    assert!(
        request.system_message().contains(".cargo/registry/src") && request.system_message().contains("- fetch_url(")
    );
    assert!(request.last_message().contains("fn tide") && !request.last_message().contains("token"));
}
