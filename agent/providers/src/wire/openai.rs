//! Chat Completions, as OpenAI and the many compatible services speak it.

use serde_json::{Value, json};

use super::Parameter;
use crate::http::Http;
use crate::reply::Decoded;
use crate::{Chunk, Image, ModelInfo, Preset, ProviderError, Usage};

/// Where model lists tell the context size.
const CONTEXT_FIELDS: [&str; 5] =
    ["/meta/n_ctx", "/max_model_len", "/context_window", "/context_length", "/max_input_tokens"];
const REASONING_FIELDS: [&str; 5] = [
    "/reasoning_content",
    "/reasoning",
    "/reasoning_text",
    "/reasoning_details/0/text",
    "/reasoning_details/0/summary",
];

pub(crate) fn parameters(is_greedy: bool) -> Vec<Parameter> {
    let usage = Parameter::optional("stream_options", json!({ "include_usage": true }), &["include_usage"]);
    std::iter::once(usage).chain(is_greedy.then(|| Parameter::optional("temperature", 0.into(), &[]))).collect()
}

pub(super) fn image_part(image: &Image) -> Value {
    json!({ "type": "image_url", "image_url": { "url": format!("data:{};base64,{}", image.media_type, image.base64) } })
}

/// The size that llama.cpp or LM Studio has loaded `model` with, from their own APIs.
pub(crate) async fn loaded_context_size(http: &Http, model: &str) -> Option<u64> {
    let ask = async |route| http.probe(http.provider.server_url(route)).await.unwrap_or_default();
    let (llama, studio) = (ask("props").await, ask("api/v1/models").await);
    let instances = studio["models"].as_array().into_iter().flatten().flat_map(|entry| {
        let instances = entry["loaded_instances"].as_array().into_iter().flatten();
        instances.filter(move |instance| entry["key"] == model || instance["id"] == model)
    });
    let sizes = instances.map(|instance| &instance["config"]["context_length"]);
    sizes.chain([&llama["default_generation_settings"]["n_ctx"]]).filter_map(Value::as_u64).find(|&size| size > 0)
}

/// Anthropic's list has this shape too.
pub(crate) fn models(http: &Http, list: &Value) -> Result<Vec<ModelInfo>, ProviderError> {
    let entries = list["data"].as_array().or_else(|| list.as_array());
    let entries = entries.ok_or_else(|| http.broken("is not a list of models. Name the model with --model."))?;
    let describe = |entry: &Value| {
        let name = entry["id"].as_str()?;
        Some(ModelInfo {
            context_size: CONTEXT_FIELDS
                .iter()
                .filter_map(|field| entry.pointer(field)?.as_u64())
                .find(|&size| size > 0),
            max_reply_tokens: entry["max_tokens"].as_u64().filter(|&tokens| tokens > 0),
            parameter_count: entry["meta"]["n_params"].as_u64(),
            served_by: entry["owned_by"]
                .as_str()
                .filter(|owner| matches!(*owner, "llamacpp" | "vllm"))
                .and_then(Preset::named),
            ..ModelInfo::named(name)
        })
    };
    Ok(entries.iter().filter_map(describe).collect())
}

pub(crate) fn decode(frame: &Value, into: &mut Decoded) {
    let choice = &frame["choices"][0];
    // A service that ignores `stream` sends one whole message.
    let delta = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
    into.push(
        Chunk::Reasoning,
        REASONING_FIELDS.iter().filter_map(|field| delta.pointer(field)?.as_str()).find(|text| !text.is_empty()),
    );
    into.push(Chunk::Text, delta["content"].as_str());
    delta["content"].as_array().into_iter().flatten().for_each(|part| into.push(Chunk::Text, part["text"].as_str()));
    into.lift_all(&delta["tool_calls"]);
    // JSON that parses is whole, even if it gives no reason for ending.
    if choice["message"].is_object() && !choice["delta"].is_object() {
        into.finish_reason = Some("stop".to_owned());
    }
    if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
        into.finish_reason = Some(reason.to_owned());
    }
    let usage = if frame["usage"].is_object() { &frame["usage"] } else { &frame["x_groq"]["usage"] };
    if let (Some(prompt_tokens), Some(reply_tokens)) =
        (usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64())
    {
        into.usage = Some(Usage { prompt_tokens, reply_tokens });
    }
}
