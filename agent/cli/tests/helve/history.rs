//! Conversations on disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::pty::Terminal;
use crate::support::{Project, Running, WRITES, assert_has, edit_call, eventually, read_call, spawn, write_call};

fn list(project: &Project) -> Vec<Value> {
    project.helve(&["history", "list", "--json"]).exits(0).json().as_array().unwrap().clone()
}

fn latest(project: &Project) -> (String, PathBuf) {
    let id = list(project)[0]["id"].as_str().unwrap().to_owned();
    (id.clone(), project.data(&format!("conversations/{id}.jsonl")))
}

#[test]
fn a_reopened_conversation_resends_what_was_sent_and_remembers_what_was_seen() {
    let project = Project::new(&[("a", "then\n"), ("b", "kept\n")]);
    let model = ScriptedModel::start([
        read_call("b"),
        "Seen.".into(),
        write_call("b", "x\n") + &write_call("a", "x\n"),
        "Done.".into(),
    ]);
    project.ask("Look at @a", &model, &[]).exits(0);
    let (id, file) = latest(&project);
    let saved = fs::read(&file).unwrap();
    project.write("a", "now\n");
    project.ask("Replace both.", &model, &["--resume", &id[..6], "--allow", "writes"]).exits(0);

    let requests = model.requests();
    assert!(requests[2].messages().starts_with(requests[1].messages()));
    assert_eq!([project.read("a"), project.read("b")], ["now\n", "x\n"]);
    assert!(fs::read(&file).unwrap().starts_with(&saved));
    assert_eq!(
        [&file, file.parent().unwrap()].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o600, 0o700]
    );
}

#[test]
fn list_show_and_delete_need_no_provider_and_keep_to_their_workspace() {
    let project = Project::new(&[("sub/a", "")]);
    project.helve(&["run", "Hi", "--continue"]).exits(1).says("no conversation to continue");
    project.configure(&json!({ "historyLimit": 3 }));
    let model = ScriptedModel::start(["An answer."; 9]);
    for prompt in ["one", "two", "three"] {
        project.ask(prompt, &model, &[]).exits(0);
    }
    let one = list(&project)[2]["id"].as_str().unwrap().to_owned();
    project.ask("again", &model, &["--resume", &one]).exits(0);
    project.ask("four", &model, &[]).exits(0);
    project.write("../home/config.jsonc", "broken");

    assert_eq!(list(&project).iter().map(|entry| &entry["firstMessage"]).collect::<Vec<_>>(), ["four", "one", "three"]);
    project.helve(&["history", "show", &one]).exits(0).prints("1> one\nAn answer.").prints("2> again");
    project.helve(&["history", "show", &one, "--root", "sub"]).exits(1).says("no conversation");
    project.helve(&["history", "delete", "../undo/lock"]).exits(1);
    project.helve(&["history", "delete", &one]).exits(0);
    project.helve(&["history", "list"]).prints("four").never_says("one");
}

#[test]
fn a_killed_reply_is_kept_as_stopped_and_no_second_process_writes_meanwhile() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([Reply::text("Half a thought").then_stall(), "Whole.".into()]);
    let running = Running(spawn(&mut project.agent(&model, &[])));
    assert!(eventually(|| !list(&project).is_empty()
        && project.helve(&["history", "show", &latest(&project).0]).stdout.contains("thought")));
    let (id, _) = latest(&project);
    project.run(&model, &["--continue"]).exits(1).says("open in another Helve");
    project.helve(&["history", "delete", &id]).exits(1).says("open in another Helve");
    drop(running);

    project.ask("Go on.", &model, &["--continue"]).exits(0);
    assert_eq!(model.requests()[1].messages().iter().nth_back(1).unwrap()["content"], "Half a thought");
    assert_eq!(project.helve(&["history", "show", &id]).stdout.matches("Half a thought [stopped]").count(), 1);
}

#[test]
fn a_file_cut_anywhere_opens_and_can_be_continued() {
    let project = Project::new(&[("a", "é\n")]);
    let model =
        ScriptedModel::start([format!("Héllo.\n{}{}", read_call("a"), edit_call("a", "é", "è")), "Done.".into()]);
    project.run(&model, WRITES).exits(0);
    let (id, file) = latest(&project);
    let whole = fs::read(&file).unwrap();
    let line_ends = (0..whole.len()).filter(|&at| whole[at] == b'\n').skip(1);
    for length in line_ends.flat_map(|at| [at - 7, at, at + 1]) {
        fs::write(&file, &whole[..length]).unwrap();
        let model = ScriptedModel::start(["Resumed."]);
        project.ask("Go on.", &model, &["--continue"]).exits(0);
        let requests = model.requests();
        assert!(requests[0].messages().windows(2).all(|pair| pair[0]["role"] != pair[1]["role"]));
        let sent = requests[0].body.to_string();
        assert_eq!(
            sent.contains("Héllo.\\n<read_file>"),
            sent.contains("Edited a.") || sent.contains("not known whether"),
            "{length}"
        );
        project.helve(&["history", "show", &id]).exits(0).prints("Go on.\nResumed.");
    }
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_intact() {
    let project = Project::new(&[("../home/config.jsonc", r#"{"historyLimit": 1}"#)]);
    let model = ScriptedModel::start(["Hello."; 2]);
    project.run(&model, &[]).exits(0);
    let (id, file) = latest(&project);
    let newer = "{\"format\":\"helve-conversation\",\"version\":2}\n{\"type\":\"future\"";
    fs::write(&file, newer).unwrap();
    project.run(&model, &["--continue"]).exits(1).says("helve-conversation format 2");
    project.helve(&["history", "list"]).exits(0).prints("format 2");
    project.helve(&["history", "delete", &id]).exits(1);
    project.run(&model, &[]).exits(0);
    assert_eq!(fs::read_to_string(file).unwrap(), newer);
}

#[test]
fn version_1_of_each_stored_format_still_opens_whole() {
    let project = Project::new(&[("a.txt", "new\n")]);
    project.write("../home/config.jsonc", include_str!("../formats/config-1.jsonc"));
    project.write("helve.jsonc", include_str!("../formats/project-config-1.jsonc"));
    project.helve(&["mcp", "--print-config", "cursor"]).exits(0).prints("Bearer fixture").never_says("ignored");

    project.run(&ScriptedModel::start(["Hello."]), &[]).exits(0);
    let here = |text: &str| text.replace("/ROOT", project.path("").to_str().unwrap());
    let conversation = here(include_str!("../formats/conversation-1.jsonl"));
    project.write(project.data("conversations/fixture.jsonl").to_str().unwrap(), &conversation);
    let records = project.helve(&["history", "show", "fixture", "--json"]).exits(0).events();
    let stored = conversation.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap());
    let standing = stored.filter(|record| {
        !["partial", "retract", "rewound"].contains(&record["type"].as_str().unwrap()) && record["turn"] != "3"
    });
    assert_eq!(records, standing.collect::<Vec<_>>());
    let model = ScriptedModel::start(["Fine."]);
    project.ask("Next.", &model, &["--resume", "fixture"]).exits(0);
    assert_has(model.requests()[0].last_message(), "The summary.\n\nNext.");

    project.write(project.data("undo/turns/1.jsonl").to_str().unwrap(), here(include_str!("../formats/undo-1.jsonl")));
    project.write(
        project.data(&format!("undo/blobs/{}", helve_workspace::Digest::of("old\n"))).to_str().unwrap(),
        "old\n",
    );
    project.helve(&["undo"]).exits(0);
    assert_eq!(project.read("a.txt"), "old\n");

    project.write(".helve/toolbox/lines.js", include_str!("../formats/saved-tool-1.js"));
    project.call("lines", &serde_json::json!({ "path": "a.txt" }), &[]).exits(0).prints(r#"{"lines":1}"#);
}

#[test]
fn a_stored_reduction_still_replaces_the_items_that_it_did() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start(["Hello.", "Fine."]);
    project.run(&model, &[]).exits(0);
    let conversation = include_str!("../formats/conversation-1-reduced.jsonl");
    project.write(project.data("conversations/fixture.jsonl").to_str().unwrap(), conversation);
    project.ask("Next.", &model, &["--resume", "fixture"]).exits(0).never_says("damaged");
    let request = model.requests().pop().unwrap();
    let sent: Vec<&str> = request.messages().iter().map(|message| message["content"].as_str().unwrap()).collect();
    assert!(sent[3].ends_with("In metres"), "{sent:?}");
    assert_eq!(sent[5], "[read_file a: 1 line. Removed to make room; call again to see it.]");
    assert_has(sent[13], "tide tide \n</tool_result>\n\n[Your todo list:]\n[>] Read");
}

#[test]
fn retry_goes_on_from_where_a_turn_ended() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([Reply::raw(400, "no"), Reply::text("Half").finish_reason(None), "Whole.".into()]);
    project.run(&model, &[]).exits(1);
    project.ask("/retry", &model, &["--continue"]).exits(1);
    project.ask("/retry", &model, &["--continue"]).exits(0).prints("Whole.");
    project.ask("/retry", &model, &["--continue"]).exits(1).says("nothing to retry");
    let requests = model.requests();
    assert_eq!(requests[0].body, requests[1].body);
    assert_eq!(requests[2].last_message(), "[Your reply was cut off. Go on.]");
}

#[test]
fn a_retry_has_the_rights_that_its_turn_began_with() {
    for (prompt, flags) in [("Look", &["--agent", "plan"][..]), ("@explore Look", &[])] {
        let project = Project::new(&[]);
        let model = ScriptedModel::start([Reply::raw(400, "{}"), write_call("a", "x\n").into(), "Done.".into()]);
        project.ask(prompt, &model, flags).exits(1);
        project.ask("/retry", &model, &["--continue", "--allow", "writes"]).exits(0).prints("Done.");
        assert!(!project.has("a"), "{prompt}");
    }
}

#[test]
fn a_retry_is_refused_once_its_subagent_is_gone() {
    let project =
        Project::new(&[(".helve/agents/rev.md", "---\ndescription: Reviews\nmode: subagent\n---\nReview.\n")]);
    let model = ScriptedModel::start([Reply::raw(400, "{}")]);
    project.ask("@rev Look", &model, &[]).exits(1);
    project.shell("rm .helve/agents/rev.md");
    project.ask("/retry", &model, &["--continue"]).exits(1).says("rev");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_retry_of_a_goal_that_never_began_goes_to_no_other_agent() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Hello."; 2]));
    project.ask("Hi", &model, &[]).exits(0);
    for prompt in ["/developer BUG-9", "/retry"] {
        assert_ne!(project.ask(prompt, &model, &["--continue"]).code, Some(0));
    }
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_message_that_reached_no_model_is_kept_only_where_a_person_typed_it() {
    let project = Project::new(&[]);
    project.configure(&json!({ "provider": "none" }));
    project.helve(&["run", "From a script"]).exits(1);
    Terminal::start(&project, &["run", "By hand", "--agent", "plan"]).exits(1);
    project.helve(&["history", "list"]).prints("By hand").never_says("From a script");
    project.configure(&json!({}));
    let model = ScriptedModel::start([write_call("a", "x\n"), "Hello.".into()]);
    project.ask("/retry", &model, &["--continue", "--allow", "writes"]).exits(0);
    assert_has(model.requests()[0].last_message(), "By hand");
    assert!(!project.has("a"));
}

#[test]
fn retry_with_words_is_not_called_unknown() {
    let model = ScriptedModel::start(["Hello."]);
    Project::new(&[]).ask("/retry now", &model, &[]).exits(0).says("/retry takes no words").never_says("no command");
}
