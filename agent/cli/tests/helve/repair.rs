//! A small model's bug fix, in which Helve takes the steps.

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::services::small;
use crate::support::{ALLOW_ALL, COMMANDS, Project, WRITES, assert_has, command_call, edit_call, read_call};

const TEST: &str = "python3 test_sums.py";
const REQUEST: &str = "`python3 test_sums.py` fails.";
const SUMS: &str = "def add(a, b):\r\n    \"\"\"The sum.\"\"\"\r\n    return a - b\r\n";

fn project() -> Project {
    Project::new(&[
        ("sums.py", SUMS),
        ("test_sums.py", "from sums import add\nassert add(1, 2) == 3\nassert add(2, 3) == 5\n"),
    ])
}

fn returning(value: &str) -> String {
    format!("```python\ndef add(a, b):\n    return {value}\n```")
}

fn prompts(model: &ScriptedModel) -> Vec<String> {
    model.requests().iter().map(|request| request.last_message().to_owned()).collect()
}

#[test]
fn the_model_sees_the_failure_and_its_function_is_put_in_place_and_tested() {
    let (project, model) = (project(), small(&["repair", &returning("a + b")]));
    let said = project.ask(REQUEST, &model, ALLOW_ALL).exits(0).says("Changed sums.py  +1 −1").says("The check passed");
    said.prints("I changed `add` in sums.py, and `python3 test_sums.py` now passes.");
    assert_eq!(project.read("sums.py"), SUMS.replace('-', "+"));
    let prompt = &prompts(&model)[1];
    assert!(prompt.contains("return a - b") && prompt.contains("assert add(1, 2) == 3") && !prompt.contains("sandbox"));
    project.helve(&["undo"]).exits(0);
    assert_eq!(project.read("sums.py"), SUMS);
}

#[test]
fn a_try_builds_on_one_that_changed_the_failure_and_then_the_files_are_restored() {
    let replies = ["repair".into(), returning("3"), returning("a * b"), "It is correct.".into(), returning("b + a")];
    let (project, model) = (project(), small(&replies.each_ref().map(String::as_str)));
    project.ask(REQUEST, &model, ALLOW_ALL).exits(0).says("Changed sums.py  +1 −1");
    let prompts = prompts(&model);
    assert!(prompts[2].contains("return 3") && prompts[2].contains("add(2, 3)"));
    assert_has(&prompts[3], "return a - b");
    assert!(prompts[4].contains("The sum.") && !prompts[4].contains("return"));
}

#[test]
fn failed_tries_are_bounded_and_leave_the_files_as_they_were() {
    let tries: Vec<String> = (10..30).map(|number| returning(&number.to_string())).collect();
    let replies: Vec<&str> = ["repair"].into_iter().chain(tries.iter().map(String::as_str)).collect();
    let (project, model) = (project(), small(&replies));
    project.ask(REQUEST, &model, ALLOW_ALL).exits(3).prints("still failed after 10 tries").says("No files changed");
    assert_eq!(project.read("sums.py"), SUMS);
    let temperatures: Vec<_> = model.requests().iter().map(|request| request.body["temperature"].clone()).collect();
    assert_eq!([&temperatures[1], &temperatures[10]], [&json!(0), &json!(0.8)]);
}

#[test]
fn the_bug_is_found_through_imports_and_a_test_or_a_denied_file_is_neither_shown_nor_changed() {
    let test = "from shop.cart import total\ndef check():\n    assert total([1, 2]) == 3\ncheck()\n";
    let cart = "from sums import add\nfrom vault import fee\ndef total(pair):\n    return add(*pair) + fee()\n";
    let project = Project::new(&[
        ("test_sums.py", test),
        ("shop/cart.py", cart),
        ("sums.py", SUMS),
        ("vault.py", "def fee():\n    return 0  # private\n"),
        ("other.py", "def unrelated():\n    pass\n"),
    ]);
    project.configure(&json!({ "permissions": { "ask": { "read": ["vault.py"] } } }));
    let model = small(&["repair", "```\ndef check():\n    pass\n```"]);
    project.ask(REQUEST, &model, &[ALLOW_ALL, &["--max-steps", "1"]].concat()).exits(3);
    assert!(prompts(&model).iter().all(|prompt| !prompt.contains("private")));

    project.configure(&json!({}));
    let model = small(&["repair", "```\ndef check():\n    pass\n```", &returning("a + b")]);
    project.ask(REQUEST, &model, ALLOW_ALL).exits(0);
    let prompt = &prompts(&model)[1];
    assert!(prompt.contains("def total") && prompt.contains("def add") && !prompt.contains("unrelated"));
    assert_eq!(project.read("test_sums.py"), test);
}

#[test]
fn in_a_large_file_common_method_names_do_not_crowd_out_what_the_test_calls() {
    let classes = (0..40).map(|n| format!("class C{n}:\n    def get(self):\n        return '{}'\n", "x".repeat(200)));
    let test = "from sums import *\ndef test_sum():\n    three = add(1, 2)\n    assert {3: 1}.get(three)\ntest_sum()\n";
    let project =
        Project::new(&[("sums.py", &(classes.collect::<String>() + &SUMS.replace('\r', ""))), ("test_sums.py", test)]);
    let model = small(&["repair", &returning("a + b")]);
    project.ask(REQUEST, &model, ALLOW_ALL).exits(0).says("Changed sums.py  +1 −1");
    assert!(prompts(&model)[1].contains("def add") && !prompts(&model)[1].contains("def get"));
}

#[test]
fn a_command_must_come_from_the_request_and_needs_the_usual_permission() {
    let project = project();
    let model = small(&["repair", "touch made", "No idea.", "No idea."]);
    project.ask("Mach, dass test_sums.py klappt.", &model, ALLOW_ALL);
    assert!(model.requests().len() >= 2 && !project.has("made"));

    let model = small(&["repair", "Run this:\n```sh\npython3 test_sums.py\n```", &returning("a + b")]);
    project.ask("Mach, dass python3 test_sums.py klappt.", &model, COMMANDS).exits(3).prints("has not passed");
    assert_eq!(project.read("sums.py"), SUMS);

    let model = small(&["repair", "No idea.", "No idea."]);
    project.ask(REQUEST, &model, WRITES);
    assert!(model.requests().len() >= 2 && prompts(&model).iter().all(|prompt| !prompt.contains("AssertionError")));
}

#[test]
fn the_users_command_counts_before_one_that_the_model_makes_up() {
    for (request, answer, expected) in [
        ("Since Monday python3 -B test_sums.py, our gate, is red.", "sh test_sums.py", "python3 -B test_sums.py"),
        ("Since Monday python3 test_sums.py is red.", "No idea.", TEST),
        ("Please make test_sums.py pass.", "python3 -u test_sums.py", "python3 -u test_sums.py"),
        ("Please make test_sums.py pass.", "python3 -m pytest test_sums.py", TEST),
    ] {
        let model = small(&["repair", answer, &returning("a + b")]);
        project().ask(request, &model, ALLOW_ALL).exits(0).prints(&format!("`{expected}` now passes"));
    }
}

#[test]
fn a_failing_check_starts_a_repair_only_if_one_is_asked_for_and_is_never_a_success() {
    let project = project();
    project.configure(&json!({ "checkCommand": TEST }));
    let model = small(&["other", "It adds."]);
    project.ask("What is this for?", &model, ALLOW_ALL).exits(3).prints("It adds.").says("The check still fails");
    assert_eq!(project.read("sums.py"), SUMS);

    project.ask("Something is wrong.", &small(&["repair", &returning("a + b")]), WRITES).exits(0);
    let model = small(&["It adds."]);
    project.ask("What is this for?", &model, ALLOW_ALL).exits(0);
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_failure_that_leads_to_no_code_is_left_to_the_tools_and_must_still_pass() {
    let project = Project::new(&[("size", "1\n")]);
    let request = "`grep 2 size` fails.";
    project.ask(request, &small(&["repair", "Fine.", "Fine."]), ALLOW_ALL).exits(3);
    project
        .ask(request, &small(&["repair", &edit_call("size", "1", "2"), "Done."]), ALLOW_ALL)
        .exits(0)
        .says("The check passed");
}

#[test]
fn a_requested_command_that_the_model_leaves_failing_is_no_success_whatever_it_says() {
    let project = project();
    let (run, fix) = (command_call(TEST), edit_call("sums.py", "a - b", "a + b"));
    let model = small(&["other", &run, "The test has passed."]);
    project.ask(REQUEST, &model, ALLOW_ALL).exits(3).says("The check still fails");

    let model = small(&["other", &command_call("false"), "It is wrong."]);
    project.ask(REQUEST, &model, ALLOW_ALL).exits(0);

    let model = small(&["other", &run, &read_call("sums.py"), &fix, "Done."]);
    project.ask(REQUEST, &model, ALLOW_ALL).exits(0).says("The check passed");
}

#[test]
fn a_larger_model_is_asked_nothing_aside() {
    let model = ScriptedModel::start(["Hm."]);
    project().ask(REQUEST, &model, ALLOW_ALL).exits(0).never_says("check");
    assert_eq!(model.requests().len(), 1);
}
