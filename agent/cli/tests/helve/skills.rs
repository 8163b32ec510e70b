//! Finding, listing and loading skills.

use std::os::unix::fs::symlink;

use helve_evals::ScriptedModel;
use serde_json::json;

use crate::support::{Finished, Project, assert_has, call_of, read_call, saved_forms, write_call};

const PERSONAL: &str = "../user/.agents/skills";
const LOAD: &str = "<load_skill><name>tides</name></load_skill>";

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nBody of {description}.\n")
}

/// The run, and the skills that its request lists.
fn listed(project: &Project, flags: &[&str]) -> (Finished, Vec<String>) {
    let model = ScriptedModel::start(["Done."]);
    let finished = project.run(&model, flags).exits(0);
    let system = model.requests()[0].system_message().to_owned();
    let lines: Vec<String> =
        system.lines().skip_while(|line| !line.starts_with("Skills.")).skip(1).map(str::to_owned).collect();
    assert_eq!(system.contains("load_skill"), !lines.is_empty());
    assert!(!system.contains("Body of"));
    (finished, lines)
}

#[test]
fn a_skill_works_however_it_is_saved() {
    let text = "---\nname: tides\nlicense: [odd: {\ndescription: Use when: the café\n  floods\nmetadata:\n  name: other\n---\n\nOne.\n\n---\n\nTwo.\n";
    for bytes in saved_forms(text) {
        let project = Project::new(&[]);
        project.write(".agents/skills/tides/SKILL.md", bytes);
        assert_eq!(listed(&project, &[]).1, ["- tides: Use when: the café floods"]);
        let loaded =
            project.call("load_skill", &json!({ "name": "tides" }), &[]).exits(0).prints("\n\nOne.\n\n---\n\nTwo.\n");
        loaded.prints(project.path(".agents/skills/tides").to_str().unwrap());
    }
}

#[test]
fn an_invalid_skill_is_skipped_with_a_warning_and_hides_nothing() {
    for (folder, text, problem) in [
        ("tides", "---\n---\n".to_owned(), "nor any text"),
        ("tides", "Just text".to_owned(), "does not start with"),
        ("tides", "---\nname: tides\n".to_owned(), "no closing"),
        ("tides", skill("tides", "x") + &"x".repeat(1 << 20), "1 MiB"),
        ("tides", "\0".to_owned(), "binary"),
    ] {
        let file = format!(".agents/skills/{folder}/SKILL.md");
        let project = Project::new(&[(&file, &text), (&format!("{PERSONAL}/tides/SKILL.md"), &skill("tides", "mine"))]);
        let (finished, skills) = listed(&project, &[]);
        finished.says(&file).says(problem);
        assert_eq!(skills, ["- tides: mine"]);
    }
}

#[test]
fn a_skill_with_a_harmless_flaw_loads_with_a_warning() {
    for (folder, text, line, flaw) in [
        ("other", skill("tides", "x"), "- tides: x", "its folder is called other"),
        ("tides", skill("Tide_Tables", "x"), "- tide-tables: x", "lower-case"),
        ("tides", "---\nlicense: MIT\n---\n# High water\n".to_owned(), "- tides: High water", "no `description`"),
        ("tides", skill("tides", &"é".repeat(1025)), "- tides: éé", "cut at 1,024"),
    ] {
        let (finished, skills) = listed(&Project::new(&[(&format!(".agents/skills/{folder}/SKILL.md"), &text)]), &[]);
        finished.says("Loaded the skill").says(flaw);
        assert!(skills[0].starts_with(line), "{skills:?}");
    }
}

#[test]
fn the_first_root_wins_silently_and_only_200_entries_are_read() {
    let project = Project::new(&[
        (".agents/skills/tides/SKILL.md", &skill("tides", "first")),
        ("../second/.agents/skills/tides/SKILL.md", &skill("tides", "second")),
        (&format!("{PERSONAL}/tides/SKILL.md"), &skill("tides", "mine")),
    ]);
    let (finished, skills) = listed(&project, &["--root", ".", "--root", "../second"]);
    finished.never_says("skill");
    assert_eq!(skills, ["- tides: first"]);

    (100..310)
        .for_each(|index| project.write(&format!("{PERSONAL}/s{index}/SKILL.md"), skill(&format!("s{index}"), "x")));
    let (finished, skills) = listed(&project, &[]);
    assert_eq!(
        (skills.len(), skills[200].as_str(), finished.stderr.matches("first 200").count()),
        (201, "- s299: x", 1)
    );
}

#[test]
fn only_a_personal_skills_folder_may_link_anywhere() {
    let project = Project::new(
        &["mine", "folder", "file"]
            .map(|name| (format!("../elsewhere/{name}/SKILL.md"), skill(name, "x")))
            .each_ref()
            .map(|(path, text)| (path.as_str(), text.as_str())),
    );
    project.write("docs/inside/SKILL.md", skill("inside", "x"));
    for (target, link) in [
        ("../elsewhere/mine", format!("{PERSONAL}/mine")),
        ("../elsewhere/folder", ".agents/skills/folder".to_owned()),
        ("../elsewhere/file/SKILL.md", ".agents/skills/file/SKILL.md".to_owned()),
        ("docs/inside", ".agents/skills/inside".to_owned()),
    ] {
        std::fs::create_dir_all(project.path(&link).parent().unwrap()).unwrap();
        symlink(project.path(target), project.path(&link)).unwrap();
    }
    let (finished, skills) = listed(&project, &[]);
    finished.says("link out of the workspace").says("link out of its folder");
    assert_eq!(skills, ["- inside: x", "- mine: x"]);
}

#[test]
fn loading_opens_the_folder_for_reading_in_that_conversation_only() {
    let body = skill("tides", "x") + &"line\n".repeat(2100);
    let project = Project::new(&[
        (&format!("{PERSONAL}/tides/SKILL.md"), &body),
        (&format!("{PERSONAL}/tides/ref.md"), "High at 6."),
        ("../user/diary", "hunter2"),
        ("../user/.gitignore", "*"),
    ]);
    let folder = project.path(&format!("{PERSONAL}/tides")).display().to_string();
    symlink(project.path("../user/diary"), format!("{folder}/link")).unwrap();
    let read = read_call(&format!("{folder}/ref.md"));
    let results = |reply: String, flags: &[&str]| {
        let model = ScriptedModel::start([reply, "Done.".into()]);
        project.run(&model, &[&["--allow", "writes"], flags].concat()).exits(0);
        model.requests()[1].last_message().to_owned()
    };

    assert_has(&results(read.clone(), &[]), "outside the workspace");
    assert_has(
        &results(LOAD.into(), &["-c"]),
        &format!("[101 more lines: call read_file on {folder}/SKILL.md with start_line 2005.]"),
    );
    let look = format!(
        "<search><pattern>High|hunter</pattern><path>{folder}</path></search><list_files><path>{folder}</path></list_files>"
    );
    let allowed = results([read.as_str(), &look, LOAD].concat(), &["-c"]);
    for part in ["\nHigh at 6.", &format!("{folder}/ref.md:1:High"), "link (link)", "already loaded"] {
        assert_has(&allowed, part);
    }
    let refused = results(
        read_call(&format!("{folder}/link"))
            + &read_call(&format!("{folder}/../../../diary"))
            + &write_call(&format!("{folder}/new"), "x"),
        &["-c"],
    );
    assert_eq!(refused.matches("outside the workspace").count(), 3);
    assert_has(&results(read, &[]), "outside the workspace");
}

#[test]
fn a_skill_hidden_from_the_model_is_still_the_users_to_load() {
    let hidden = "---\nname: tides\ndescription: x\ndisable-model-invocation: true\n---\nOnly on request.\n";
    let project = Project::new(&[(".agents/skills/tides/SKILL.md", hidden)]);
    assert_eq!(listed(&project, &[]).1, [""; 0]);
    project
        .call("load_skill", &json!({ "name": "tides" }), &[])
        .exits(1)
        .prints("Only the user")
        .never_says("Only on request");

    let model = ScriptedModel::start(["Done."; 2]);
    project.ask("/tides for Monday", &model, &[]).exits(0);
    assert!(
        model.requests()[0]
            .last_message()
            .ends_with("Only on request.\n</skill>\n\nFollowing the skill tides above: for Monday")
    );
    project.ask("/tides", &model, &["-c"]).exits(0).prints("already loaded");
    project.ask("/tide", &model, &["-c"]).exits(1).says("/undo, /tides.");

    project.write(".agents/skills/new/SKILL.md", skill("new", "fresh"));
    project.ask("/usr/bin is what?", &model, &["-c"]).exits(0);
    assert_has(model.requests()[1].system_message(), "- new: fresh");
}

#[test]
fn a_skills_arguments_are_filled_in_each_time() {
    for (field, filled) in [("", "Move b, not $0, in ."), ("argument-hint: FROM TO\n", "Move b, not a 1, in .")] {
        let text = format!(
            "---\nname: tides\ndescription: Tides\n{field}---\nMove $ARGUMENTS[1], not $0, in ${{CLAUDE_PROJECT_DIR}}\n"
        );
        let (project, model) =
            (Project::new(&[(".agents/skills/tides/SKILL.md", &text)]), ScriptedModel::start(["Ok."; 2]));
        project.ask("/tides x y", &model, &[]).exits(0);
        project.ask("/tides 'a 1' b", &model, &["--continue"]).exits(0);
        assert_has(model.requests()[1].last_message(), filled);
    }
}

#[test]
fn an_edited_skill_counts_from_the_next_message_in_any_letter_case_and_under_a_taken_name() {
    let project = Project::new(&[]);
    let save = |text| project.write(".agents/skills/plan/skill.md", format!("---\ndescription: Plans\n---\n{text}\n"));
    save("Use feet.");
    let model = ScriptedModel::start([&call_of("load_skill", &json!({ "name": "plan" })), "One.", "Two.", "Three."]);
    project.run(&model, &[]).exits(0).says("only the model can load the skill plan");
    save("Use metres.");
    for _ in 0..2 {
        project.run(&model, &["--continue"]).exits(0);
    }
    assert_has(model.requests()[2].last_message(), "Use metres.");
    assert_eq!(model.requests()[3].last_message(), "Do the task.");
}

#[test]
fn a_skill_that_ends_in_empty_arguments_has_no_more_lines() {
    let project = Project::new(&[(
        ".agents/skills/review/SKILL.md",
        "---\ndescription: Reviews\n---\nReview it.\n\n$ARGUMENTS\n",
    )]);
    let model = ScriptedModel::start(["Fine."]);
    project.ask("/review", &model, &[]).exits(0);
    let request = model.requests().remove(0);
    assert!(request.last_message().contains("Review it.") && !request.last_message().contains("more line"));
}
