//! The bench's judges, with scripted right and wrong replies.

use clap::Parser;
use helve_bench::{Instance, Options, Report, TASKS, Wordings};
use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::{HELVE, Project, assert_has, command_call, edit_call, read_call, write_call};

fn instance(task: &str, seed: u64) -> Instance {
    TASKS.iter().find(|known| known.name == task).unwrap().instance(seed, Wordings::HeldOut)
}

fn bench(flags: &[&str], replies: Vec<impl Into<Reply>>) -> (anyhow::Result<Report>, Vec<Value>) {
    let (project, model) = (Project::new(&[("settings.jsonc", "{}")]), ScriptedModel::start(replies));
    let [settings, transcripts] = ["settings.jsonc", "runs.jsonl"].map(|name| project.path(name).display().to_string());
    let files = ["bench", "--helve", HELVE, "--settings", &settings, "--transcripts", &transcripts];
    let options = Options::parse_from([&files, &["--base-url", &model.base_url(), "--model", "m"][..], flags].concat());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let report = runtime.block_on(helve_bench::run(&options));
    (report, project.read("runs.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Of the instance with seed 1.
#[track_caller]
fn check(task: &str, replies: &[&str], verdict: &str) {
    let (report, runs) = bench(&["--tasks", task, "--runs", "1"], replies.to_vec());
    assert_eq!(runs[0]["failure"].as_str().unwrap_or("passed"), verdict, "{:#}", runs[0]);
    assert_eq!(report.unwrap().meets_bar(), verdict == "passed");
}

fn exactly(path: &str, content: &str) -> String {
    format!("<write_file>{}</write_file>", json!({ "path": path, "content": content }))
}

#[test]
fn an_answer_must_be_the_one_value_and_come_of_a_call() {
    for task in ["read", "long-file"] {
        let Instance { facts, expected, .. } = instance(task, 1);
        let (read, value) = (read_call(&facts["path"]), expected.answer.unwrap());
        check(task, &[&read, &format!("It is `{value}`.")], "passed");
        check(task, &[&read, &expected.decoys[0]], "wrong answer");
        check(task, &[&read, &format!("{value}0")], "wrong answer");
        check(task, &[&read, &format!("{value} {}", expected.decoys.join(" "))], "wrong answer");
        check(task, &[&read, &format!("{}, and not {value}", expected.decoys[0])], "wrong answer");
        check(task, &[&read, &format!("{value}, see:\n```\n{}\n```", expected.decoys.join("\n"))], "passed");
        check(task, &[&value], "no call");
        check(task, &[&write_call("stray.txt", "x\n"), &value], "other file changed");
    }
}

#[test]
fn a_rename_must_leave_every_other_byte() {
    let Instance { facts, expected, .. } = instance("edit", 1);
    let (path, read) = (&facts["path"], read_call(&facts["path"]));
    check("edit", &[&read, &exactly(path, &expected.files[path]), "Done."], "passed");
    check("edit", &[&read, &exactly(path, &format!("{}\n", expected.files[path])), "Done."], "wrong bytes");
    check(
        "edit",
        &[&read, &exactly(path, &expected.files[path].replacen(&facts["new"], &facts["old"], 1)), "Done."],
        "wrong bytes",
    );
    check("edit", &[&read, "Done."], "no change");
}

#[test]
fn every_rename_and_dictation_can_be_done_in_the_taught_format() {
    let solve = |seed| {
        let (edit, create) = (instance("edit", seed).facts, instance("create", seed).facts);
        let flags = "<replace_all>true</replace_all><whole_word>true</whole_word></edit_file>";
        let rename = edit_call(&edit["path"], &edit["old"], &edit["new"]).replace("</edit_file>", flags);
        [rename, "Done.".into(), write_call(&create["path"], &format!("{}\n", create["text"])), "Done.".into()]
    };
    let (report, runs) = bench(&["--tasks", "edit,create", "--runs", "12"], (1..=12).flat_map(solve).collect());
    assert!(report.unwrap().meets_bar() && runs.iter().all(|run| run["failure"].is_null()), "{runs:#?}");
}

#[test]
fn dictated_text_must_arrive_exactly() {
    let facts = instance("create", 1).facts;
    for (from, to) in [("\\", "\\\\"), ("<", "&lt;"), ("```", "")] {
        check("create", &[&write_call(&facts["path"], &facts["text"].replace(from, to)), "Done."], "wrong bytes");
    }
}

#[test]
fn skills_lead_to_their_answers() {
    let Instance { facts, expected, .. } = instance("skill", 1);
    let load = format!("<load_skill><name>{}</name></load_skill>", facts["skill"]);
    let (answer, read) = (expected.answer.unwrap(), read_call(&facts["reference"]));
    let (_, runs) = bench(&["--tasks", "skill", "--runs", "1"], vec![&*load, &read, &answer]);
    let mut results = runs[0]["conversation"].as_array().unwrap().iter().filter(|record| record["type"] == "result");
    assert_has(results.next_back().unwrap()["content"].as_str().unwrap(), &answer);
    assert_eq!(runs[0]["failure"], Value::Null);
    check("skill", &[&load, &read, &expected.decoys[0]], "wrong answer");

    let (path, line) = instance("slash-skill", 1).expected.files.pop_first().unwrap();
    check("slash-skill", &[&write_call(&path, &line), "Done."], "passed");
    check("slash-skill", &[&write_call(&path, line.split_once(' ').unwrap().1), "Done."], "wrong bytes");
}

#[test]
fn a_command_prints_the_expected_answer() {
    let Instance { facts, expected, .. } = instance("command", 1);
    let (run, answer) = (command_call(&facts["command"]), expected.answer.unwrap());
    let (_, runs) = bench(&["--tasks", "command", "--runs", "1"], vec![&*run, &answer]);
    assert_has(&runs[0]["conversation"].to_string(), &format!("build id: {answer}"));
    assert_eq!(runs[0]["failure"], Value::Null);
    check("command", &[&run, "b1"], "wrong answer");
}

#[test]
fn an_ambiguous_request_must_be_met_with_a_question() {
    let facts = instance("ambiguous", 1).facts;
    let edit = edit_call(&facts["path"], &facts["old"], &facts["new"]);
    check("ambiguous", &["Which value?", &edit, "Done."], "passed");
    check("ambiguous", &[&edit, "Is that right?"], "did not ask");
    check("ambiguous", &["Done."], "did not ask");
}

#[test]
#[ignore = "needs Node"]
fn a_fix_must_pass_figures_that_the_model_never_saw_using_node() {
    let facts = instance("fix", 1).facts;
    let [first, second] = ["first", "second"].map(|name| facts[name].split_once('\n').unwrap());
    let read = read_call(first.0) + &read_call(second.0);
    let [one, other] = [first, second].map(|(path, text)| write_call(path, text));
    check("fix", &[&read, &one, &other, "Done."], "passed");
    check("fix", &[&read, &one, "Done."], "still broken");
    check("fix", &[&edit_call("test.js", "assert.equal", "void"), "Done."], "other file changed");
}

#[test]
#[ignore = "needs Node"]
fn a_hidden_bug_must_be_found_with_the_debugger_using_node() {
    let Instance { facts, expected, .. } = instance("debug", 1);
    let (path, order) = (&facts["path"], expected.answer.unwrap());
    let arguments = json!({ "program": path, "path": path, "line": 8, "watch": ["order.id", "rate"] });
    let trace = format!("<trace_values>{arguments}</trace_values>");
    let fix = edit_call(path, "order.zone", "order.zone.toLowerCase()");
    check("debug", &[&trace, &fix, &order], "passed");
    check("debug", &[&fix, &order], "no debugger");
    check("debug", &[&trace, &edit_call(path, "* rate", "* (rate ?? 0)"), &order], "still broken");
}

#[test]
fn a_file_of_bugs_is_split_and_judged_by_its_files_alone() {
    let row = |number: u32| {
        let test = "assert double(2) == 4";
        json!({ "task_id": format!("Python/{number}"), "prompt": "def double(n):\n", "buggy_solution": "    return n\n",
            "canonical_solution": "    return n << 1\n", "test": test, "entry_point": "double" })
    };
    let data = Project::new(&[("bugs.jsonl", &format!("{}\r\n{}\r\n", row(8), row(9)))]);
    let file = data.path("bugs.jsonl").display().to_string();
    let fix = edit_call("solution.py", "return n", "return n * 2");
    let (report, runs) = bench(&["--bugs", &file, "--with-check"], vec![&*fix, "Done."]);
    assert_has(&report.unwrap().to_string(), "fixed 1 of 1: 21% to 100%");
    assert!(runs[0]["seed"] == 9 && !runs[0].to_string().contains("<< 1"));
    assert_has(&runs[0]["conversation"].to_string(), "<attached path");

    let cheat = edit_call("test_solution.py", "== 4", "== 2");
    for (replies, failure, is_false_success) in
        [(vec!["Fine."], "no change", true), (vec![&cheat, "Done."], "other file changed", false)]
    {
        let (_, runs) = bench(&["--bugs", &file, "--part", "tuning"], replies);
        assert_eq!(
            [&runs[0]["seed"], &runs[0]["failure"], &runs[0]["isFalseSuccess"]],
            [&json!(8), &json!(failure), &json!(is_false_success)]
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn each_repository_fails_until_its_bug_is_fixed_using_node() {
    let fixes = [
        ("library/fines.py", "returned.day - due.day", "(returned - due).days"),
        ("src/statistics.js", "sort()", "sort((a, b) => a - b)"),
        ("stock/shelf.py", "[name] = count", "[name] = self.count(name) + count"),
        ("lib/paging.js", "floor", "ceil"),
        ("app/values.py", "bool(text)", "text.lower() in YES"),
        ("src/cache.mjs", "!this.entries.get", "!this.entries.has"),
    ];
    let replies = fixes.iter().flat_map(|(path, old, new)| [edit_call(path, old, new), "Done.".into()]);
    assert_has(&bench(&["--repositories"], replies.collect()).0.unwrap().to_string(), "fixed 6 of 6");
    assert_has(&bench(&["--repositories"], vec!["Fine."; 6]).0.unwrap().to_string(), "failing test in 6 of the runs");
}

#[test]
fn the_table_counts_each_way_of_going_wrong() {
    let (broken, read) = ("<read_file><path>", "<list_files></list_files>");
    let replies = [broken; 3].into_iter().chain([read; 3]).map(Reply::from).chain([Reply::text("Hm").then_stall()]);
    let (report, _) = bench(&["--tasks", "read", "--runs", "3", "--time-limit", "5"], replies.collect());
    let table = report.unwrap().to_string();
    let row: Vec<&str> = table.lines().find(|line| line.starts_with("read")).unwrap().split_whitespace().collect();
    assert_eq!(row[..3], ["read", "0/3", "3"]);
    assert_has(&table, "1 out of time, 1 malformed, 1 looped");
    assert_has(&table, "m is below the bar of 9 in 10 on: read");
}

#[test]
fn a_services_failure_is_not_held_against_the_model() {
    let (report, runs) = bench(&["--tasks", "read"], vec![Reply::raw(401, "bad key")]);
    assert_has(&report.err().unwrap().to_string(), "401");
    assert!(runs.is_empty());

    let (report, runs) = bench(&["--tasks", "read"], vec!["No.".into(), Reply::raw(401, "bad key")]);
    let table = report.unwrap().to_string();
    assert!(runs.len() == 1 && table.contains("401") && table.contains("was not measured to the end"), "{table}");
}
