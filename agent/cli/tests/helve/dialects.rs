//! What the agent makes of replies that stray from the taught format.

use helve_evals::{Reply, ScriptedModel};
use serde_json::json;

use crate::support::{Project, WRITES, assert_has, edit_call, read_call, write_call};

#[test]
fn a_call_in_another_format_runs_and_is_remembered_as_taught() {
    let call = r#"<tool_call>{"name": "Read", "arguments": {"file_path": "a.txt"}}</tool_call>"#;
    let model = ScriptedModel::start([call, "Done."]);
    Project::new(&[("a.txt", "one\n")]).run(&model, &[]).exits(0);
    let request = &model.requests()[1];
    assert_eq!(request.messages().iter().nth_back(1).unwrap()["content"], read_call("a.txt"));
    assert_has(request.last_message(), "one");
}

#[test]
fn a_reply_is_dropped_where_it_invents_a_result_even_if_it_never_ends() {
    let endless = Reply::text(format!("{}\n<tool_result>\nseven", read_call("a.txt"))).then_stall();
    let model = ScriptedModel::start([endless, "Done.".into()]);
    Project::new(&[("a.txt", "one\n")]).run(&model, &[]).exits(0).never_says("seven");
    let request = &model.requests()[1];
    assert!(!request.body.to_string().contains("seven"));
    assert_has(request.last_message(), "one");
}

#[test]
fn an_elision_that_nobody_reviewed_is_pointed_out_to_both_sides() {
    let project = Project::new(&[("a.js", "one\ntwo\n")]);
    let write = write_call("a.js", "one\ntwo\n// ... rest of file unchanged\n");
    let model = ScriptedModel::start([&*read_call("a.js"), &write, "Done."]);
    project.run(&model, WRITES).exits(0).says("a.js: The line `// ... rest of file unchanged` looks like");
    assert_has(model.requests()[2].last_message(), "If text is missing, put it back.");
}

#[test]
fn a_passage_that_is_there_with_each_line_ending_counts_twice() {
    let project = Project::new(&[("a.txt", "x\ny\nx\r\ny\r\n")]);
    let model = ScriptedModel::start([&*edit_call("a.txt", "x\ny", "z"), "No."]);
    project.run(&model, WRITES);
    assert_has(model.requests()[1].last_message(), "occurs 2 times");
    assert_eq!(project.read("a.txt"), "x\ny\nx\r\ny\r\n");
}

#[test]
fn whole_word_passes_over_longer_names() {
    let project = Project::new(&[("a.py", "sum(sum_all, résum, a.sum)\n")]);
    let rename = |old: &str| {
        let arguments =
            json!({ "path": "a.py", "old_text": old, "new_text": "add", "replace_all": true, "whole_word": true });
        project.call("edit_file", &arguments, WRITES)
    };
    rename("sum").exits(0).prints("2 places");
    rename("sum").prints("only as part of longer names");
    rename("add").prints("are the same");
    assert_eq!(project.read("a.py"), "add(sum_all, résum, a.add)\n");
}
