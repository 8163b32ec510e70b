//! Finding a model service, speaking to it, and what its failures look like.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::{Project, finish};

fn ollama(replies: impl IntoIterator<Item = impl Into<Reply>>, info: &Value) -> ScriptedModel {
    let models = json!([
        { "name": "nomic-embed-text:latest" },
        { "name": "big:cloud", "remote_host": "https://cloud.example" },
        { "name": "coder:latest" },
    ]);
    ScriptedModel::start(replies)
        .with("/api/version", json!({ "version": "0.24.0" }))
        .with("/api/tags", json!({ "models": models }))
        .with("/api/show", json!({ "capabilities": ["completion"], "model_info": info }))
}

fn trained_for(tokens: u64) -> Value {
    json!({ "general.architecture": "llama", "llama.context_length": tokens })
}

#[test]
fn ollama_behind_v1_gets_its_native_api_with_truncation_off() {
    for (trained, flags, asked) in
        [(131_072, &[][..], 32_768), (8192, &[], 8192), (131_072, &["--context-size", "65536"], 65_536)]
    {
        let model = ollama(["Hello."], &trained_for(trained));
        assert_eq!(Project::new(&[]).run(&model, flags).exits(0).stdout, "Hello.\n");
        let request = &model.requests()[0];
        assert_eq!(request.uri.path(), "/api/chat");
        assert_eq!(request.body["options"]["num_ctx"], asked);
        assert_eq!([&request.body["truncate"], &request.body["shift"]], [false, false]);
    }
}

#[test]
fn ollama_is_asked_for_less_when_memory_is_short() {
    let refusal = json!({ "error": "model requires more system memory (9 GiB) than is available (6 GiB)" });
    let model = ollama([Reply::raw(500, refusal.to_string()), "Hello.".into()], &trained_for(131_072));
    Project::new(&[]).run(&model, &[]).exits(0).says("Memory is short, so the context is 16384");
    assert_eq!(model.requests()[1].body["options"]["num_ctx"], 16_384);

    let mut enormous = trained_for(131_072);
    for figure in ["block_count", "attention.head_count", "attention.head_count_kv", "attention.key_length"] {
        enormous[format!("llama.{figure}")] = 10_000.into();
    }
    let model = ollama(["Hello."], &enormous);
    Project::new(&[]).run(&model, &[]).exits(0).says("Memory is short");
    assert_eq!(model.requests()[0].body["options"]["num_ctx"], 4096);
}

#[test]
fn with_no_provider_a_local_chat_model_is_found_and_sent_no_key() {
    let model = ollama(["Hello."], &trained_for(8192));
    let project = Project::new(&[]);
    let mut command = project.command(&["run", "Hi"]);
    command.env("OLLAMA_HOST", model.address().to_string()).env("HELVE_API_KEY", "for-base-url-only");
    finish(&mut command, "").exits(0).says("coder:latest on Ollama");
    assert!(!model.requests()[0].headers.contains_key("authorization"));
}

#[test]
fn with_no_model_named_the_first_chat_model_is_used() {
    let list = json!({ "data": [{ "id": "text-embedding-3" }, { "id": "chatty" }] });
    let model = ScriptedModel::start(["Hello."])
        .with("/v1/models", list)
        .with("/api/version", json!({ "version": "not Ollama" }));
    Project::new(&[]).helve(&["run", "Hi", "--base-url", &model.base_url()]).exits(0);
    assert_eq!(model.requests()[0].body["model"], "chatty");
}

#[test]
fn the_key_goes_to_the_service_past_any_proxy_and_into_no_message() {
    let model = ScriptedModel::start([Reply::raw(401, r#"{"error": {"message": "Wrong key: sk-12345"}}"#)]);
    let proxy = ScriptedModel::start(["From the proxy."]);
    let project = Project::new(&[]);
    let mut command = project.agent(&model, &[]);
    command.env("HELVE_API_KEY", "sk-12345").env("HTTP_PROXY", format!("http://{}", proxy.address()));
    finish(&mut command, "").exits(1).says("401: Wrong key").says("HELVE_API_KEY").never_says("sk-12345");
    assert_eq!(model.requests()[0].headers["authorization"], "Bearer sk-12345");
}

#[test]
fn failures_name_their_cause() {
    let text = json!({ "choices": [{ "delta": { "content": "Half" } }] });
    for (reply, cause) in [
        (Reply::raw(404, r#"[{"error": {"message": "no such model"}}]"#), "404: no such model"),
        (Reply::raw(200, "<html><title>Sign in</title></html>"), "HTML page titled \"Sign in\""),
        (Reply::raw(200, r#"{"error": "Unexpected endpoint"}"#), "Unexpected endpoint"),
        (Reply::events(&[text.clone(), json!({ "error": { "message": "GPU fell over" } })]), "GPU fell over"),
        (Reply::events(&[text]), "ended before it was finished"),
        (Reply::raw(200, "data: {broken\n\n"), "not valid JSON"),
        (Reply::raw(307, "").header("location", "/v2/chat/completions"), "follows no redirect"),
        (Reply::text("Half").finish_reason(Some("content_filter")), "content_filter"),
    ] {
        let model = ScriptedModel::start([reply]);
        assert_eq!(Project::new(&[]).run(&model, &[]).exits(1).says(cause).stdout, "");
        assert_eq!(model.requests().len(), 1);
    }
}

#[test]
fn a_full_context_is_a_stop_and_not_a_failure() {
    let model = ScriptedModel::start([Reply::raw(400, r#"{"error": "the input length exceeds the context length"}"#)]);
    Project::new(&[]).run(&model, &[]).exits(3).says("no longer fits");
}

#[test]
fn odd_but_whole_replies_are_read() {
    let whole =
        json!({ "choices": [{ "message": { "content": "Hello.", "reasoning": "Hm." }, "finish_reason": "eos" }] });
    let events = ": queued\r\n\r\ndata: {\"choices\":[]}\r\n\r\ndata:{\"choices\":[{\"delta\":{\"content\":null,\"reasoning_content\":\"Hm.\"}}]}\n\n\
        data: {\"choices\":[{\"delta\":{\"content\":\"Hello.\"},\"finish_reason\":\"stop\"}]}";
    for reply in [
        Reply::raw(200, format!("{whole:#}")),
        Reply::raw(200, events),
        Reply::raw(200, r#"{"choices": [{"message": {"content": "Hello."}}]}"#),
    ] {
        assert_eq!(Project::new(&[]).run(&ScriptedModel::start([reply]), &[]).exits(0).stdout, "Hello.\n");
    }
}
