//! Model services in other formats and sizes, and their errors.

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

use super::{Finished, Project, finish};

pub(crate) const PNG: &[u8] = b"\x89PNG\r\n";

pub(crate) const PNG_BASE64: &str = "iVBORw0K";

pub(crate) fn run_as(kind: &str, model: &ScriptedModel, flags: &[&str]) -> Finished {
    let project = Project::new(&[("a", "text\n")]);
    project.write("shot.png", PNG);
    let provider = json!({ "name": kind, "kind": (kind == "ollama").then_some(kind), "baseUrl": model.base_url(), "apiKeyEnv": "KEY", "stallSeconds": 2 });
    project.configure(&json!({ "providers": [provider], "model": "m", "reasoningLimit": 1000 }));
    finish(project.command(&["run", "Hi"]).args(flags).env("KEY", "sk-1"), "")
}

pub(crate) fn refusal(status: u16, message: &str) -> Reply {
    Reply::raw(status, json!({ "error": { "message": message } }).to_string())
}

pub(crate) fn delta(delta: &Value, finish_reason: Option<&str>) -> Value {
    json!({ "choices": [{ "delta": delta, "finish_reason": finish_reason }] })
}

pub(crate) fn anthropic_reply(text: &str, stop_reason: &str) -> Reply {
    Reply::events(&[
        json!({ "type": "message_start", "message": { "usage": { "input_tokens": 10, "cache_read_input_tokens": 1900, "cache_creation_input_tokens": 90 } } }),
        json!({ "type": "ping" }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "thinking_delta", "thinking": "Pondering." } }),
        json!({ "type": "something_new" }),
        json!({ "type": "content_block_delta", "index": 1, "delta": { "type": "text_delta", "text": text } }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": { "output_tokens": 5 } }),
        json!({ "type": "message_stop" }),
    ])
}

pub(crate) fn of_size(parameters: u64, replies: &[&str]) -> ScriptedModel {
    let list = json!({ "data": [{ "id": "scripted", "meta": { "n_params": parameters } }] });
    ScriptedModel::start(replies.to_vec()).with("/v1/models", list)
}

pub(crate) fn small(replies: &[&str]) -> ScriptedModel {
    of_size(1_700_000_000, replies)
}
