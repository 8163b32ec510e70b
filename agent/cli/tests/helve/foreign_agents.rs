//! Agents' files that were written for Claude Code, Copilot and opencode.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::{ALLOW_ALL, Project, WRITES, call_of, command_call, edit_call, read_call, write_call};

fn with_agent(file: &str, fields: &str) -> Project {
    let agent = format!("---\nname: Their Name\ndescription: Checks\n{fields}\n---\nCheck.\n");
    Project::new(&[(&format!(".helve/agents/{file}"), &agent), ("a", "kiwi\n"), ("b", "old\n")])
}

/// Which of reading, editing, creating, `touch` and `mkdir` it gets done, with all allowed in advance.
fn abilities(project: &Project) -> String {
    let calls =
        [edit_call("b", "old", "new"), write_call("c", "x\n"), command_call("touch d"), command_call("mkdir e")];
    let model = ScriptedModel::start([read_call("a")].into_iter().chain(calls).chain(["Done.".into()]));
    project.ask("@checker Go", &model, ALLOW_ALL).exits(0);
    let has_read = model.requests()[1].last_message().contains("kiwi");
    let done = [has_read, project.read("b") == "new\n", project.has("c"), project.has("d"), project.has("e")];
    let names = ["read", "edit", "create", "touch", "mkdir"].into_iter().zip(done).filter(|(_, is_done)| *is_done);
    names.map(|(name, _)| name).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_agent_can_do_what_its_file_meant_and_no_more() {
    for (file, fields, meant) in [
        ("checker.md", "tools: Read, Grep, Glob", "read"),
        ("checker.md", "tools: Read, Edit, Bash, mcp__db__query", "read edit touch mkdir"),
        ("checker.md", "tools: Read, Bash(git diff, git log)", "read"),
        ("checker.md", "disallowedTools: Write, Edit, Bash(mkdir:*)", "read touch"),
        ("checker.md", "permissionMode: plan", "read"),
        ("checker.md", "tools: Read, Write, Bash\nhooks:\n  PreToolUse: [check]", "read"),
        ("checker.agent.md", "tools: ['search/codebase', 'edit/editFiles', 'problems', 'files/*']", "read edit create"),
        (
            "checker.agent.md",
            "tools: ['search', 'execute/runInTerminal', 'read/terminalLastCommand']",
            "read touch mkdir",
        ),
        ("checker.agent.md", "tools: ['*']", "read edit create touch mkdir"),
        ("team/checker.md", "tools:\n  write: false\n  bash: false", "read"),
        ("checker.md", "tools: { '*': false, read: true, edit: true }", "read edit"),
        ("checker.md", "permission:\n  edit: deny\n  bash:\n    'mkdir*': deny", "read touch"),
        ("checker.md", "permission:\n  bash: { '*': deny, 'touch *': allow }\n  edit: { c: ask }", "read edit"),
        ("checker.md", "permission: { '*': deny, read: allow }", "read"),
        ("checker.md", "permissions:\n  bash: ask\n  edit: { '**/*': deny }", "read"),
        ("checker.md", "permissions:\n- { action: shell, resource: '*', effect: deny }", "read edit create"),
    ] {
        assert_eq!(abilities(&with_agent(file, fields)), meant, "{fields}");
    }
}

#[test]
fn a_denial_of_a_servers_tool_or_of_a_path_is_never_narrowed() {
    let server = json!({ "command": env!("CARGO_BIN_EXE_helve"), "args": ["mcp", "--stdio"] });
    for (fields, is_read) in
        [("", true), ("disallowedTools: mcp__*", false), ("permission: { own_read_file: deny }", false)]
    {
        let project = with_agent("checker.md", fields);
        project.configure(&json!({ "mcpServers": { "own": server } }));
        let model = ScriptedModel::start([call_of("own__read_file", &json!({ "path": "a" })), "Done.".into()]);
        project.ask("@checker Go", &model, ALLOW_ALL).exits(0);
        assert_eq!(model.requests()[1].last_message().contains("kiwi"), is_read, "{fields}");
    }
    let project = with_agent("checker.md", "permission:\n  edit: { 'docs/*.md': deny }");
    let writes = ["docs/a.md", "docs/deep/b.md", "docs/c.txt"];
    let model = ScriptedModel::start(writes.map(|path| write_call(path, "x\n")).into_iter().chain(["Done.".into()]));
    project.ask("@checker Go", &model, WRITES).exits(0);
    assert_eq!(writes.map(|path| project.has(path)), [false, false, true]);
}

#[test]
fn in_claude_codes_folder_an_agent_goes_by_its_name() {
    let agent = |name: &str| format!("---\nname: {name}\ndescription: Checks\n---\nCheck.\n");
    let project = Project::new(&[
        (".claude/agents/a/main.md", &agent("one-reader")),
        (".claude/agents/b/main.md", &agent("other-reader")),
    ]);
    project.configure(&json!({ "agentFolders": [".claude/agents"] }));
    project.helve(&["agents"]).exits(0).prints("one-reader").prints("other-reader");
}

#[test]
fn its_model_is_used_only_if_the_service_lists_it() {
    for (name, used, is_warned) in [
        ("inherit", "scripted", false),
        ("sonnet", "scripted", true),
        ("['GPT-5 (copilot)', 'o3']", "scripted", true),
        ("their-service/listed", "listed", false),
    ] {
        let project = with_agent("checker.md", &format!("tools: Read\nmodel: {name}"));
        let model = ScriptedModel::start(["Done."; 2]).with("/v1/models", json!({ "data": [{ "id": "listed" }] }));
        let stderr = project.ask("@checker Go", &model, &[]).exits(0).stderr;
        assert_eq!((&model.requests()[0].body["model"], stderr.contains("does not list")), (&json!(used), is_warned));
    }
}

#[test]
fn one_that_is_disabled_or_left_with_no_tool_is_skipped() {
    with_agent("v1.2.md", "disable: true").helve(&["agents"]).says("Skipped the agent v1-2").says("it is disabled");
    with_agent("checker.md", "tools: WebSearch").helve(&["agents"]).says("none of its tools, \"WebSearch\"");
}
