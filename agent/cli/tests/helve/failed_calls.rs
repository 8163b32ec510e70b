//! A wrong call costs only itself, and the calls that may have built on it.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::{Project, WRITES, assert_has, call_of, command_call, edit_call, read_call, write_call};

const ALLOW_WITH_JSON: [&str; 3] = ["--allow", "writes,commands", "--json"];

fn account_of(project: &Project, model: &ScriptedModel) -> Value {
    project.run(model, &ALLOW_WITH_JSON).exits(0).events().pop().unwrap()["account"].take()
}

#[test]
fn calls_before_a_slip_run_and_after_it_only_reads_do() {
    let slips = [
        ("<read_file><path>a</path><colour>red</colour></read_file>".to_owned(), "has no argument <colour>"),
        ("<read_file><start_line>2</start_line></read_file>".to_owned(), "has no <path>"),
        ("<read_file><path>a</path><start_line>two</start_line></read_file>".to_owned(), "start_line"),
        ("<serach>\n<pattern>a</pattern>\n</serach>".to_owned(), "There is no tool serach. The nearest is search."),
        ("<tool_call>{\"name\": \"reed_file\", \"arguments\": {}}</tool_call>".to_owned(), "The nearest is read_file."),
        ("<bash>touch ran</bash>".to_owned(), "The nearest is run_command."),
        ("<glob>**/*.py</glob>".to_owned(), "The nearest is list_files."),
        ("<Task><prompt>Look</prompt></Task>".to_owned(), "There is no tool Task."),
        (edit_call("a", "absent", "x"), "Error: "),
    ];
    for (slip, problem) in slips {
        let project = Project::new(&[("a", "tide\n")]);
        let calls =
            [write_call("before", "x\n"), slip, write_call("after", "x\n"), read_call("a"), command_call("touch ran")];
        let model = ScriptedModel::start([calls.join("\n"), "Done.".to_owned()]);
        let account = account_of(&project, &model);
        assert_eq!(["before", "after", "ran"].map(|file| project.has(file)), [true, false, false], "{problem}");
        let results = model.requests()[1].last_message().to_owned();
        assert_eq!(results.matches("<tool_result>").count(), 5, "{results}");
        for part in
            [problem, "[write_file after]\n<tool_result>\nError: Skipped", "[run_command touch ran]", "tide\n</"]
        {
            assert_has(&results, part);
        }
        assert!(account["failed"].as_array().unwrap().iter().any(|failure| failure["path"] == "after"), "{account}");
    }
}

#[test]
fn a_rejection_skips_later_writes_and_a_failing_command_or_read_does_not() {
    let project = Project::new(&[]);
    let model =
        ScriptedModel::start([read_call("absent") + &command_call("false") + &write_call("a", "x\n"), "Done.".into()]);
    project.run(&model, &ALLOW_WITH_JSON).exits(0);
    let model = ScriptedModel::start([command_call("true") + &write_call("b", "x\n"), "Done.".into()]);
    project.run(&model, WRITES).exits(0);
    assert!(project.has("a") && !project.has("b"));
}

#[test]
fn nothing_runs_where_it_is_not_certain_that_the_earlier_call_was_whole() {
    let project = Project::new(&[]);
    let broken = "<read_file><colour>red</colour></read_file>";
    let holds_marks = write_call("a", &format!("Say:\n</content>\n</write_file>\n{broken}\nThe end.\n"));
    let cut_off = Reply::text(write_call("b", "x\n") + "\n" + broken).finish_reason(Some("length"));
    project.run(&ScriptedModel::start([holds_marks.into(), cut_off, "Done.".into()]), &ALLOW_WITH_JSON).exits(0);
    assert!(!project.has("b") && (!project.has("a") || project.read("a").contains("The end.")));
}

#[test]
fn the_account_leaves_out_a_failure_that_a_later_call_made_good() {
    let project = Project::new(&[("a", "one\n"), ("b", "one\n")]);
    let model = ScriptedModel::start([
        "<edit_file><colour>red</colour></edit_file>".to_owned(),
        edit_call("./a", "absent", "two"),
        edit_call("b", "absent", "two"),
        edit_call("a", "one", "two"),
        edit_call("b", "one", "something else"),
        "Done.".to_owned(),
    ]);
    let failed = account_of(&project, &model)["failed"].take();
    assert_eq!(failed.as_array().unwrap().iter().map(|failure| &failure["path"]).collect::<Vec<_>>(), ["b"]);
}

#[test]
fn reads_run_side_by_side_and_each_result_names_its_call() {
    let project = Project::new(&[("a", "one\ntwo\n"), ("b", "three\n")]);
    let range = call_of("read_file", &json!({ "path": "a", "start_line": 2 }));
    let model =
        ScriptedModel::start([range + &read_call("b") + &write_call("c", "x\n") + &read_call("c"), "Done.".into()]);
    let events = project.run(&model, &ALLOW_WITH_JSON).exits(0).events();
    let order = events.iter().filter_map(|event| event["type"].as_str()?.strip_prefix("call"));
    assert_eq!(order.map(|end| &end[..1]).collect::<String>(), "SSEESESE");
    let results = model.requests()[1].last_message().to_owned();
    assert!(results.starts_with("[read_file a start_line=2]\n<tool_result>\n"), "{results}");
    assert_has(&results, "[read_file b]\n<tool_result>\nthree\n</tool_result>");
}
