//! Tools that the agent is told of on demand. `evals/suites` drives the debuggers themselves.

use helve_evals::ScriptedModel;

use crate::support::{Project, assert_has};

const DESCRIBED: &str = "- trace_values(path, line, watch: JSON list";

#[test]
fn a_group_costs_a_line_until_it_is_loaded() {
    let load = |group: &str| format!("<load_tools><group>{group}</group></load_tools>");
    let model = ScriptedModel::start([
        load("nope"),
        load("debugger"),
        "<list_breakpoints></list_breakpoints>".into(),
        "Done.".into(),
    ]);
    Project::new(&[]).run(&model, &[]).exits(0);
    let requests = model.requests();
    assert_has(requests[0].system_message(), "groups:\n- debugger: breakpoints");
    assert!(!requests[3].system_message().contains("trace_values"));
    assert_has(requests[1].last_message(), "Use one of: debugger, browser");
    assert_has(requests[2].last_message(), DESCRIBED);
    assert_eq!(
        requests[3].last_message(),
        "[list_breakpoints]\n<tool_result>\nYou have no breakpoints.\n</tool_result>"
    );
}

#[test]
fn a_call_to_an_unloaded_tool_runs_and_loads_its_group_once() {
    let project = Project::new(&[("a.py", "x = 1\n")]);
    let add = "<add_breakpoint><path>a.py</path><line>1</line></add_breakpoint>";
    let model = ScriptedModel::start([add, "Done.", add, "Done."]);
    project.run(&model, &[]).exits(0);
    project.run(&model, &["--continue"]).exits(0);
    let requests = model.requests();
    assert_has(requests[1].last_message(), "Added a breakpoint at a.py:1");
    assert_has(requests[1].last_message(), DESCRIBED);
    assert!(!requests[3].last_message().contains(DESCRIBED));
}

#[test]
fn the_debug_agent_starts_with_the_tools_and_keeps_to_the_step_limit() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start(["<get_debugger_state></get_debugger_state>", "Done."]);
    project.ask("It prints 5.", &model, &["--agent", "debug", "--max-steps", "1"]).exits(3);
    project.ask("/debug It prints 5.", &model, &[]).exits(0);
    project.ask("/debug", &model, &[]).exits(1).says("Describe the bug");
    let requests = model.requests();
    assert_has(requests[0].last_message(), DESCRIBED);
    assert!(requests[0].last_message().ends_with("The bug:\nIt prints 5."));
    assert_eq!(requests[0].body, requests[1].body);
}
