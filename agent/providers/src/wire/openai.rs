//! Chat Completions, as OpenAI and the many compatible services speak it.

use serde_json::{Value, json};

use crate::http::Http;
use crate::reply::Decoded;
use crate::{Chunk, ModelInfo, ProviderError, Usage};

/// Where model lists tell the context size.
const CONTEXT_FIELDS: [&str; 4] = ["/meta/n_ctx", "/max_model_len", "/context_window", "/context_length"];

pub(crate) fn parameters() -> Vec<(&'static str, Value)> {
    vec![("stream_options", json!({ "include_usage": true }))]
}

pub(crate) async fn models(http: &Http) -> Result<Vec<ModelInfo>, ProviderError> {
    let list = http.get(http.provider.url("models")).await?;
    let entries = list["data"].as_array().or_else(|| list.as_array());
    let entries = entries.ok_or_else(|| http.broken("is not a list of models. Name the model with --model."))?;
    let describe = |entry: &Value| {
        let name = entry["id"].as_str()?;
        let context_size = CONTEXT_FIELDS.iter().find_map(|field| entry.pointer(field)?.as_u64());
        Some(ModelInfo { context_size, ..ModelInfo::named(name) })
    };
    Ok(entries.iter().filter_map(describe).collect())
}

pub(crate) fn decode(frame: &Value, into: &mut Decoded) {
    let choice = &frame["choices"][0];
    // A service that ignores `stream` sends one whole message.
    let delta = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
    let reasoning = ["reasoning_content", "reasoning", "reasoning_text"];
    into.push(
        Chunk::Reasoning,
        reasoning.iter().filter_map(|field| delta[field].as_str()).find(|text| !text.is_empty()),
    );
    into.push(Chunk::Text, delta["content"].as_str());
    if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
        into.finish_reason = Some(reason.to_owned());
    }
    let usage = &frame["usage"];
    if let (Some(prompt_tokens), Some(reply_tokens)) =
        (usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64())
    {
        into.usage = Some(Usage { prompt_tokens, reply_tokens });
    }
}
