//! What in a stream is the answer, what is reasoning, what is a repeat, and whether the reply is whole.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::{Finished, Project, edit_call, finish};

/// Running it twice shows in the file.
fn add_kiwi() -> String {
    edit_call("list", "end", "kiwi\nend")
}

/// Returns the list afterwards, too.
fn run(kind: &str, stream: Reply) -> (Finished, String) {
    let done = match kind {
        "anthropic" => Reply::raw(200, json!({ "type": "message", "content": "Done." }).to_string()),
        _ => "Done.".into(),
    };
    let model = ScriptedModel::start([stream, done]).with("/api/show", json!({}));
    let project = Project::new(&[("list", "end\n")]);
    project
        .configure(&json!({ "providers": [{ "name": "p", "kind": kind, "baseUrl": model.base_url() }], "model": "m" }));
    (finish(&mut project.command(&["run", "Hi", "--allow", "writes"]), ""), project.read("list"))
}

fn choice(choice: &Value) -> Value {
    json!({ "choices": [choice] })
}

fn text(content: impl Into<Value>) -> Value {
    choice(&json!({ "delta": { "content": content.into() } }))
}

fn end(reason: &str) -> Value {
    choice(&json!({ "delta": {}, "finish_reason": reason }))
}

fn lines(lines: &[Value]) -> Reply {
    Reply::raw(200, lines.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"))
}

#[test]
fn a_call_in_reasoning_never_runs() {
    let call = add_kiwi();
    let parts = [
        json!([{ "type": "reasoning", "text": call }]),
        json!([{ "type": "thinking", "thinking": [{ "type": "text", "text": call }] }]),
        json!([{ "type": "text", "text": call, "thought": true }]),
        json!([{ "type": "some_new_kind", "text": call }]),
    ];
    let answer = text(json!([{ "type": "text", "text": "No need." }]));
    let mut streams: Vec<_> =
        parts.map(|part| ("vllm", Reply::events(&[text(part), answer.clone(), end("stop")]))).into();
    let block = |index, kind, text: &str| {
        [
            json!({ "type": "content_block_start", "index": index, "content_block": { "type": kind } }),
            json!({ "type": "content_block_delta", "index": index, "delta": { "type": "text_delta", "text": text } }),
        ]
    };
    let stop = [json!({ "type": "message_stop" })];
    streams.push((
        "anthropic",
        Reply::events(&[&block(0, "thinking", &call)[..], &block(1, "text", "No need."), &stop].concat()),
    ));
    streams
        .push(("ollama", lines(&[json!({ "message": { "reasoning": call, "content": "No need." }, "done": true })])));
    for (kind, stream) in streams {
        let (finished, list) = run(kind, stream);
        assert_eq!((finished.exits(0).stdout.as_str(), list.as_str()), ("No need.\n", "end\n"));
    }
}

#[test]
fn what_a_service_repeats_runs_once() {
    let call = add_kiwi();
    let (start, rest) = call.split_at(20);
    let streamed = |last: Value| Reply::events(&[text(start), text(rest), choice(&last)]);
    let message = |content: &str| json!({ "message": { "content": content }, "finish_reason": "stop" });
    let arguments = json!({ "path": "list", "old_text": "end", "new_text": "kiwi\nend" });
    let lifted = json!({ "tool_calls": [{ "function": { "name": "edit_file", "arguments": arguments } }] });
    for (kind, stream) in [
        ("vllm", streamed(message(&call))),
        ("vllm", streamed(message(&format!("<think>Hm.</think>\n{call}")))),
        ("vllm", streamed(json!({ "delta": { "content": call }, "finish_reason": "stop" }))),
        ("vllm", streamed(json!({ "delta": lifted, "finish_reason": "tool_calls" }))),
        ("vllm", Reply::events(&[text(start), choice(&message(&call))])),
        ("vllm", Reply::events(&[choice(&json!({ "message": { "content": start } })), choice(&message(&call))])),
        (
            "vllm",
            Reply::events(&[choice(&json!({ "delta": lifted })), choice(&json!({ "message": lifted })), end("stop")]),
        ),
        (
            "ollama",
            lines(&[
                json!({ "message": { "content": call } }),
                json!({ "message": { "content": call }, "done": true }),
            ]),
        ),
        ("ollama", lines(&[json!({ "message": lifted }), json!({ "message": lifted, "done": true })])),
        (
            "anthropic",
            Reply::events(&[
                json!({ "type": "content_block_delta", "delta": { "type": "text_delta", "text": call } }),
                json!({ "type": "message", "content": [{ "type": "text", "text": call }], "stop_reason": "end_turn" }),
            ]),
        ),
    ] {
        let (finished, list) = run(kind, stream);
        assert_eq!(list, "kiwi\nend\n", "{:?}", finished.exits(0));
    }
    let short = [text("1"), choice(&json!({ "delta": { "content": "1" }, "finish_reason": "stop" }))];
    assert_eq!(run("vllm", Reply::events(&short)).0.stdout, "11\n");
}

#[test]
fn nothing_runs_in_a_reply_that_was_filtered_or_broke_off() {
    let (call, invented) = (text(add_kiwi()), text("\n<tool_result>\nEdited."));
    let reasons = ["SAFETY", "content_filter: RECITATION", "PROHIBITED_CONTENT", "repetition", "guardrail_intervened"];
    let mut streams: Vec<_> = reasons.map(|reason| Reply::events(&[call.clone(), end(reason)])).into();
    streams.extend([
        Reply::events(&[call.clone(), end("content_filter"), end("stop")]),
        Reply::events(&[call.clone(), choice(&json!({ "finish_reason": "stop", "native_finish_reason": "SPII" }))]),
        Reply::events(&[call.clone(), invented, end("content_filter")]),
        Reply::events(&[choice(&json!({ "message": { "content": add_kiwi() } }))]),
        Reply::raw(200, format!("data: {call}\n\nevent: error\ndata: {{\"message\": \"Lost\"}}\n\ndata: [DONE]\n\n")),
    ]);
    for stream in streams {
        let (finished, list) = run("vllm", stream);
        assert_eq!((finished.exits(1).stdout.as_str(), list.as_str()), ("", "end\n"));
    }
}

#[test]
fn good_endings_need_no_warning_and_an_unknown_one_is_named() {
    let bare_done = Reply::raw(200, format!("data: {}\n\ndata: [DONE]\n\n", text(add_kiwi())));
    let ended_by = |reason| Reply::events(&[text(add_kiwi()), end(reason)]);
    for stream in [bare_done, ended_by("eos"), ended_by("END_TURN"), ended_by("tool_calls")] {
        let (finished, list) = run("vllm", stream);
        finished.exits(0).never_says("does not know");
        assert_eq!(list, "kiwi\nend\n");
    }
    run("vllm", ended_by("sunset")).0.exits(0).says("\"sunset\", which Helve does not know");
}

#[test]
fn reasoning_that_is_only_in_the_total_counts_against_the_budget() {
    let usage = json!({ "usage": { "prompt_tokens": 900, "completion_tokens": 9, "total_tokens": 90_909 } });
    let model = ScriptedModel::start([Reply::events(&[text("<list_files/>"), end("stop"), usage])]);
    Project::new(&[]).run(&model, &["--token-budget", "50000"]).exits(3).says("token budget");
}

#[test]
fn lm_studio_is_asked_for_the_window_once_it_has_loaded_the_model() {
    let downloads =
        |instances| json!({ "models": [{ "key": "first" }, { "key": "second", "loaded_instances": instances }] });
    let loaded = downloads(json!([{ "id": "second", "config": { "context_length": 4096 } }]));
    let model = ScriptedModel::start(["From half of the prompt.", "Hello.", "Hello."])
        .with("/v1/models", json!({ "data": [{ "id": "first" }, { "id": "second" }] }))
        .with("/api/v1/models", downloads(json!([])))
        .once_asked("/api/v1/models", loaded);
    let project = Project::new(&[("big", &"word\n".repeat(1900).replace('w', "a long w"))]);
    let url = model.base_url();
    let cut = project.helve(&["run", "Sum up @big", "--base-url", &url, "--model", "second"]);
    assert_eq!(cut.exits(0).says("a context of 4096").stdout, "Hello.\n");

    project.helve(&["run", "Hi", "--base-url", &url]).exits(0).never_says("assumed");
    assert_eq!(model.requests()[2].body["model"], "second");
}
