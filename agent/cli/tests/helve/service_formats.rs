//! The hosted services' formats and habits, as scripted streams.

use std::time::Duration;

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::services::{PNG_BASE64, anthropic_reply, delta, refusal, run_as};
use crate::support::{assert_has, read_call};

#[test]
fn anthropic_gets_its_own_format_with_caching() {
    let replies = [
        anthropic_reply(&read_call("a"), "max_tokens"),
        anthropic_reply(&read_call("a"), "end_turn"),
        anthropic_reply("Done.", "end_turn"),
    ];
    let list = json!({ "data": [{ "id": "m", "max_input_tokens": 200_000, "max_tokens": 32_000 }] });
    let model = ScriptedModel::start(replies).with("/v1/models", list);
    let events = run_as("anthropic", &model, &["--json", "--effort", "X High", "--image", "shot.png"])
        .exits(0)
        .prints("Pondering.")
        .events();

    let requests = model.requests();
    let (headers, body) = (&requests[0].headers, &requests[0].body);
    assert_eq!([requests[0].uri.path(), headers["x-api-key"].to_str().unwrap()], ["/v1/messages", "sk-1"]);
    assert!(headers.contains_key("anthropic-version") && !headers.contains_key("authorization"));
    assert_has(body["system"][0]["text"].as_str().unwrap(), "You are Helve");
    assert_eq!(body["system"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(
        [&body["messages"][0]["role"], &body["cache_control"]["type"], &body["output_config"]["effort"]],
        ["user", "ephemeral", "xhigh"]
    );
    assert_eq!(body["max_tokens"], 32_000);
    assert_eq!(requests[0].messages().last().unwrap()["content"][0]["source"]["data"], PNG_BASE64);
    assert_has(requests[1].last_message(), "cut off");
    assert_has(requests[2].last_message(), "text");
    let context = &events.iter().rfind(|event| event["type"] == "stepStarted").unwrap()["context"];
    assert!(context["size"] == 200_000 && context["tokens"].as_u64().unwrap() > 2000, "{context}");
}

#[test]
fn anthropics_failures_and_whole_replies() {
    let overloaded =
        Reply::events(&[json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } })]);
    let whole =
        json!({ "type": "message", "content": [{ "type": "text", "text": "Whole." }], "stop_reason": "end_turn" });
    let model =
        ScriptedModel::start([overloaded, anthropic_reply("No", "refusal"), Reply::raw(200, whole.to_string())]);
    run_as("anthropic", &model, &[]).exits(1).says("529: Overloaded\nTrying again").says("(refusal)");
    assert_eq!(run_as("anthropic", &model, &[]).exits(0).stdout, "Whole.\n");
}

#[test]
fn pings_hold_off_a_stall_only_while_the_model_thinks() {
    for (block, exit, said) in [("thinking", 0, ""), ("text", 1, "stalled")] {
        let mut events = vec![
            json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": "So." } }),
            json!({ "type": "content_block_start", "index": 1, "content_block": { "type": block } }),
        ];
        events.extend(vec![json!({ "type": "ping" }); 30]);
        events.push(json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } }));
        let model = ScriptedModel::start([Reply::paced_events(&events, Duration::from_millis(100))]);
        run_as("anthropic", &model, &[]).exits(exit).says(said);
    }
}

#[test]
fn anthropic_is_told_not_to_think_unless_the_model_must() {
    let model = ScriptedModel::start([refusal(400, "thinking cannot be disabled"), anthropic_reply("Hi.", "end_turn")]);
    run_as("anthropic", &model, &["--effort", "none"]).exits(0);
    let sent: Value = model.requests().iter().map(|request| request.body["thinking"].clone()).collect();
    assert_eq!(sent, json!([{ "type": "disabled" }, null]));
}

#[test]
fn effort_is_put_in_each_services_words() {
    for (kind, field, expected) in [
        ("openai", "/reasoning_effort", "xhigh"),
        ("azure", "/reasoning_effort", "xhigh"),
        ("groq", "/reasoning_effort", "high"),
        ("together", "/reasoning_effort", "high"),
        ("xai", "/reasoning_effort", "xhigh"),
        ("gemini", "/reasoning_effort", "high"),
        ("deepseek", "/reasoning_effort", "max"),
        ("openrouter", "/reasoning/effort", "xhigh"),
        ("llama.cpp", "/chat_template_kwargs/reasoning_effort", "xhigh"),
        ("vLLM", "/chat_template_kwargs/reasoning_effort", "xhigh"),
        ("vLLM", "/reasoning_effort", "xhigh"),
        ("ollama", "/think", "max"),
    ] {
        let model = ScriptedModel::start(["Hello."; 2]).with("/api/show", json!({}));
        run_as(kind, &model, &["--variant", "xhigh"]).exits(0);
        run_as(kind, &model, &[]).exits(0);
        let requests = model.requests();
        assert_eq!(
            [requests[0].body.pointer(field), requests[1].body.pointer(field)],
            [Some(&json!(expected)), None],
            "{kind}"
        );
        assert!(requests[0].headers.contains_key(if kind == "azure" { "api-key" } else { "authorization" }));
    }
    run_as("lmstudio", &ScriptedModel::start(["Hello."]), &["--effort", "low"]).exits(0).says("no setting for effort");
}

#[test]
fn what_is_refused_is_dropped_once_and_stays_out() {
    let model = ScriptedModel::start([
        refusal(400, "Unknown parameter: 'stream_options'."),
        refusal(422, "Unsupported value: 'reasoning_effort'"),
        refusal(400, "System role not supported"),
        refusal(400, "This model does not support image input"),
        read_call("a").into(),
        "Done.".into(),
    ]);
    run_as("openai", &model, &["--effort", "low", "--image", "shot.png"])
        .exits(0)
        .says("refuses `reasoning_effort`")
        .says("refuses the images");
    let requests = model.requests();
    assert_eq!(
        requests[0].messages().last().unwrap()["content"][0]["image_url"]["url"],
        format!("data:image/png;base64,{PNG_BASE64}")
    );
    let last = &requests[5];
    assert_eq!(
        last.body.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["model", "messages", "stream", "max_tokens"]
    );
    assert!(last.messages()[0]["role"] == "user" && last.system_message().starts_with("You are Helve"));
    assert!(last.messages().starts_with(requests[4].messages()) && !last.body.to_string().contains(PNG_BASE64));

    let stubborn = ScriptedModel::start((0..9).map(|_| refusal(400, "stream_options")));
    run_as("openai", &stubborn, &[]).exits(1);
    assert_eq!(stubborn.requests().len(), 2);
}

#[test]
fn ollama_is_sent_images_only_if_its_model_takes_them() {
    for (capabilities, images) in
        [(json!(["completion", "vision"]), json!([PNG_BASE64])), (json!(["completion"]), Value::Null)]
    {
        let model = ScriptedModel::start(["Hello."]).with("/api/show", json!({ "capabilities": capabilities }));
        let finished = run_as("ollama", &model, &["--image", "shot.png"]).exits(0);
        assert_eq!(finished.stderr.contains("takes no images"), images.is_null());
        assert_eq!(model.requests()[0].messages().last().unwrap()["images"], images);
    }
    run_as("openai", &ScriptedModel::start([""]), &["--image", "a"]).exits(1).says("not a PNG");
}

#[test]
fn passing_failures_are_retried_and_the_wait_is_shown() {
    let busy = || refusal(503, "Busy").header("retry-after-ms", "1");
    let past = refusal(500, "Oops").header("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT");
    let model =
        ScriptedModel::start([refusal(429, "Slow down").header("retry-after", "1"), busy(), past, "Hello.".into()]);
    run_as("openai", &model, &[]).exits(0).says("429: Slow down\nTrying again in 1 s (retry 1 of 7)");

    for (replies, requests, said) in [
        ((0..9).map(|_| busy()).collect(), 8, "503: Busy"),
        (vec![refusal(429, "Later").header("retry-after", "3600")], 1, "try again in 3600 s"),
        (vec![Reply::raw(429, r#"{"error": {"message": "Empty", "code": "insufficient_quota"}}"#)], 1, "credit"),
        (vec![refusal(500, "Final").header("x-should-retry", "false")], 1, "Final"),
    ] {
        let model = ScriptedModel::start(replies);
        run_as("openai", &model, &[]).exits(1).says(said);
        assert_eq!(model.requests().len(), requests);
    }
}

#[test]
fn calls_that_the_server_lifted_out_are_run_and_written_back_as_text() {
    let piece = |index, function| delta(&json!({ "tool_calls": [{ "index": index, "function": function }] }), None);
    let lifted = |finish_reason| {
        Reply::events(&[
            piece(0, json!({ "name": "read_file", "arguments": "{\"pa" })),
            piece(1, json!({ "name": "list_files", "arguments": "" })),
            piece(0, json!({ "arguments": "th\": \"a\"}" })),
            delta(&json!({}), Some(finish_reason)),
        ])
    };
    let model = ScriptedModel::start([lifted("length"), lifted("tool_calls"), "Done.".into()]);
    run_as("openai", &model, &[]).exits(0);
    let requests = model.requests();
    assert_has(requests[1].last_message(), "Nothing was run");
    assert_has(requests[2].last_message(), "text\n</tool_result>\n\n[list_files]\n<tool_result>\na\nshot.png");
    assert_eq!(
        requests[2].messages().iter().nth_back(1).unwrap()["content"],
        "<read_file>\n<path>a</path>\n</read_file>\n<list_files>\n</list_files>"
    );

    let native = json!({ "message": { "tool_calls": [{ "function": { "name": "read_file", "arguments": { "path": "a" } } }] }, "done": true });
    let model =
        ScriptedModel::start([Reply::raw(200, native.to_string()), "Done.".into()]).with("/api/show", json!({}));
    run_as("ollama", &model, &[]).exits(0).says("✓ read_file a");
}

#[test]
fn a_call_that_the_server_choked_on_counts_as_malformed() {
    let groq = Reply::raw(400, r#"{"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}}"#);
    let gemini = Reply::events(&[delta(&json!({}), Some("function_call_filter: MALFORMED_FUNCTION_CALL"))]);
    let model = ScriptedModel::start([groq, gemini, "Done.".into()]);
    run_as("openai", &model, &[]).exits(0);
    assert!(model.requests()[1..].iter().all(|request| request.last_message().contains("cannot be read")));
}

#[test]
fn a_stall_and_runaway_reasoning_are_ended_and_explained() {
    let thinking = Reply::events(&vec![delta(&json!({ "reasoning": "Hmm, wait. " }), None); 500]).then_stall();
    let model = ScriptedModel::start([
        Reply::text("Half").then_stall(),
        thinking,
        Reply::text(format!("<think>{}", "Hmm. ".repeat(900))).then_stall(),
    ]);
    run_as("openai", &model, &[]).exits(1).says("stalled: nothing came for 2 s");
    run_as("openai", &model, &[]).exits(3).says("reasoning passed 1000 tokens");
    run_as("openai", &model, &[]).exits(3).says("`reasoningLimit`");
}

#[tokio::test]
async fn a_local_provider_gets_one_request_at_a_time() {
    use helve_providers::{Message, Model, ModelChoice, Provider, Role, Service};
    let scripted = ScriptedModel::start([Reply::text("First").then_stall(), "Second.".into()]);
    let choice = ModelChoice { name: Some("m".into()), ..ModelChoice::default() };
    let open = async || {
        Model::open(Service::connect(Provider::at(&scripted.base_url()).unwrap()).await.unwrap(), &choice, &drop)
            .await
            .unwrap()
    };
    let (one, other, messages) = (open().await, open().await, [Message::new(Role::User, "Hi")]);

    let first = one.ask(&messages, helve_providers::Sampling::default(), &drop).await.unwrap();
    let mut second = std::pin::pin!(other.ask(&messages, helve_providers::Sampling::default(), &drop));
    assert!(tokio::time::timeout(std::time::Duration::from_millis(300), &mut second).await.is_err());
    assert_eq!(scripted.requests().len(), 1);
    drop(first);
    assert!(second.await.is_ok());
}
