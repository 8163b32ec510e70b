//! Stored data after a bad disk, a bad copy, a kill or a change of the clock.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use helve_evals::{Reply, ScriptedModel};
use serde_json::json;

use crate::support::{Project, Running, WRITES, assert_has, delegate_call, edit_call, eventually, spawn, write_call};

fn files_in(project: &Project, folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(project.data(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn garble(file: &Path, word: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert_has(&text, word);
    fs::write(file, text.replacen(word, "\0\0\0", 1)).unwrap();
}

fn edit(project: &Project, path: &str) {
    project.call("edit_file", &json!({ "path": path, "old_text": "old", "new_text": "new" }), WRITES).exits(0);
}

#[test]
fn a_damaged_undo_entry_is_named_and_the_rest_is_restored() {
    let project = Project::new(&[("a.txt", "old\n"), ("b.txt", "old\n")]);
    let edits = edit_call("a.txt", "old", "new") + &edit_call("b.txt", "old", "new");
    project.run(&ScriptedModel::start([edits.as_str(), "Done."]), WRITES).exits(0);
    garble(&files_in(&project, "undo/turns")[0], "a.txt");
    project.helve(&["undo"]).exits(1).prints("is damaged at line 2").prints("Restored b.txt");
    project.helve(&["undo", "--keep"]).exits(0);
    project.helve(&["undo"]).prints("no file changes");
}

#[test]
fn an_emptied_journal_does_not_make_undo_take_an_earlier_turn() {
    let project = Project::new(&[("a", "old\n"), ("b", "old\n")]);
    edit(&project, "a");
    edit(&project, "b");
    fs::write(&files_in(&project, "undo/turns")[1], "").unwrap();
    project.helve(&["undo"]).exits(1).prints("is damaged");
    assert_eq!(project.read("a"), "new\n");
}

#[test]
fn a_damaged_copy_of_old_bytes_is_made_again() {
    let project = Project::new(&[("a", "old\n")]);
    edit(&project, "a");
    project.write("a", "old\n");
    fs::write(&files_in(&project, "undo/blobs")[0], "").unwrap();
    project.call("delete_file", &json!({ "path": "a" }), WRITES).exits(0);
    project.helve(&["undo"]).exits(0);
    assert_eq!(project.read("a"), "old\n");
}

#[test]
fn a_damaged_message_is_named_wherever_the_conversation_is_opened() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Yes."; 3]));
    project.ask("Hello", &model, &[]).exits(0);
    project.ask("Never touch it", &model, &["--continue"]).exits(0).never_says("damaged");
    let file = &files_in(&project, "conversations")[0];
    garble(file, "Never");
    project.ask("Go on", &model, &["--continue"]).exits(0).says("is damaged at line");
    let id = file.file_stem().unwrap().to_str().unwrap();
    project.helve(&["history", "show", id]).prints("Go on").says("is damaged at line");
}

#[test]
fn undo_takes_the_latest_write_though_an_earlier_one_has_a_later_time() {
    let project = Project::new(&[("a", "old\n"), ("b", "old\n")]);
    edit(&project, "a");
    // As a release that ordered turns by their names would have left it, on a clock that was far ahead.
    let journal = &files_in(&project, "undo/turns")[0];
    let text = fs::read_to_string(journal).unwrap();
    fs::remove_file(journal).unwrap();
    fs::remove_file(project.data("undo/last-write")).unwrap();
    fs::write(journal.with_file_name("09000000000000000-1-0.jsonl"), text.replace("\"order\"", "\"other\"")).unwrap();
    edit(&project, "b");
    project.helve(&["undo"]).exits(0).prints("Restored b");
    project.helve(&["undo"]).exits(0).prints("Restored a");
}

#[test]
fn the_latest_conversation_is_continued_whatever_the_files_times() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Yes."; 3]));
    project.ask("The first", &model, &[]).exits(0);
    let first = File::open(&files_in(&project, "conversations")[0]).unwrap();
    first.set_modified(SystemTime::now() + Duration::from_hours(1)).unwrap();
    project.ask("The second", &model, &[]).exits(0);
    project.ask("Go on", &model, &["--continue"]).exits(0);
    assert_has(&model.requests()[2].body.to_string(), "The second");
}

#[test]
fn no_conversation_is_deleted_by_default() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Yes."; 55]));
    (0..55).for_each(|_| drop(project.run(&model, &[]).exits(0)));
    assert_eq!(files_in(&project, "conversations").len(), 55);
}

#[test]
fn a_subagents_transcript_survives_a_kill() {
    let project = Project::new(&[]);
    let model = ScriptedModel::start([
        delegate_call("general", "Plant a tree").into(),
        Reply::text(format!("Digging.\n{}", write_call("tree", "oak\n"))),
        delegate_call("explore", "Find water").into(),
        Reply::text("There is a well, Z").then_stall(),
        "Going on.".into(),
    ]);
    let running = Running(spawn(&mut project.agent(&model, WRITES)));
    assert!(eventually(|| model.requests().len() == 4));
    let file = &files_in(&project, "conversations")[0];
    assert!(eventually(|| fs::read_to_string(file).unwrap().contains("Z\"")));
    drop(running);

    let show = || project.helve(&["history", "show", file.file_stem().unwrap().to_str().unwrap()]).exits(0);
    let before =
        show().prints("@general").prints("Digging.").prints("write_file tree").prints("There is a well").stdout;
    project.ask("/retry", &model, &["--continue"]).exits(0);
    assert_has(model.requests()[4].last_message(), "stopped before general had reported");
    assert!(show().stdout.starts_with(before.trim_end()));
    assert_eq!(show().stdout.matches("@general").count(), 1);
}
