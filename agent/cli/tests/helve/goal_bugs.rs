//! The workspace's bugs, from one goal to the next.

use helve_evals::ScriptedModel;
use serde_json::Value;

use crate::support::goals::{after, bug_call, check_call, fix_call, heard};
use crate::support::{ALLOW_ALL, Finished, Project, assert_has, call_of, edit_call, write_call};

/// The test `tests/NAME.sh` passes once `NAME.txt` is good.
fn finding(name: &str) -> String {
    write_call(&format!("tests/{name}.sh"), &format!("grep good {name}.txt\n"))
        + &bug_call(&format!("Bad {name}"), &format!("sh tests/{name}.sh"))
}

fn fixing(name: &str, id: &str) -> String {
    edit_call(&format!("{name}.txt"), "bad", "good") + &fix_call(id)
}

/// BUG-1 is in `oven.txt`, and BUG-2 in `till.txt`.
fn with_bugs(testers: &[&[&str]]) -> Project {
    let project = Project::new(&[("oven.txt", "bad\n"), ("till.txt", "bad\n")]);
    for names in testers {
        project.ask(&format!("/tester {names:?}"), &after(names.iter().map(|name| finding(name))), ALLOW_ALL).exits(0);
    }
    project
}

fn develop(project: &Project, words: &str, model: &ScriptedModel) -> Finished {
    project.ask(&format!("/developer {words}"), model, &[ALLOW_ALL, &["--json", "--continue"]].concat())
}

fn last_board(run: &Finished) -> Value {
    run.events().into_iter().rfind(|event| event["type"] == "goal").unwrap()["board"].clone()
}

#[test]
fn an_area_is_not_green_while_another_of_its_bugs_is_open() {
    let project = with_bugs(&[&["oven", "till"]]);
    let board = last_board(&develop(&project, "BUG-2", &after([fixing("till", "BUG-2")])).exits(0));
    let rows = board["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {}", row["name"], row["standing"]).replace('"', ""));
    assert_eq!(rows.collect::<Vec<_>>(), ["totals failed", "BUG-2 verified", "BUG-1 failed"]);
    assert_has(board["summary"].as_str().unwrap(), "Still open: BUG-1.");
    assert!(!project.report("developer", ".patch").contains("oven"), "a test that must still fail is in the patch");
}

#[test]
fn a_named_bug_is_the_one_that_is_worked_on_whichever_tester_found_it() {
    let project = with_bugs(&[&["oven"], &["till"]]);
    let giving_up = call_of("report_blocked", &serde_json::json!({ "reason": "Later" }));
    develop(&project, "BUG-2", &after([giving_up])).exits(3);
    let model = after([fixing("oven", "BUG-1")]);
    develop(&project, "BUG-1", &model).exits(0).prints("Fixed: BUG-1 (Bad oven).");
    assert!(!heard(&model).contains("Reproduction: sh tests/till.sh"));
    develop(&project, "BUG-7", &after([])).exits(1).prints("no open bug BUG-7. Name one of BUG-2");
    develop(&project, "BUG-2", &after([fixing("till", "BUG-2")])).exits(0).prints("Fixed: BUG-1 (Bad oven), BUG-2");
}

#[test]
fn each_run_has_its_own_report_and_each_bug_its_own_files() {
    let project = with_bugs(&[&["oven", "till"]]);
    let first = last_board(&develop(&project, "BUG-1", &after([fixing("oven", "BUG-1")])).exits(0));
    let scribble =
        write_call("scratch.txt", "x\n") + &call_of("delete_file", &serde_json::json!({ "path": "scratch.txt" }));
    let second = last_board(&develop(&project, "", &after([scribble + &fixing("till", "BUG-2")])).exits(0));
    let [first, second] = [first, second].map(|board| project.read(board["report"]["path"].as_str().unwrap()));
    assert_has(&first, "BUG-2 is still open");
    let touched: Vec<&str> = second.lines().filter_map(|line| line.strip_prefix("- **Files touched:** ")).collect();
    assert_eq!(touched, ["`oven.txt`, `tests/oven.sh`", "`tests/till.sh`, `till.txt`"]);
}

#[test]
fn a_bug_whose_fix_is_undone_is_open_again() {
    let project = with_bugs(&[&["oven"]]);
    for _ in 0..2 {
        develop(&project, "BUG-1", &after([fixing("oven", "BUG-1")])).exits(0).prints("Fixed: BUG-1");
        project.helve(&["undo"]).exits(0);
    }
    project.helve(&["undo"]).exits(0);
    develop(&project, "BUG-1", &after([])).exits(3).prints("None of the recorded bugs reproduces");
}

#[test]
fn undoing_the_second_fix_of_a_file_opens_only_its_bug() {
    let project = Project::new(&[("shop.txt", "oven bad\ntill bad\n")]);
    let finding = |name: &str| bug_call(name, &format!("grep '{name} good' shop.txt"));
    project.ask("/tester", &after([finding("oven") + &finding("till")]), ALLOW_ALL).exits(0);
    let fixing = |name: &str, id| {
        after([edit_call("shop.txt", &format!("{name} bad"), &format!("{name} good")) + &fix_call(id)])
    };
    develop(&project, "BUG-1", &fixing("oven", "BUG-1")).exits(0);
    develop(&project, "BUG-2", &fixing("till", "BUG-2")).exits(0);
    project.helve(&["undo"]).exits(0);
    develop(&project, "BUG-1", &after([])).exits(1).prints("no open bug BUG-1. Name one of BUG-2");
}

#[test]
fn another_bug_excuses_only_a_check_that_failed_before_and_cannot_be_taken_over() {
    let project = with_bugs(&[&["oven", "till"]]);
    project.configure(&serde_json::json!({ "checkCommand": "sh tests/oven.sh && sh tests/till.sh" }));
    project.write("sign.txt", "open\n");
    let taking_over = bug_call("Mine", "sh tests/till.sh") + &bug_call("Bad oven", "sh tests/oven.sh");
    let breaking = check_call("totals", "grep open sign.txt") + &edit_call("sign.txt", "open", "shut");
    let replies =
        [taking_over, breaking + &fixing("oven", "BUG-1"), "Done.".into(), edit_call("sign.txt", "shut", "open")];
    let model = after(replies);
    develop(&project, "BUG-1", &model).exits(0).prints("its check fails for BUG-2");
    for part in ["on record already, as BUG-2", "totals: `grep open sign.txt` fails"] {
        assert_has(&heard(&model), part);
    }
}
