//! What the `small` profile adds, and that other models get none of it.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::{Project, assert_has, edit_call, read_call};

const SKILL: (&str, &str) =
    (".agents/skills/rota/SKILL.md", "---\nname: rota\ndescription: Who is on call.\n---\nSee who.md.\n");

fn of_size(parameters: u64, replies: &[&str]) -> ScriptedModel {
    let list = json!({ "data": [{ "id": "scripted", "meta": { "n_params": parameters } }] });
    ScriptedModel::start(replies.to_vec()).with("/v1/models", list)
}

fn small(replies: &[&str]) -> ScriptedModel {
    of_size(1_700_000_000, replies)
}

#[test]
fn size_chooses_the_profile_unless_the_user_has() {
    let project = Project::new(&[]);
    let first_request = |parameters| {
        let model = of_size(parameters, &["Hi."]);
        project.run(&model, &[]).exits(0);
        model.requests().remove(0)
    };
    let (small, large) = (first_request(1_700_000_000), first_request(7_000_000_000));
    assert_eq!([&small.body["temperature"], &large.body["temperature"]], [&json!(0), &Value::Null]);
    assert!(small.messages().len() > large.messages().len());
    assert!(!small.system_message().contains("move_file") && large.system_message().contains("move_file"));
    assert_has(small.system_message(), "The first 7 requests are examples");
    assert_has(large.system_message(), "The first request is an example");

    project.configure(&json!({ "modelProfiles": { "scripted": "standard" } }));
    assert_eq!(first_request(1_700_000_000).body, large.body);
    project.configure(&json!({ "modelProfiles": { "scripted": "small" } }));
    assert_eq!(first_request(7_000_000_000).body, small.body);
}

#[test]
fn done_after_a_failed_change_is_answered_once() {
    let project = Project::new(&[("a.txt", "one\n")]);
    let (wrong, right) = (edit_call("a.txt", "uno", "two"), edit_call("a.txt", "one", "two"));
    let model = small(&[&wrong, "Done.", &right, "Done."]);
    project.run(&model, &["--allow", "writes"]).exits(0);
    let requests = model.requests();
    assert!(requests[1].last_message().ends_with("</tool_result>\n\nMy request was: Do the task."));
    assert_has(requests[2].last_message(), "Your last change failed");
    assert!(requests[3].last_message().ends_with("If that is all I asked for, say so."));
    assert_eq!(project.read("a.txt"), "two\n");

    for (model, requests) in [
        (small(&[&wrong, "Done.", "Done."]), 3),
        (small(&["<edit_file><path>a.txt</path></edit_file>", "Ok.", "Ok."]), 3),
        (of_size(0, &[&wrong, "Done."]), 2),
    ] {
        project.run(&model, &["--allow", "writes"]).says("Failed");
        assert_eq!(model.requests().len(), requests);
    }
}

#[test]
fn a_failed_edit_of_one_word_is_offered_again_without_the_text_around_it() {
    let project = Project::new(&[("a.py", "def load(path):\n")]);
    for (new, is_offered) in [("def open(file)", true), ("def open(name)", false), ("def open()", false)] {
        let model = small(&[&edit_call("a.py", "def load(file)", new), "No.", "No."]);
        project.run(&model, &["--allow", "writes"]).exits(0);
        let offer = "<old_text>\nload\n</old_text>\n<new_text>\nopen\n</new_text>\n<whole_word>true";
        assert_eq!(model.requests()[1].last_message().contains(offer), is_offered, "{new}");
        assert_eq!(project.read("a.py"), "def load(path):\n");
    }
}

#[test]
fn what_follows_a_read_depends_on_whether_a_change_was_asked_for() {
    let project = Project::new(&[("a.txt", "one\n")]);
    for (request, path, reminder) in [
        ("What is set there?", "a.txt", "If that tells you, answer in words. My request was: What is set there?"),
        ("Fix it.", "a.txt", "My request was: Fix it."),
        (
            "Add this:\nline",
            "b.txt",
            "If I asked for that file, create it with write_file. My request was: Add this:\nline",
        ),
    ] {
        let model = small(&[&read_call(path), "No."]);
        project.ask(request, &model, &[]).exits(0);
        assert_eq!(model.requests()[1].last_message().rsplit_once("</tool_result>\n\n").unwrap().1, reminder);
    }
}

#[test]
fn a_claim_with_no_call_behind_it_is_answered() {
    let project = Project::new(&[("a.txt", "one\n")]);
    for (answer, reminder) in
        [("I renamed it.", "No file has changed."), ("It says seven.", "You have not read a.txt.")]
    {
        let model = small(&[answer, "Sorry."]);
        project.ask("See `a.txt`.", &model, &[]).exits(0);
        assert_has(model.requests()[1].last_message(), reminder);
    }
    for (request, replies) in
        [("Hello.", &["Hi."][..]), ("See @a.txt", &["One."]), ("a.txt?", &[&read_call("a.txt"), "One."])]
    {
        let model = small(replies);
        project.ask(request, &model, &[]).exits(0);
        assert_eq!(model.requests().len(), replies.len());
    }
}

#[test]
fn beside_a_request_stand_the_likeliest_skills_or_once_all() {
    let (project, model) = (Project::new(&[SKILL]), small(&["Hi.", "Hi."]));
    project.ask("First.", &model, &[]).exits(0);
    project.ask("Second.", &model, &["--continue"]).exits(0);
    let requests = model.requests();
    assert!(!requests[0].system_message().contains("rota"));
    assert_has(requests[0].last_message(), "- rota: Who is on call.");
    assert_eq!(requests[1].last_message(), "Second.");

    project.write(".agents/skills/menu/SKILL.md", "---\nname: menu\ndescription: What is for lunch.\n---\n");
    let model = small(&["Hi."]);
    project.ask("Who takes calls today?", &model, &[]).exits(0);
    assert!(model.requests()[0].last_message().ends_with("follow what it says:\n- rota: Who is on call."));
}

#[test]
fn a_loaded_skills_file_is_found_by_its_relative_path_unless_the_workspace_has_one() {
    let project = Project::new(&[SKILL, (".agents/skills/rota/who.md", "Ada\n")]);
    let (load, read) = ("<load_skill><name>rota</name></load_skill>", read_call("who.md"));
    for found in ["Ada", "Grace"] {
        let model = ScriptedModel::start([&*read, load, &read, "Done."]);
        project.run(&model, &[]).exits(0);
        assert!(!model.requests()[1].last_message().contains("Ada"));
        assert_has(model.requests()[3].last_message(), found);
        project.write("who.md", "Grace\n");
    }
}
