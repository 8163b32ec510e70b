//! Making room when the window is full.

use helve_evals::{Reply, Request, ScriptedModel};
use serde_json::json;

use crate::support::services::delta;
use crate::support::{Project, assert_has, call_of, command_call, read_call, write_call};

const SUMMARISER: &str = "You summarise a conversation";
const ROOM_MADE: &str = "The context was full";

fn window(tokens: &'static str) -> [&'static str; 6] {
    ["--context-size", tokens, "--allow", "writes", "--max-steps", "200"]
}

fn text_of(request: &Request) -> String {
    request.messages().iter().map(|message| message["content"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn steps_of(model: &ScriptedModel) -> Vec<String> {
    model.requests().iter().map(text_of).filter(|text| !text.starts_with(SUMMARISER)).collect()
}

/// `count` files of 3 KB, each with a last line of its own.
fn with_files(count: usize) -> Project {
    let project = Project::new(&[]);
    for file in 0..count {
        project.write(
            &format!("{file}.txt"),
            format!("{}end of {file}.\n", "a line of some forty characters or so\n".repeat(79)),
        );
    }
    project
}

fn reads(files: std::ops::Range<usize>) -> impl Iterator<Item = String> {
    files.map(|file| read_call(&format!("{file}.txt")))
}

#[test]
fn forty_reads_finish_in_a_small_window_with_few_breaks_of_the_cache() {
    let model = ScriptedModel::start(reads(0..40).chain(["Done.".to_owned()]));
    let finished = with_files(40).ask("Find the heron.", &model, &window("8192")).exits(0).prints("Done.");
    let steps = steps_of(&model);
    assert_eq!(model.requests().len(), 41, "no summary was needed");
    let breaks = steps.windows(2).filter(|pair| !pair[1].starts_with(&pair[0])).count();
    assert!((1..=13).contains(&breaks), "{breaks}");
    assert_eq!(finished.stderr.matches(ROOM_MADE).count(), breaks);
    for (file, step) in steps[1..].iter().enumerate() {
        assert!(step.len() / 4 <= 7168 && step.contains("Find the heron."));
        assert_has(step, &format!("end of {file}.\n</tool_result>"));
    }
    assert_has(&steps[40], "[read_file 0.txt: 80 lines. Removed to make room; call again to see it.]");
}

#[test]
fn what_the_job_needs_outlasts_a_summary() {
    let project = with_files(60);
    project.write(".agents/skills/tides/SKILL.md", "---\nname: tides\ndescription: Tides\n---\nMind the neap tide.\n");
    let start = [
        call_of("load_skill", &json!({ "name": "tides" })),
        call_of("load_tools", &json!({ "group": "browser" })),
        call_of("set_todos", &json!({ "list": "- [x] Look\n2. [>] Count the birds\nReport" })),
        write_call("notes.md", &"A long note.\n".repeat(100)),
    ];
    let talk = reads(0..60).map(|read| format!("{}\n{read}", "I think aloud. ".repeat(20)));
    let model = ScriptedModel::start(start.into_iter().chain(talk).chain(["Done.".to_owned()]))
        .and_for(SUMMARISER, ["Herons were counted."; 99]);
    project.ask("Find the heron.", &model, &window("8192")).exits(0).says("earlier steps were summarised");
    let last = steps_of(&model).pop().unwrap();
    for kept in [
        "Find the heron.",
        "Herons were counted.",
        "Mind the neap tide.",
        "- screenshot_page(",
        "[x] Look\n[>] Count the birds\n[ ] Report",
        "[You have changed: notes.md]",
        "end of 59.",
    ] {
        assert_eq!(last.matches(kept).count(), 1, "{kept} in {last}");
    }
}

#[test]
fn a_model_that_cannot_summarise_still_finishes() {
    let talk = reads(0..30).map(|read| format!("{}\n{read}", "I think aloud. ".repeat(40)));
    let model = ScriptedModel::start(talk.chain(["Done.".to_owned()])).and_for(SUMMARISER, [""; 99]);
    with_files(30).run(&model, &window("8192")).exits(0).says("summarised").prints("Done.");
}

#[test]
fn the_line_for_old_file_text_is_never_in_a_call_and_the_file_must_be_read_again() {
    let project = with_files(12);
    let script =
        [write_call("big.txt", &"Old text.\n".repeat(300)), read_call("0.txt")].into_iter().chain(reads(1..12));
    let model = ScriptedModel::start(script.chain([
        write_call("big.txt", "x\n"),
        write_call("0.txt", "x\n"),
        write_call("11.txt", "x\n"),
        "Done.".into(),
    ]));
    project.run(&model, &window("8192")).exits(0);
    let last = model.requests().pop().unwrap();
    let has_line = |role: &str| {
        let of_role = last.messages().iter().filter(|message| message["role"] == role);
        of_role.map(|message| message["content"].as_str().unwrap()).any(|text| text.contains("to make room"))
    };
    assert!(has_line("user") && !has_line("assistant"));
    assert_has(&text_of(&last), "[You called write_file big.txt. Its text was removed");
    assert_eq!(["big.txt", "0.txt", "11.txt"].map(|file| project.read(file) == "x\n"), [false, false, true]);
}

#[test]
fn the_user_keeps_every_result_and_can_rewind_across_it_after_reopening() {
    let project = with_files(20);
    let first = ScriptedModel::start(reads(0..3).chain(["Seen.".to_owned()]));
    project.ask("Look.", &first, &window("8192")).exits(0);
    let resumed = [&window("8192")[..], &["--continue"]].concat();
    let second = [write_call("new.txt", "x\n")].into_iter().chain(reads(3..20)).chain(["Done.".to_owned()]);
    let second = ScriptedModel::start(second);
    project.ask("Go on.", &second, &resumed).exits(0).says(ROOM_MADE);

    let third = ScriptedModel::start(["Fine.", "Again."]);
    project.ask("And?", &third, &resumed).exits(0);
    assert!(steps_of(&third)[0].starts_with(steps_of(&second).last().unwrap()));
    let id = project.helve(&["history", "list", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    let saved = project.helve(&["history", "show", &id, "--json"]).exits(0);
    assert!((0..20).all(|file| saved.stdout.contains(&format!("end of {file}."))));

    project.ask("/rewind 2", &third, &resumed).exits(0);
    project.ask("Once more.", &third, &resumed).exits(0);
    assert!(!project.has("new.txt") && steps_of(&third)[1].starts_with(steps_of(&first).last().unwrap()));
}

#[test]
fn an_overflow_shrinks_the_window_to_the_size_that_is_named_or_else_by_steps() {
    for (error, size) in
        [("This model's maximum context length is 4096 tokens.", Some(4096)), ("Input is too long.", None)]
    {
        let overflow = || Reply::raw(400, json!({ "error": { "message": error } }).to_string());
        let replies = reads(0..10).map(Reply::from).chain([overflow()]).chain(size.is_none().then(overflow));
        let model = ScriptedModel::start(replies.chain(["Done.".into()])).and_for(SUMMARISER, ["A summary."; 9]);
        let events = with_files(10).run(&model, &["--json"]).exits(0).events();
        let steps = steps_of(&model);
        assert!(steps[11].len() * 2 < steps[10].len() && steps[11].contains("end of 9."));
        assert!(size.is_none_or(|size| events.last().unwrap()["context"]["size"] == size));
    }
}

#[test]
fn a_service_that_always_overflows_ends_the_turn_with_its_words() {
    let overflow = || Reply::raw(400, r#"{"error": "Input is too long."}"#);
    let model = ScriptedModel::start(reads(0..10).map(Reply::from).chain(std::iter::repeat_with(overflow).take(20)))
        .and_for(SUMMARISER, ["A summary."; 99]);
    with_files(10).run(&model, &[]).exits(3).says("Input is too long.");
    assert!(steps_of(&model).len() <= 17);
}

#[test]
fn a_window_that_refills_at_once_again_and_again_ends_the_turn() {
    let [first, second] = [0..5, 5..10].map(|files| reads(files).collect::<String>());
    let model = ScriptedModel::start([first, second].into_iter().cycle().take(30));
    with_files(10).run(&model, &window("4096")).exits(3).says("fills again as soon as room is made");
}

#[test]
fn a_new_message_gets_room_unless_its_own_words_are_too_many() {
    let project = with_files(6);
    project.run(&ScriptedModel::start(reads(0..6).chain(["Seen.".to_owned()])), &window("8192")).exits(0);
    let resumed = [&window("8192")[..], &["--continue"]].concat();
    let model = ScriptedModel::start(["Fine.", "Fine."]);
    project.ask(&"word ".repeat(8000), &model, &resumed).exits(3).says("your own words").never_says(ROOM_MADE);
    project.ask(&"word ".repeat(2500), &model, &resumed).exits(0).says(ROOM_MADE);
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_subagent_makes_room_too() {
    let model = ScriptedModel::start([crate::support::delegate_call("explore", "Read them all."), "Done.".to_owned()])
        .and_for("You are a subagent", reads(0..20).chain(["All read.".to_owned()]));
    with_files(20).run(&model, &window("8192")).exits(0);
    assert_has(model.requests().last().unwrap().last_message(), "All read.");
}

#[test]
fn a_long_list_of_skills_is_cut_to_fit() {
    let project = Project::new(&[]);
    for skill in 0..80 {
        let text = format!("---\nname: skill-{skill}\ndescription: {}\n---\nDo it.\n", "Use it for this. ".repeat(30));
        project.write(&format!(".agents/skills/skill-{skill}/SKILL.md"), text);
    }
    let model = ScriptedModel::start(["Hello.", "Hello."]);
    project.run(&model, &window("8192")).exits(0).says("The list of 80 skills is too long");
    assert!(
        (0..80)
            .all(|skill| model.requests()[0].system_message().lines().any(|line| line == format!("- skill-{skill}")))
    );
    project.run(&model, &window("2048")).exits(0).says("are left out");
    assert_has(model.requests()[1].system_message(), "more are not listed");
}

#[test]
fn a_bare_400_after_a_shorter_request_counts_as_an_overflow() {
    let model = ScriptedModel::start(reads(0..10).map(Reply::from).chain([Reply::raw(400, ""), "Done.".into()]));
    with_files(10).run(&model, &[]).exits(0).says(ROOM_MADE);
    Project::new(&[]).run(&ScriptedModel::start([Reply::raw(400, "")]), &[]).exits(1);
}

/// Steps whose prose no line can replace, so that only a summary makes room.
fn talk(steps: usize) -> impl Iterator<Item = String> {
    (0..steps).map(|step| "I think on. ".repeat(150) + "\n" + &read_call(&format!("absent-{step}")))
}

#[test]
fn a_summary_request_that_overflows_is_made_smaller_and_one_that_is_refused_ends_nothing() {
    for error in ["This model's maximum context length is 4096 tokens.", "Not for me."] {
        let summaries = [Reply::raw(400, json!({ "error": error }).to_string())].into_iter();
        let model = ScriptedModel::start(talk(18).chain(["Done.".into()]))
            .and_for(SUMMARISER, summaries.chain(std::iter::repeat_with(|| "A summary.".into()).take(99)));
        Project::new(&[]).run(&model, &window("8192")).exits(0).says("summarised");
    }
}

#[test]
fn a_long_request_outlasts_the_short_message_that_confirms_it() {
    let project = Project::new(&[]);
    let request = "Mind this rule. ".repeat(580) + "Never touch setup.cfg.";
    project.ask(&request, &ScriptedModel::start(["Shall I go ahead?"]), &window("8192")).exits(0);
    let model = ScriptedModel::start(talk(20).chain(["Done.".into()])).and_for(SUMMARISER, ["A summary."; 99]);
    project.ask("Yes.", &model, &[&window("8192")[..], &["--continue"]].concat()).exits(0).says("summarised");
    assert!(steps_of(&model).iter().all(|step| step.contains(&request)));
}

#[test]
fn a_reply_with_more_reads_than_fit_goes_on_and_nothing_that_stands_for_text_can_be_written() {
    let project = with_files(60);
    let overflow = Reply::raw(400, r#"{"error": "This model's maximum context length is 4096 tokens."}"#);
    for (replies, size, note) in [
        (vec![reads(0..8).collect::<String>().into(), overflow], "32768", "[Cut here"),
        (vec![reads(0..60).collect::<String>().into()], "4096", "Removed to make room"),
    ] {
        let model = ScriptedModel::start(replies.into_iter().chain(["Done.".into()]));
        project.run(&model, &window(size)).exits(0);
        let sent = steps_of(&model).pop().unwrap();
        let line = sent.lines().find(|line| line.contains(note)).expect(note);
        project.run(&ScriptedModel::start([write_call("copy", line), "Done.".into()]), &window("4096")).exits(0);
        assert!(!project.has("copy"), "{line}");
    }
}

#[test]
fn long_commands_that_start_alike_are_not_taken_for_repeats_nor_offered_for_a_second_run() {
    let print = |file| command_call(&format!(": {}; cat {file}.txt {file}.txt", "long ".repeat(30)));
    let model = ScriptedModel::start((0..10).map(print).chain(["Done.".into()])).and_for(SUMMARISER, ["A summary."; 9]);
    let project = with_files(10);
    project.write("AGENTS.md", "Keep to this rule.\n".repeat(500));
    project.run(&model, &["--context-size", "8192", "--allow", "commands"]).exits(0);
    assert_has(steps_of(&model).last().unwrap(), "repeat it only if that is harmless");
}

#[test]
fn a_change_that_was_undone_is_no_longer_listed() {
    let project = with_files(20);
    project.run(&ScriptedModel::start([write_call("gone.txt", "x\n"), "Done.".into()]), &window("8192")).exits(0);
    let model =
        ScriptedModel::start([write_call("new.txt", "x\n")].into_iter().chain(reads(0..20)).chain(["Done.".into()]));
    let flags = [&window("8192")[..], &["--continue"]].concat();
    project.ask("/undo", &model, &flags).exits(0);
    project.ask("Read.", &model, &flags).exits(0);
    assert_has(steps_of(&model).last().unwrap(), "[You have changed: new.txt]");
}

#[test]
fn a_folders_instructions_are_given_again_after_a_summary() {
    let project = Project::new(&[("web/AGENTS.md", "rule-web"), ("web/a", "a"), ("web/b", "b")]);
    let script = [read_call("web/a")].into_iter().chain(talk(20)).chain([read_call("web/b"), "Done.".into()]);
    let model = ScriptedModel::start(script).and_for(SUMMARISER, ["A summary."; 99]);
    project.run(&model, &window("8192")).exits(0).says("summarised");
    assert_eq!(steps_of(&model).pop().unwrap().matches("rule-web").count(), 1);
}

#[test]
fn a_summary_stops_at_the_reasoning_limit() {
    let project = Project::new(&[]);
    project.configure(&json!({ "reasoningLimit": 100 }));
    let thought = delta(&json!({ "reasoning_content": "Hm. ".repeat(200) }), None);
    let summary = Reply::events(&[thought, delta(&json!({ "content": "A summary." }), Some("stop"))]);
    let model = ScriptedModel::start(["Hello."]).and_for(SUMMARISER, [summary]);
    project.run(&model, &[]).exits(0);
    project.ask("/compact", &model, &["--continue"]).exits(1).says("no whole summary");
}
