//! Counting the context, staying inside it, and `/compact`.

use helve_evals::{Reply, Request, ScriptedModel};
use serde_json::{Value, json};

use crate::support::{Finished, Project, assert_has, command_call, read_call, write_call};

const SMALL: &[&str] = &["--context-size", "8192", "--allow", "writes,commands"];

fn chars(request: &Request) -> u64 {
    request.messages().iter().map(|message| message["content"].as_str().unwrap().chars().count() as u64).sum()
}

fn contexts(finished: &Finished) -> Vec<Value> {
    finished.events().iter().filter_map(|event| event.get("context").cloned()).collect()
}

#[test]
fn tokens_are_a_quarter_of_the_characters_until_the_service_has_counted() {
    let thinking = format!("<think>{}</think>{}", "Hm. ".repeat(5000), read_call("a"));
    let model = ScriptedModel::start([thinking.into(), Reply::text(read_call("b")).usage(5000, 9), "Done.".into()]);
    let steps = contexts(&Project::new(&[]).run(&model, &["--json", "--context-size", "10000"]).exits(0));
    let requests = model.requests();
    for step in 0..2 {
        let tokens = chars(&requests[step]).div_ceil(4);
        assert_eq!(
            steps[step],
            json!({ "tokens": tokens, "size": 10_000, "percent": tokens / 100, "isAssumed": false })
        );
    }
    assert!((5001..5300).contains(&steps[2]["tokens"].as_u64().unwrap()));
}

#[test]
fn the_size_comes_from_the_flag_the_settings_or_the_service_and_is_else_assumed() {
    let project = Project::new(&[]);
    let size = |path: &str, answer: Value, flags: &[&str]| {
        let finished =
            project.run(&ScriptedModel::start(["Done."]).with(path, answer), &[&["--json"], flags].concat()).exits(0);
        assert_eq!(finished.stdout.contains("are assumed"), contexts(&finished)[0]["isAssumed"] == true);
        contexts(&finished)[0]["size"].clone()
    };
    let vllm =
        || json!({ "data": [{ "id": "other", "max_model_len": 1 }, { "id": "scripted", "max_model_len": 9001 }] });
    let studio =
        json!({ "models": [{ "key": "scripted", "loaded_instances": [{ "config": { "context_length": 9002 } }] }] });
    assert_eq!(size("/v1/models", json!("nonsense"), &[]), 32_768);
    assert_eq!(size("/v1/models", vllm(), &[]), 9001);
    assert_eq!(size("/api/v1/models", studio, &[]), 9002);
    assert_eq!(size("/props", json!({ "default_generation_settings": { "n_ctx": 9003 } }), &[]), 9003);
    project.configure(&json!({ "contextSizes": { "scripted": 9004 } }));
    assert_eq!(size("/v1/models", vllm(), &[]), 9004);
    assert_eq!(size("/v1/models", vllm(), &["--context-size", "9005"]), 9005);
}

#[test]
fn each_result_is_cut_to_fit_and_says_how_to_get_the_rest() {
    let project = Project::new(&[("a", &format!("{}\n", "word ".repeat(50)).repeat(1000))]);
    for (call, advice) in [
        (read_call("a"), "start_line"),
        ("<search><pattern>word</pattern></search>".into(), "narrower"),
        (command_call("cat a"), "bytes left out"),
    ] {
        let model = ScriptedModel::start([call, write_call("a", "x\n"), "Done.".into()]);
        project.run(&model, SMALL).exits(0).says("not been read in full");
        assert_has(model.requests()[1].last_message(), advice);
        assert!(model.requests().iter().all(|request| chars(request) / 4 <= 7168));
    }
}

#[test]
fn without_auto_compact_a_full_window_ends_the_turn_and_compact_frees_it() {
    let project = Project::new(&[]);
    project.configure(&json!({ "autoCompact": false }));
    let model = ScriptedModel::start(
        (0..20).map(|step| format!("Fact {step}. {}\n{}", "So. ".repeat(1000), read_call(&step.to_string()))),
    );
    project.ask("Remember the blue heron.", &model, SMALL).exits(3).says("Start a new chat, or send /compact");
    assert!(model.requests().iter().all(|request| chars(request).div_ceil(4) <= 7168));
    let continued = [SMALL, &["--continue"]].concat();
    project.ask("More.", &ScriptedModel::start(["Unreached."]), &continued).exits(3);
    project.ask("/compact", &ScriptedModel::start(["Partial.", ""]), &continued).exits(1).says("unchanged");
    project
        .ask("/compact", &ScriptedModel::start([Reply::text("The us").finish_reason(Some("length"))]), &continued)
        .exits(1);

    let summariser = ScriptedModel::start((0..9).map(|part| format!("<think>Hm.</think>Summary {part}.")));
    project.ask("/compact the bird", &summariser, &continued).exits(0).prints("Compacted from");
    let parts = summariser.requests();
    assert!(parts.len() > 1 && parts.iter().all(|request| chars(request) / 2 <= 7168));
    assert_has(parts[0].last_message(), "blue heron");
    assert_has(parts[1].last_message(), "Summary 0.");

    let after = ScriptedModel::start(["Fine."]);
    project.ask("Go on.", &after, &continued).exits(0);
    assert!(after.requests()[0].last_message().ends_with(&format!("Summary {}.\n\nGo on.", parts.len() - 1)));
    assert!(chars(&after.requests()[0]) < 4500);
}

#[test]
fn a_message_too_large_to_send_is_not_kept() {
    let (project, model) = (Project::new(&[]), ScriptedModel::start(["Unreached."]));
    project.ask(&"word ".repeat(8000), &model, SMALL).exits(3).says("Shorten the message");
    assert!(model.requests().is_empty() && project.helve(&["history", "list"]).stdout.is_empty());
}
