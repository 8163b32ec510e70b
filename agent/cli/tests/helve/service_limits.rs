//! Finding out what a service takes: how long a reply, how large a window, which effort and which images.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::services::{anthropic_reply, refusal, run_as};
use crate::support::{Project, delegate_call, finish, read_call};

fn limits_sent(model: &ScriptedModel) -> Vec<String> {
    let limit_in = |body: &Value| {
        let field = ["max_tokens", "max_completion_tokens"].into_iter().find(|field| body.get(field).is_some());
        field.map(|field| format!("{field} {}", body[field])).unwrap_or_default()
    };
    model.requests().iter().map(|request| limit_in(&request.body)).collect()
}

#[test]
fn a_refused_limit_on_replies_is_changed_and_stays_so() {
    let other_field = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
    for (status, message, then) in [
        (400, other_field, "max_completion_tokens 32768"),
        (
            400,
            "max_tokens is too large: 32768. This model supports at most 16384 completion tokens",
            "max_tokens 16384",
        ),
        (400, "maxOutputTokens is 32768 but the range is from 1 (inclusive) to 8193 (exclusive)", "max_tokens 8192"),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", "max_tokens 8192"),
        (402, "You requested up to 32768 tokens, but can only afford 5,000.", "max_tokens 5000"),
        (422, "max_tokens exceeds the limit of gpt-4-1106", "max_tokens 16384"),
        (413, "Request too large on tokens per minute (TPM): Limit 8000, Requested 34100", "max_tokens 4096"),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 35064", "max_tokens 4096"),
    ] {
        let model = ScriptedModel::start([refusal(status, message), read_call("a").into(), "Done.".into()]);
        run_as("gateway", &model, &["--context-size", "200000"]).exits(0).says("refuses");
        assert_eq!(limits_sent(&model), ["max_tokens 32768", then, then], "{message}");
    }
    let stubborn = ScriptedModel::start((0..9).map(|_| refusal(400, "Unknown: max_tokens, max_completion_tokens")));
    run_as("gateway", &stubborn, &["--context-size", "200000"]).exits(1);
    assert_eq!(limits_sent(&stubborn), ["max_tokens 32768", "max_completion_tokens 32768", ""]);
}

#[test]
fn the_limit_fits_beside_the_prompt_and_is_never_what_makes_it_overflow() {
    let full = "This model's maximum context length is 16384 tokens. However, you requested 34000 tokens (1232 in the \
        messages, 32768 in the completion).";
    let model = ScriptedModel::start([refusal(400, full), read_call("a").into(), "Done.".into()]);
    run_as("gateway", &model, &["--context-size", "200000"]).exits(0);
    let requests = model.requests();
    assert_eq!((requests[1].messages(), &requests[1].body["max_tokens"]), (requests[0].messages(), &Value::Null));
    assert!((8192..16_000).contains(&requests[2].body["max_tokens"].as_u64().unwrap()));
}

#[test]
fn the_users_limit_goes_also_to_a_server_of_their_own() {
    for (kind, field) in [("vllm", "/max_tokens"), ("ollama", "/options/num_predict")] {
        let (project, model) = (Project::new(&[]), ScriptedModel::start(["Hello."; 2]).with("/api/show", json!({})));
        for limit in [Value::Null, json!(900)] {
            let provider = json!({ "name": "p", "kind": kind, "baseUrl": model.base_url(), "maxReplyTokens": limit });
            project.configure(&json!({ "providers": [provider], "model": "m" }));
            project.helve(&["run", "Hi"]).exits(0);
            assert_eq!(model.requests().pop().unwrap().body.pointer(field).unwrap_or(&Value::Null), &limit);
        }
    }
}

#[test]
fn the_window_is_taken_from_wherever_the_service_gives_it() {
    let litellm = json!({ "data": [{ "model_name": "m", "model_info": { "max_input_tokens": 70_000 } }] });
    let trained = json!({ "llama.context_length": 70_000 });
    for (kind, path, details) in [
        ("anthropic", "/v1/models/m", json!({ "id": "m-20260101", "max_input_tokens": 70_000 })),
        ("gemini", "/models/m", json!({ "inputTokenLimit": 70_000 })),
        ("gateway", "/v1/model/info", litellm),
        ("gateway", "/v1/models", json!({ "data": [{ "id": "m", "max_context_length": 70_000 }] })),
        ("together", "/v1/models", json!([{ "id": "m", "context_length": 70_000 }])),
        ("llamacpp", "/props", json!({ "default_generation_settings": { "n_ctx": 70_000 } })),
        ("ollama", "/api/show", json!({ "parameters": "stop  \"x\"\nnum_ctx   70000" })),
        ("ollama", "/api/ps", json!({ "models": [{ "name": "m:latest", "context_length": 70_000 }] })),
        ("ollama", "/api/show", json!({ "remote_host": "https://cloud.example", "model_info": trained })),
    ] {
        let reply = if kind == "anthropic" { anthropic_reply("Hello.", "end_turn") } else { "Hello.".into() };
        let events =
            run_as(kind, &ScriptedModel::start([reply]).with("/api/show", json!({})).with(path, details), &["--json"])
                .exits(0)
                .events();
        let step = events.iter().find(|event| event["type"] == "stepStarted").unwrap();
        assert_eq!(step["context"]["size"], 70_000, "{kind} {path}");
    }
}

#[test]
fn a_refused_effort_steps_down_before_it_is_left_out() {
    for (messages, sent) in [
        (&["'reasoning_effort' does not support 'xhigh'"][..], json!(["xhigh", "high"])),
        (&["reasoning_effort must be one of: low, medium"], json!(["xhigh", "medium"])),
        (&["Unknown parameter: reasoning_effort"; 2], json!(["xhigh", "high", null])),
    ] {
        let model = ScriptedModel::start(messages.iter().map(|message| refusal(400, message)).chain(["Hello.".into()]));
        run_as("openai", &model, &["--effort", "xhigh"]).exits(0).says("refuses the effort xhigh");
        assert_eq!(
            model.requests().iter().map(|request| request.body["reasoning_effort"].clone()).collect::<Value>(),
            sent
        );
    }
}

#[test]
fn only_the_images_that_must_be_are_left_out() {
    let too_many = || refusal(400, "At most 1 image(s) may be provided in one request.");
    for (refusals, images) in [
        (vec![refusal(404, "No endpoints found that support image input")], &[2, 0][..]),
        (vec![refusal(400, "messages[1].content must be a string")], &[2, 0]),
        (vec![too_many()], &[2, 1]),
        (vec![refusal(400, "Provider returned error (image_too_small)")], &[2, 1]),
        (vec![Reply::raw(413, ""), Reply::raw(413, "")], &[2, 1, 0]),
    ] {
        let project = Project::new(&[]);
        project.write("old.png", b"\x89PNG old");
        project.write("new.png", b"\x89PNG");
        let model = ScriptedModel::start(refusals.into_iter().chain(["Hello.".into()]));
        project.run(&model, &["--image", "old.png", "--image", "new.png"]).exits(0).says("left out");
        let bodies: Vec<String> = model.requests().iter().map(|request| request.body.to_string()).collect();
        assert_eq!(bodies.iter().map(|body| body.matches("data:image").count()).collect::<Vec<_>>(), images);
        assert_eq!(bodies[1].contains("base64,iVBORw=="), images[1] == 1);
    }
}

#[test]
fn claude_behind_a_router_is_cached_unless_that_is_refused() {
    let no_route = "No endpoints found that support Anthropic automatic caching (top-level cache_control)";
    for refused in [refusal(400, "cache_control: Extra inputs"), refusal(404, no_route)] {
        let model = ScriptedModel::start([refused, "Hello.".into(), "Hello.".into()]);
        for name in ["anthropic/claude-sonnet-5", "openai/gpt-5"] {
            Project::new(&[]).helve(&["run", "Hi", "--base-url", &model.base_url(), "--model", name]).exits(0);
        }
        let marks =
            model.requests().into_iter().map(|request| request.body.to_string().matches("cache_control").count());
        assert_eq!(marks.collect::<Vec<_>>(), [2, 0, 0]);
    }
}

#[test]
fn a_model_whose_type_is_not_for_chat_is_never_the_default() {
    let list = json!([{ "id": "painter", "type": "image" }, { "id": "talker", "type": "chat" }]);
    let model = ScriptedModel::start(["Hello."]).with("/v1/models", list);
    Project::new(&[]).helve(&["run", "Hi", "--base-url", &model.base_url()]).exits(0);
    assert_eq!(model.requests()[0].body["model"], "talker");
}

#[test]
fn a_dummy_key_does_not_garble_what_a_service_says() {
    let model = ScriptedModel::start([refusal(400, "the request exceeds the maximum")]);
    finish(Project::new(&[]).agent(&model, &[]).env("HELVE_API_KEY", "x"), "").says("exceeds the maximum");
}

#[test]
fn two_requests_that_are_refused_at_once_teach_one_lesson() {
    let other_field = || refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.");
    let tasks = delegate_call("explore", "Find the heron") + &delegate_call("explore", "Find the egret");
    let model = ScriptedModel::start([
        tasks.into(),
        other_field(),
        other_field(),
        "One.".into(),
        "Two.".into(),
        "Done.".into(),
    ])
    .with_latency(std::time::Duration::from_millis(300));
    let project = Project::new(&[]);
    project.configure(
        &json!({ "providers": [{ "name": "gw", "baseUrl": model.base_url(), "maxConcurrent": 4 }], "model": "m" }),
    );
    project.helve(&["run", "Go"]).exits(0).prints("Done.");
    let later = &limits_sent(&model)[3..];
    assert!(later.len() == 3 && later.iter().all(|limit| limit.starts_with("max_completion_tokens")), "{later:?}");
}
