use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::acp::Editor;
use crate::support::goals::{
    PRICE, TOTAL_TEST, after, bug_call, check_call, fix_call, good_developer, good_tester, heard, shop,
};
use crate::support::pty::Terminal;
use crate::support::{
    ALLOW_ALL, Project, Running, assert_has, call_of, command_call, edit_call, eventually, read_call, spawn, write_call,
};

fn tested_shop() -> Project {
    let project = shop();
    project.ask("/tester prices", &good_tester(), ALLOW_ALL).exits(0);
    project
}

#[test]
fn a_bug_goes_from_tester_to_a_verified_fix_and_a_patch() {
    let project = shop();
    let flags = [ALLOW_ALL, &["--agent", "tester"]].concat();
    project
        .ask("prices", &good_tester(), &flags)
        .exits(0)
        .prints("Verified: 1 bug reproduced, and 1 check run. Not covered: 1 area.");
    let report = project.report("tester", ".md");
    for part in [
        "### BUG-1: The total adds",
        "**Status:** open",
        "**Severity:** high",
        "**To reproduce:** `sh tests/total.sh`",
        "**Expected:** 3 at 4 cost 12",
        "**Actual:** They cost 7",
        "**Proposed fix:** Multiply",
        "**Files touched:** `tests/total.sh`",
        "got 7",
        "- currency: `sh tests/currency.sh`, exit status 0 (E",
        "only its exit status is known",
        "## Not covered\n\n- totals: nothing but its bugs was checked.\n- Windows: There is none here",
    ] {
        assert_has(&report, part);
    }

    let developer = good_developer();
    let run = project.ask("/developer", &developer, ALLOW_ALL).exits(0);
    run.prints("Verified: 1 bug failed before the fix and not after")
        .prints("the workspace is not in a git repository");
    assert_has(developer.requests()[0].last_message(), "BUG-1, The total adds:\nReproduction: sh tests/total.sh");
    let report = project.report("developer", ".md");
    for part in [
        "**Status:** fixed",
        "**Fix made:** It added",
        "**Files touched:** `price.sh`, `tests/total.sh`",
        "got 7",
        "got 12",
    ] {
        assert_has(&report, part);
    }
    assert_has(&project.report("developer", ".patch"), "-  echo $(($1 + $2))\n+  echo $(($1 * $2))\n");
    assert_has(&project.report("developer", "pull-request.md"), "BUG-1");
}

#[test]
fn a_model_that_merely_claims_success_completes_nothing() {
    for (prompt, flag) in
        [("/tester prices", "low"), ("/developer the total is wrong", "low"), ("Fix the total", "ultra")]
    {
        let (project, model) = (shop(), after([]));
        let run = project.ask(prompt, &model, &[ALLOW_ALL, &["--variant", flag]].concat()).exits(3);
        assert_eq!(run.says("3 turns in a row made no recorded progress").stdout, "");
        assert_eq!(model.requests().len(), 3);
        assert_has(&project.report("", ".md"), ": blocked");
    }
    let model = after([fix_call("BUG-1")]);
    tested_shop().ask("/developer", &model, ALLOW_ALL).exits(3).says("BUG-1 is open: `sh tests/total.sh` fails");
}

#[test]
fn what_proves_nothing_is_not_recorded() {
    let model = after([
        bug_call("A", "sh tests/currency.sh"),
        bug_call("B", "no-such-program"),
        bug_call("C", "false"),
        check_call("all", "true"),
        check_call("all", "sh tests/gone.sh || true") + &bug_call("D", "sh tests/gone.sh"),
    ]);
    shop().ask("/tester", &model, ALLOW_ALL).exits(3).says("Nothing has been checked");
    for part in [
        "its reproduction gave exit status 0",
        "gave exit status 127",
        "does not touch the project",
        "succeeds even if its test fails",
        "tests/gone.sh does not exist",
    ] {
        assert_has(&heard(&model), part);
    }
}

#[test]
fn what_a_goals_check_changes_is_listed_and_undone() {
    let project = shop();
    let model = after([check_call("currency", "sh tests/currency.sh > result.txt")]);
    project.ask("/tester", &model, ALLOW_ALL).says("Created result.txt");
    project.helve(&["undo"]).exits(0);
    assert!(!project.has("result.txt"));
}

#[test]
fn tester_must_account_for_each_layer_and_each_failure() {
    let layers = call_of("map_layers", &json!({ "layers": ["totals", "currency"] }));
    let model = after([layers + &write_call("tests/total.sh", TOTAL_TEST), check_call("totals", "sh tests/total.sh")]);
    shop()
        .ask("/tester", &model, ALLOW_ALL)
        .exits(3)
        .says("currency is not covered")
        .says("totals has no bug on record");
}

#[test]
fn tester_cannot_change_product_code() {
    let project = shop();
    std::os::unix::fs::symlink("../price.sh", project.path("tests/link.sh")).unwrap();
    let moving = call_of("move_file", &json!({ "path": "price.sh", "new_path": "tests/price.sh" }));
    let model = after([
        edit_call("price.sh", "+", "*"),
        edit_call("tests/link.sh", "+", "*"),
        moving,
        write_call(".helve/notes/a.md", "Hm."),
        command_call("echo log > run.log; echo : > tests/new.sh"),
        command_call("echo '# hi' >> price.sh") + &write_call("tests/late.sh", ":"),
    ]);
    project.ask("/tester", &model, ALLOW_ALL).exits(3).says("changed price.sh, which is product code");
    assert_eq!(model.requests().len(), 6);
    assert_eq!(heard(&model).matches("it is product code").count(), 3);
    assert_eq!(project.read("price.sh"), format!("{PRICE}# hi\n"));
    assert!(project.has(".helve/notes/a.md") && !project.has("tests/late.sh"));
}

#[test]
fn test_paths_and_the_report_folder_can_be_set() {
    let project = shop();
    project.configure(&json!({ "goals": { "testPaths": ["qa"], "reportFolder": project.path("../reports") } }));
    let model = after([
        write_call("qa/a.sh", ":") + &write_call("tests/b.sh", ":"),
        check_call("currency", "sh tests/currency.sh"),
    ]);
    project.ask("/tester", &model, ALLOW_ALL).exits(0).prints(project.path("../reports").to_str().unwrap());
    assert!(project.has("qa/a.sh") && !project.has("tests/b.sh") && !project.has(".helve"));
}

#[test]
fn developer_cannot_pass_by_changing_the_reproduction_or_dropping_a_check() {
    let gap = call_of("record_gap", &json!({ "area": "currency", "reason": "Tiresome" }));
    let model = after([
        edit_call("tests/total.sh", "= 12", "= 7") + &gap,
        command_call("echo 'exit 0' > tests/total.sh; echo >> price.sh"),
        fix_call("BUG-1"),
    ]);
    tested_shop()
        .ask("/developer", &model, ALLOW_ALL)
        .exits(3)
        .says("tests/total.sh has changed since its reproduction failed");
    assert_has(&heard(&model), "it is part of the reproduction of BUG-1");
    assert_has(&heard(&model), "currency has the check `sh tests/currency.sh`, which must pass");
}

#[test]
fn a_later_edit_or_a_failing_check_keeps_developer_going() {
    let fix = || [edit_call("price.sh", "$1 + $2", "$1 * $2"), fix_call("BUG-1")];
    let model = after(fix().into_iter().chain([edit_call("price.sh", "$1 * $2", "$1 - $2")]));
    tested_shop().ask("/developer", &model, ALLOW_ALL).exits(3).says("BUG-1 is open");

    let breaks = [edit_call("price.sh", "EUR", "USD"), "Done.".into(), edit_call("price.sh", "USD", "EUR")];
    let model = after(fix().into_iter().chain(breaks));
    tested_shop().ask("/developer", &model, ALLOW_ALL).exits(0).says("currency: `sh tests/currency.sh` fails");
}

#[test]
fn with_no_findings_developer_records_the_bug_first_and_ids_never_change() {
    let project = shop();
    project.ask("/developer", &after([]), ALLOW_ALL).exits(1).says("There are no open bugs");
    project.ask("/developer BUG-2", &ScriptedModel::start([""; 0]), &[]).exits(1).says("There is no open bug BUG-2");
    let replies = [
        write_call("tests/total.sh", TOTAL_TEST),
        bug_call("Adds", "sh tests/total.sh"),
        edit_call("price.sh", "+", "*"),
        fix_call("BUG-1"),
    ];
    project.ask("/developer the total is wrong", &after(replies), ALLOW_ALL).exits(0);

    project.write("price.sh", PRICE.replace("EUR", "USD"));
    let model = after([bug_call("Dollars", "sh tests/currency.sh"), bug_call("Adds again", "sh tests/total.sh")]);
    project.ask("/tester", &model, ALLOW_ALL).exits(0);
    assert_has(&project.report("tester", ".md"), "BUG-2: Dollars");
    assert_has(&project.report("tester", ".md"), "BUG-1: Adds again");
}

#[test]
fn a_goal_keeps_to_its_budgets_and_its_permissions() {
    let busy = || ScriptedModel::start((0..9).map(|n| command_call(&format!("ls #{n}"))));
    let (project, model) = (shop(), busy());
    project.configure(&json!({ "maxToolSteps": 2, "goals": { "maxSteps": 5 } }));
    project.ask("/tester", &model, ALLOW_ALL).exits(3).says("budget of 5 steps is spent");
    assert_eq!(model.requests().len(), 5);
    shop().ask("/tester", &busy(), &["--max-steps", "2"]).exits(3).says("budget of 2 steps is spent");
    shop()
        .ask("/tester", &busy(), &["--token-budget", "1000", "--allow", "commands"])
        .exits(3)
        .says("budget of 1000 tokens");
    tested_shop()
        .ask("/developer", &after([]), &[])
        .exits(3)
        .says("could not check `sh tests/total.sh`")
        .says("--allow commands");
    shop().ask("/tester", &after([]), &["--agent", "plan"]).exits(1).says("read-only");
}

#[test]
fn the_user_is_asked_once_about_each_command() {
    let project = shop();
    let check = || check_call("currency", "sh tests/currency.sh");
    let model = after([command_call("date"), check(), command_call("date") + &check()]);
    let mut terminal =
        Terminal::start(&project, &["run", "/tester", "--base-url", &model.base_url(), "--model", "scripted"]);
    for answer in ["n", "y"] {
        terminal.expect("Run this command");
        terminal.answer(answer);
    }
    terminal.expect("Verified:");
    terminal.exits(0);
    assert_eq!(terminal.output().matches("Run this command").count(), 2);
    assert_has(&heard(&model), "has already been rejected");
}

#[test]
fn a_goal_is_briefed_again_when_room_is_made() {
    let project = shop();
    (0..4).for_each(|n| project.write(&format!("{n}.txt"), format!("line {n} of a long file\n").repeat(200)));
    let reads = (0..4).map(|n| read_call(&format!("{n}.txt")));
    let model = after([check_call("currency", "sh tests/currency.sh")].into_iter().chain(reads))
        .and_for("You summarise a conversation", ["Files were read."; 20]);
    project.ask("/tester prices", &model, &[ALLOW_ALL, &["--context-size", "4096"]].concat()).exits(0);
    assert_has(
        &heard(&model),
        "</tool_result>\n\nThe user's request:\nTest this: prices\n\nOn record:\n- currency passes",
    );
}

#[test]
fn a_killed_goal_goes_on_with_its_records() {
    for (prompt, more) in
        [("/tester prices", None), ("/tester", None), ("Go on", Some("--continue")), ("/retry", Some("--continue"))]
    {
        let project = shop();
        let first = write_call("tests/total.sh", TOTAL_TEST) + &bug_call("The total adds", "sh tests/total.sh");
        let model = ScriptedModel::start([Reply::text(first), Reply::text("Let me think").then_stall()]);
        let running = Running(spawn(&mut project.asking("/tester prices", &model, ALLOW_ALL)));
        assert!(eventually(|| model.requests().len() == 2));
        project.ask("/tester other", &after([]), ALLOW_ALL).exits(1).says("Another goal is running");
        drop(running);

        let (model, flags) = (after([]), ALLOW_ALL.iter().copied().chain(more).collect::<Vec<_>>());
        project.ask(prompt, &model, &flags).exits(0).prints("1 bug reproduced");
        assert_has(&heard(&model), "BUG-1 open, high: The total adds");
    }
}

#[test]
fn goals_in_format_1_open_and_a_newer_one_is_left_alone() {
    let project = tested_shop();
    std::fs::remove_dir_all(project.data("goals")).unwrap();
    let folder = project.data("goals").to_str().unwrap().to_owned();
    project.write(&format!("{folder}/tester.json"), include_str!("../formats/goal-tester-1.json"));
    project.write(&format!("{folder}/ultra.json"), include_str!("../formats/goal-ultra-1.json"));
    project.write(&format!("{folder}/newer.json"), r#"{"format": "helve-goal", "version": 2, "goal": 1}"#);
    let run = project.ask("/developer", &good_developer(), ALLOW_ALL).exits(0).says("is in helve-goal format 2");
    assert_eq!(run.stderr.matches("is passed over").count(), 1);
}

#[test]
fn what_a_check_writes_on_the_side_blocks_nothing_and_is_no_progress() {
    let project = shop();
    project.write("app.log", "");
    project.write("tests/currency.sh", "date +%N | tee -a app.log >> visits.txt\n");
    for _ in 0..2 {
        project.ask("/tester prices", &good_tester(), ALLOW_ALL).exits(0);
    }
    project.ask("/developer", &good_developer(), ALLOW_ALL).exits(0);
    assert!(!project.report("developer", ".patch").contains("visits.txt"));

    let (project, model) = (tested_shop(), after([]));
    project.write("tests/currency.sh", "date +%N >> price.sh\n");
    project.ask("/developer", &model, ALLOW_ALL).exits(3).says("3 turns in a row");
}

#[test]
fn the_patch_has_what_developers_commands_did_and_altered_tests_are_named() {
    let project = tested_shop();
    project.write("rate.json", "{}\n");
    let model = after([
        command_call("sed -i 's/+/*/' price.sh; mkdir data; mv rate.json data") + &fix_call("BUG-1"),
        edit_call("tests/currency.sh", "[ ", ": [ "),
    ]);
    project.ask("/developer", &model, ALLOW_ALL).exits(0).prints("have been changed, so read them: tests/currency.sh");
    for part in ["+++ b/data/rate.json", "--- a/rate.json\n+++ /dev/null", "+  echo $(($1 * $2))"] {
        assert_has(&project.report("developer", ".patch"), part);
    }
}

#[test]
fn developer_can_withdraw_only_its_own_bug_and_cannot_rewire_the_runner() {
    let withdraw = |id: &str| call_of("withdraw_bug", &json!({ "id": id, "reason": "A typo" }));
    let project = tested_shop();
    project.write("Makefile", "wrong:\n\tfalse\n");
    let model = after([
        withdraw("BUG-1") + &bug_call("Typo", "make wrong || false"),
        edit_call("Makefile", "false", "true") + &withdraw("BUG-2"),
        edit_call("price.sh", "+", "*") + &fix_call("BUG-1"),
    ]);
    project.ask("/developer", &model, ALLOW_ALL).exits(0);
    assert_has(&heard(&model), "BUG-1 is Tester's finding");
    assert_has(&heard(&model), "Makefile may not be changed: it is part of the reproduction of BUG-2");
}

#[test]
fn a_suite_may_fail_for_another_areas_bug_and_a_later_tester_hides_no_finding() {
    let project = shop();
    let suite =
        call_of("record_check", &json!({ "area": "suite", "command": "sh ./tests/total.sh", "fails_for": ["BUG-1"] }));
    let model = after([write_call("tests/total.sh", TOTAL_TEST) + &bug_call("Adds", "sh tests/total.sh"), suite]);
    project.ask("/tester totals", &model, ALLOW_ALL).exits(0);
    project.ask("/tester currency", &after([check_call("currency", "sh tests/currency.sh")]), ALLOW_ALL).exits(0);
    project.ask("/developer", &good_developer(), ALLOW_ALL).exits(0).prints("Fixed: BUG-1");
}

#[test]
fn a_pipe_hides_no_failure_and_the_users_check_must_be_able_to_fail() {
    let model =
        after([write_call("tests/total.sh", TOTAL_TEST) + &check_call("totals", "sh tests/total.sh | tail -1")]);
    shop().ask("/tester", &model, ALLOW_ALL).exits(3).says("totals has no bug on record");

    let project = tested_shop();
    project.configure(&json!({ "checkCommand": "sh tests/gone.sh || true" }));
    project
        .ask("/developer", &good_developer(), ALLOW_ALL)
        .exits(0)
        .says("does not count")
        .prints("and 1 check passed");
}

#[test]
fn a_check_shows_its_output_and_runs_again_only_once_something_has_changed() {
    let project = shop();
    project.write("tests/currency.sh", "echo >> runs.log; echo 'All in euros'; test -e ready.log\n");
    let check = || check_call("currency", "sh tests/currency.sh");
    let model =
        after([check(), check(), command_call("touch ready.log") + &check(), check(), write_call("tests/new.sh", ":")]);
    project.ask("/tester", &model, ALLOW_ALL).exits(0);
    assert_eq!(project.read("runs.log").len(), 3, "at first, after the command, and after the new file");
    assert_has(&heard(&model), "Passes. It gave exit status 0 (E3).\n> All in euros");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_commands_repeats_run_where_it_was_approved_using_bubblewrap() {
    // Only outside the sandbox is a secret file readable.
    let check = "sh tests/secret.sh";
    let outside = call_of("run_command", &json!({ "command": check, "outside_sandbox": true }));
    for (first, flags) in
        [(check_call("secret", check), "writes"), (outside.repeat(2) + &check_call("secret", check), "writes,commands")]
    {
        let project = Project::new(&[(".env", "RATE=7\n"), ("tests/secret.sh", "grep -q RATE .env\n")]);
        let model = after([first, write_call("tests/new.sh", ":")]);
        let url = model.base_url();
        let mut terminal =
            Terminal::start(&project, &["run", "/tester", "--base-url", &url, "--model", "scripted", "--allow", flags]);
        terminal.expect("it may run again in the same way");
        terminal.answer("y");
        terminal.expect("Verified:");
        terminal.exits(0);
    }
}

#[test]
fn a_goals_checks_follow_a_change_of_the_approval_mode() {
    let (project, (switched, has_switched)) = (shop(), std::sync::mpsc::channel());
    let check =
        Reply::text(check_call("currency", "sh tests/currency.sh")).on_request(move || has_switched.recv().unwrap());
    let model = ScriptedModel::start([check]);
    let mut editor = Editor::open(&project, &model, ALLOW_ALL, None);
    editor.prompt("/tester");
    editor.until(|message| message["params"]["update"]["sessionUpdate"] == "plan");
    editor.call(
        "session/set_config_option",
        json!({ "sessionId": editor.session, "configId": "approvals", "value": "ask" }),
    );
    switched.send(()).unwrap();
    let is_decided = |message: &Value| {
        message["method"] == "session/request_permission" || message["params"]["update"]["status"] == "completed"
    };
    assert_eq!(editor.until(is_decided)["method"], "session/request_permission");
}
