//! What the `small` profile adds, and that other models get none of it.

use helve_evals::ScriptedModel;
use serde_json::{Value, json};

use crate::support::services::{of_size, refusal, small};
use crate::support::{Project, WRITES, assert_has, edit_call, read_call, write_call};

const SKILL: (&str, &str) =
    (".agents/skills/rota/SKILL.md", "---\nname: rota\ndescription: Who is on call.\n---\nSee who.md.\n");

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
    project.run(&model, WRITES).exits(0);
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
        project.run(&model, WRITES).says("Failed");
        assert_eq!(model.requests().len(), requests);
    }
}

#[test]
fn nothing_of_the_project_comes_before_the_end_of_the_examples() {
    let [one, other] = ["One.", "Other."].map(|instructions| {
        let (project, model) = (Project::new(&[("AGENTS.md", instructions)]), small(&["Hi.", "Hi."]));
        project.run(&model, &[]).exits(0);
        project.write("AGENTS.md", "Newer.");
        project.run(&model, &["--continue"]).exits(0);
        let [first, second] = <[_; 2]>::try_from(model.requests()).ok().unwrap();
        assert_has(first.last_message(), instructions);
        assert!(second.body.to_string().contains("Newer.") && !second.body.to_string().contains(instructions));
        first.messages().split_last().unwrap().1.to_vec()
    });
    assert_eq!(one, other);
}

#[test]
fn code_in_an_answer_is_sent_back_once_with_the_call_that_puts_it_in_place() {
    let project = Project::new(&[("a.py", "def add(a, b):\n    return a - b\n")]);
    let answer = "So:\n```python\ndef add(a, b):\n    return a + b\n```";
    let model = small(&[&read_call("a.py"), answer, answer]);
    project.ask("Qu'est-ce qui cloche ?", &model, WRITES).exits(0);
    assert_has(
        model.requests()[2].last_message(),
        "<old_text>\n    return a - b\n</old_text>\n<new_text>\n    return a + b\n",
    );
    assert_has(&project.read("a.py"), "a - b");

    let other_code = "```python\nprint(add(1, 2))\n```";
    for model in [small(&[&read_call("a.py"), other_code]), of_size(0, &[&read_call("a.py"), answer])] {
        project.run(&model, WRITES).exits(0);
        assert_eq!(model.requests().len(), 2);
    }
}

#[test]
fn a_wrong_call_is_shown_its_shape_and_only_its_retry_is_held_to_a_grammar() {
    let wrong = "<edit_file>\n<path>a</path>\n<old_text>\nx\n<old_text>\ny\n</new_text>\n</edit_file>";
    for (owner, takes_grammar) in [("llamacpp", true), ("someone", false)] {
        let list =
            json!({ "data": [{ "id": "scripted", "owned_by": owner, "meta": { "n_params": 1000, "n_ctx": 8192 } }] });
        let model = ScriptedModel::start([wrong, &edit_call("a", "x", "y"), "Done."]).with("/v1/models", list);
        Project::new(&[("a", "x\n")]).run(&model, WRITES).exits(0);
        let requests = model.requests();
        assert_has(requests[1].last_message(), "</old_text>\n<new_text>\n…\n</new_text>");
        let has_grammar: Vec<bool> = requests.iter().map(|request| request.body["grammar"].is_string()).collect();
        assert_eq!(has_grammar, [false, takes_grammar, false]);
    }
}

#[test]
fn an_answer_about_a_file_that_was_not_read_is_sent_back() {
    let project = Project::new(&[("a.txt", "one\n")]);
    let model = small(&["It says seven.", "Sorry."]);
    project.ask("See `a.txt`.", &model, &[]).exits(0);
    assert_has(model.requests()[1].last_message(), "You have not read a.txt.");
    for (request, replies) in
        [("Hello.", &["Hi."][..]), ("See @a.txt", &["One."]), ("a.txt?", &[&read_call("a.txt"), "One."])]
    {
        let model = small(replies);
        project.ask(request, &model, &[]).exits(0);
        assert_eq!(model.requests().len(), replies.len());
    }
}

#[test]
fn an_answer_about_a_name_that_was_never_written_is_sent_back() {
    let (project, read) = (Project::new(&[("a_1.py", "def old_name(): pass\n")]), read_call("a_1.py"));
    let model = small(&[&read, "I renamed old_name in a_1.py to newName.", "I cannot pass."]);
    project.ask("In a_1.py, old_name becomes newName.", &model, &[]).exits(0);
    assert_has(model.requests()[2].last_message(), "No file has changed, and a_1.py has no newName.");

    let model = small(&[&read, "old_name in a_1.py will pass."]);
    project.ask("What does old_name in a_1.py do?", &model, &[]).exits(0);
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn after_a_read_only_a_question_gets_the_hint_to_answer() {
    let project = Project::new(&[("a.txt", "one\n")]);
    for (request, has_hint) in [("What is in a.txt?", true), ("a.txt 里是什么？", true), ("Fix a.txt.", false)] {
        let model = small(&[&read_call("a.txt"), "One."]);
        project.ask(request, &model, &[]).exits(0);
        assert_eq!(model.requests()[1].last_message().contains("answer in words"), has_hint, "{request}");
    }
}

#[test]
fn after_the_same_read_again_the_request_is_not_repeated() {
    let (project, read) = (Project::new(&[("a.txt", "one\n")]), read_call("a.txt"));
    let model = small(&[&read, &read, "One."]);
    project.run(&model, &[]).exits(0);
    let requests = model.requests();
    assert!(requests[1].last_message().ends_with("My request was: Do the task."));
    assert!(requests[2].last_message().ends_with("\nAnswer in words, unless I asked for a change."));
}

#[test]
fn a_model_that_is_lost_after_a_read_is_asked_afresh_and_only_a_real_line_is_quoted() {
    let (project, read) = (Project::new(&[("a.ini", "host = alder\nport = 6112\n")]), read_call("a.ini"));
    let quoted = "No file has changed. The closest line of a.ini is:\n\n    port = 6112";
    for (replies, answer) in [
        (vec![&*read, &read, &read, "port: 6112"], Some(quoted.to_owned())),
        (vec![&read, &read, &read, "port = 80"], None),
        (vec![&read, "The port is in a.ini.", "port"], Some(format!("The port is in a.ini.\n\n{quoted}"))),
        (vec![&read, "Done.", "port"], Some(quoted.to_owned())),
        (vec![&read, "It is 6112."], Some("It is 6112.".to_owned())),
    ] {
        let model = small(&replies);
        let run = project.ask("Tell me the port in a.ini.", &model, &[]).exits(if answer.is_some() { 0 } else { 3 });
        assert_eq!(model.requests().len(), replies.len());
        assert_eq!(run.stdout.trim_end(), answer.unwrap_or_default());
    }
}

#[test]
fn a_model_that_is_lost_before_a_new_file_is_asked_afresh_and_only_dictated_text_is_saved() {
    let read = read_call("a.md");
    for (existing, call, written) in [
        ("b.md", write_call("a.md", "# Tea\n"), true),
        ("b.md", write_call("a.md", "# Coffee\n"), false),
        ("b.md", write_call("c.md", "# Tea\n"), false),
        ("docs/a.md", write_call("a.md", "# Tea\n"), false),
    ] {
        let (project, model) = (Project::new(&[(existing, "")]), small(&[&read, &read, &read, &call]));
        project.ask("For a.md:\n# Tea", &model, WRITES).exits(if written { 0 } else { 3 });
        assert_eq!(model.requests()[3].last_message(), "For a.md:\n# Tea");
        assert_eq!((project.has("a.md"), project.has("c.md")), (written, false));
    }
}

#[test]
fn after_a_skill_the_files_that_it_names_are_pointed_out() {
    let skill = "---\nname: rota\ndescription: Who is on call.\n---\nSee [the list](lists/who.md), not gone.md.\n";
    let project = Project::new(&[(".agents/skills/rota/SKILL.md", skill), (".agents/skills/rota/lists/who.md", "")]);
    let model = small(&["<load_skill><name>rota</name></load_skill>", "Nobody."]);
    project.run(&model, &[]).exits(0);
    assert!(model.requests()[1].last_message().ends_with("If it needs lists/who.md, read that first."));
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

#[test]
fn dictated_text_is_written_as_typed_unless_an_edit_was_asked_for() {
    let (typed, spaced) = ("# Tea\nBrew it.\n", "# Tea\n\nBrew it.\n");
    let (exact, copy) = (write_call("a.md", typed), write_call("a.md", spaced));
    for (asides, written) in
        [(vec!["none"], typed), (vec!["space it out", &copy], spaced), (vec!["keep it", &exact], typed)]
    {
        let project = Project::new(&[]);
        project.configure(&json!({ "modelProfiles": { "scripted": "small" } }));
        let model = ScriptedModel::start([vec![&*copy], asides, vec!["Done."]].concat());
        project.ask("Save as a.md:\n# Tea\nBrew it.", &model, WRITES).exits(0);
        assert_eq!(model.requests()[1].last_message(), "Request: \"Save as a.md:\n[text]\"\nEdit:");
        assert_eq!(project.read("a.md"), written);
    }
}

#[test]
fn a_call_gets_a_result_though_the_question_about_its_text_fails() {
    let project = Project::new(&[]);
    project.configure(&json!({ "modelProfiles": { "scripted": "small" } }));
    let model =
        ScriptedModel::start([write_call("a.md", "# Tea\n\nBrew it.\n").into(), refusal(400, "No."), "Hm.".into()]);
    project.ask("Save as a.md:\n# Tea\nBrew it.", &model, WRITES).exits(1);
    project.ask("Hello", &model, &["--continue"]).exits(0);
    assert_has(model.requests()[2].last_message(), "stopped before this call ran");
}
