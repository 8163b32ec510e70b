//! The Responses API.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use crate::support::services::{PNG_BASE64, refusal, run_as};
use crate::support::{Project, assert_has, read_call, write_call};

fn text(delta: &str) -> Value {
    json!({ "type": "response.output_text.delta", "delta": delta })
}

fn response(text: &str) -> Value {
    let thought = json!({ "type": "reasoning", "summary": [{ "type": "summary_text", "text": write_call("b", "x") }] });
    let message = json!({ "type": "message", "content": [{ "type": "output_text", "text": text }] });
    json!({ "status": "completed", "error": null, "output": [thought, message] })
}

fn streamed(answer: &str) -> Reply {
    Reply::events(&[
        json!({ "type": "response.created", "response": { "status": "in_progress", "error": null, "output": [] } }),
        text(&answer[..2]),
        text(&answer[2..]),
        json!({ "type": "response.output_text.done", "text": answer }),
        json!({ "type": "response.completed", "response": response(answer) }),
    ])
}

#[test]
fn a_model_that_has_no_other_format_is_asked_there_from_then_on() {
    let only = refusal(404, "This model is only supported in v1/responses and not in v1/chat/completions.");
    let model = ScriptedModel::start([only, streamed(&read_call("a")), streamed("Done.")]);
    let finished = run_as("openai", &model, &["--effort", "high", "--image", "shot.png"]);
    assert_eq!(finished.exits(0).says("Responses API").never_says("write_file").stdout, "Done.\n");

    let last = model.requests().remove(2);
    assert_eq!(last.uri.path(), "/v1/responses");
    let fields: Vec<_> = last.body.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["model", "input", "stream", "store", "max_output_tokens", "reasoning"]);
    assert_eq!([&last.body["store"], &last.body["reasoning"]], [&json!(false), &json!({ "effort": "high" })]);
    let [.., request, _, result] = &last.body["input"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(request["content"][0]["image_url"], format!("data:image/png;base64,{PNG_BASE64}"));
    assert_eq!(request["content"][1]["type"], "input_text");
    assert_has(result["content"].as_str().unwrap(), "text\n</tool_result>");
}

#[test]
fn a_base_url_can_name_it_and_only_a_whole_reply_runs() {
    let call = text(&write_call("b", "x"));
    let incomplete = |reason| {
        let response = json!({ "status": "incomplete", "incomplete_details": { "reason": reason } });
        json!({ "type": "response.incomplete", "response": response })
    };
    let failed = json!({ "type": "response.failed", "response": { "error": { "message": "It fell over" } } });
    for (events, code, said) in [
        (vec![call.clone(), incomplete("max_output_tokens")], 0, "cut off"),
        (vec![call.clone(), incomplete("content_filter")], 1, "content_filter"),
        (vec![call.clone(), failed], 1, "It fell over"),
        (vec![call], 1, "ended before it was finished"),
        (vec![json!({ "type": "response.refusal.delta", "delta": "Not that." })], 1, "declined: Not that."),
    ] {
        let model = ScriptedModel::start([Reply::events(&events), Reply::raw(200, response("Whole.").to_string())]);
        let (project, url) = (Project::new(&[]), format!("{}/responses", model.base_url()));
        project.helve(&["run", "Hi", "--base-url", &url, "--model", "m", "--allow", "writes"]).exits(code).says(said);
        assert_eq!(model.requests()[0].uri.path(), "/v1/responses");
        assert!(!project.has("b"));
    }
}
