//! `helve run`: the loop, the protocol's promises, and the guards on writing.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::{Project, WRITES, assert_has, edit_call, finish, read_call, write_call};

#[test]
fn reads_edits_and_answers() {
    let project = Project::new(&[("a.txt", "tide = 1\n")]);
    let first = format!("<think>Secret plan.</think>Let me look.\n{}", read_call("a.txt"));
    let model = ScriptedModel::start([first, edit_call("a.txt", "tide = 1", "tide = 2"), "It is 2 now.".into()]);
    let finished = project.run(&model, WRITES).exits(0);

    assert_eq!(project.read("a.txt"), "tide = 2\n");
    assert_eq!(finished.stdout, "It is 2 now.\n");
    finished.says("Let me look.\n✓ read_file a.txt  1 line\n").says("Changed a.txt  +1 −1").never_says("<read_file>");
    let requests = model.requests();
    assert_eq!(requests[1].last_message(), "[read_file a.txt]\n<tool_result>\ntide = 1\n</tool_result>");
    assert!(!requests[2].body.to_string().contains("Secret plan"), "reasoning is not resent");
}

#[test]
fn requests_only_grow_alternate_and_never_carry_tools() {
    let project = Project::new(&[("a.txt", "x")]);
    let model = ScriptedModel::start([read_call("a.txt"), String::new(), read_call("missing"), "Done.".into()]);
    project.run(&model, &[]).exits(0);

    let requests = model.requests();
    assert_eq!(requests.len(), 4);
    assert!(requests.windows(2).all(|pair| pair[1].messages().starts_with(pair[0].messages())));
    let last = &requests[3];
    assert!(last.body.get("tools").is_none() && last.body.get("tool_choice").is_none());
    for (index, message) in last.messages().iter().enumerate() {
        assert_eq!(message["role"], if index == 0 { "system" } else { ["assistant", "user"][index % 2] });
        assert_ne!(message["content"], "");
    }
}

#[test]
fn the_prompt_is_short_and_its_examples_are_real_calls() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start(["Hello."]);
    project.run(&model, &[]).exits(0);

    let request = &model.requests()[0];
    let texts: Vec<&str> = request.messages().iter().map(|message| message["content"].as_str().unwrap()).collect();
    assert!(texts.concat().chars().count() <= 4500);
    assert_has(texts[0], &format!("Workspace: {}", project.path("").display()));
    assert_eq!(request.last_message(), "Do the task.");
    let examples = texts[2..].iter().step_by(2).map(|reply| finish(&mut project.command(&["parse"]), reply).json());
    let calls: usize = examples
        .inspect(|reply| assert_eq!(reply["malformed"], Value::Null))
        .map(|reply| reply["calls"].as_array().unwrap().len())
        .sum();
    assert!(calls >= 3);
}

#[test]
fn several_calls_run_in_order_and_none_after_an_invented_result() {
    let project = Project::new(&[]);
    let calls = [write_call("a", "one\n"), edit_call("a", "one", "two"), read_call("a")].join("\n");
    let model = ScriptedModel::start([
        format!("{calls}\n<tool_result>made up</tool_result>\n{}", write_call("b", "x")),
        "Done.".into(),
    ]);
    project.run(&model, WRITES).exits(0).says("Created a");

    assert!(!project.has("b"));
    let request = &model.requests()[1];
    assert!(request.last_message().ends_with(
        "Edited a.\n[Line 1 is now:]\ntwo\n</tool_result>\n\n[read_file a]\n<tool_result>\ntwo\n</tool_result>"
    ));
    assert!(!request.body.to_string().contains("made up"));
}

#[test]
fn a_cut_off_or_broken_reply_writes_nothing() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([
        Reply::text(write_call("a", "x\n")).finish_reason(Some("length")),
        "All written!".into(),
    ]);
    project.run(&model, WRITES).exits(0).says("No files changed.\nFailed write_file: The reply was cut off");
    assert_has(model.requests()[1].last_message(), "cut off");

    let model = ScriptedModel::start([Reply::text(write_call("a", "x\n")).finish_reason(None)]);
    project.run(&model, WRITES).exits(1).says("ended before it was finished");
    assert!(!project.has("a"));
}

#[test]
fn the_account_contradicts_a_false_claim() {
    let project = Project::new(&[("a", "real\n")]);
    let model = ScriptedModel::start([edit_call("a", "guess", "x"), write_call("a", "invented\n"), "Done.".into()]);
    let finished = project.run(&model, WRITES).exits(0).says("No files changed.");
    finished
        .says("Failed edit_file a: The text to replace was not found")
        .says("Failed write_file a: a already exists");
    assert_eq!(project.read("a"), "real\n");
}

#[test]
fn headless_writes_are_refused_unless_allowed() {
    let project = Project::new(&[]);
    project.run(&ScriptedModel::start([write_call("a", "x\n"), "Done.".into()]), &[]).exits(0).says("--allow writes");
    assert!(!project.has("a"));
}

/// Whether `write_file` may replace a file of 3,000 lines after these replies.
fn may_replace_after(replies: impl FnOnce(&Project) -> Vec<Reply>) -> bool {
    let project = Project::new(&[("a", &format!("first\n{}", "line\n".repeat(2999)))]);
    let model =
        ScriptedModel::start(replies(&project).into_iter().chain([write_call("a", "new\n").into(), "Done.".into()]));
    project.run(&model, WRITES).exits(0);
    project.read("a") == "new\n"
}

#[test]
fn a_file_is_replaced_only_if_all_its_current_bytes_were_seen() {
    let start = || Reply::text(read_call("a"));
    let rest = |line| Reply::text(format!("<read_file><path>./a</path><start_line>{line}</start_line></read_file>"));
    let own_edit = || Reply::text(edit_call("a", "first", "FIRST"));
    let users_edit = |project: &Project, reply: Reply| {
        let path = project.path("a");
        reply.on_request(move || std::fs::write(&path, std::fs::read_to_string(&path).unwrap() + "mine\n").unwrap())
    };
    assert!(may_replace_after(|_| vec![start(), rest(2001)]));
    assert!(may_replace_after(|_| vec![rest(2001), start(), own_edit()]));
    assert!(!may_replace_after(|_| vec![start()]));
    assert!(!may_replace_after(|_| vec![start(), rest(2002)]));
    assert!(!may_replace_after(|_| vec![own_edit()]));
    assert!(!may_replace_after(|project| vec![start(), users_edit(project, rest(2001))]));
    assert!(!may_replace_after(|project| vec![start(), rest(2001), users_edit(project, own_edit())]));
}

#[test]
fn a_read_in_the_same_reply_has_not_been_seen_yet() {
    let project = Project::new(&[("a", "real\n")]);
    let model = ScriptedModel::start([read_call("a") + &write_call("a", "guess\n"), "Done.".into()]);
    project.run(&model, WRITES).exits(0);
    assert_eq!(project.read("a"), "real\n");
}

#[test]
fn raw_content_ends_in_one_line_break_and_json_content_as_given() {
    let project = Project::new(&[("bare", "old")]);
    let as_json = format!("<write_file>{}</write_file>", json!({ "path": "json", "content": "x\n\n" }));
    let writes = [("blank", "x\n\n\n"), ("none", "x"), ("empty", "\n"), ("bare", "x\n")]
        .map(|(path, text)| write_call(path, text));
    project
        .run(&ScriptedModel::start([read_call("bare"), writes.concat() + &as_json, "Done.".into()]), WRITES)
        .exits(0);
    assert_eq!(
        ["blank", "none", "empty", "bare", "json"].map(|path| project.read(path)),
        ["x\n", "x\n", "", "x", "x\n\n"]
    );
}

#[test]
fn padding_around_a_raw_path_is_layout() {
    let project = Project::new(&[]);
    project.run(&ScriptedModel::start([write_call("\n    a b.txt\n  ", "x\n"), "Done.".into()]), WRITES).exits(0);
    assert!(project.has("a b.txt"));
}

#[test]
fn json_events_follow_their_schema() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([format!("Hm</think>{}", write_call("a", "x\n")), String::new(), "Done.".into()]);
    let finished = project.run(&model, &["--json", "--allow", "writes"]).exits(0);
    let validator =
        jsonschema::validator_for(&serde_json::from_str(include_str!("../../../../schemas/event.json")).unwrap())
            .unwrap();
    let events = finished.events();
    assert!(events.iter().all(|event| validator.is_valid(event) && event["conversation"] == events[0]["conversation"]));
    let last = events.last().unwrap();
    assert_eq!(
        [&last["type"], &last["end"], &last["message"], &last["agent"]],
        ["turnEnded", "answered", "Done.", "build"]
    );
    assert_eq!(last["account"]["changed"][0]["path"], "a");
    assert_eq!(finished.stderr, "");
}

#[test]
fn the_prompt_can_come_from_stdin() {
    let model = ScriptedModel::start(["Yes."]);
    finish(&mut Project::new(&[]).command(&["run", "-", "--base-url", &model.base_url(), "--model", "m"]), "Piped?")
        .exits(0);
    assert_eq!(model.requests()[0].last_message(), "Piped?");
}
