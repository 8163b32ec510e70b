//! Chat Completions, as OpenAI and the many compatible services speak it.

use serde_json::{Value, json};

use crate::finish::Finish;
use crate::frame::{Content, Frame, Usage};
use crate::http::Http;
use crate::wire::Parameter;
use crate::{Image, ModelInfo, Preset, ProviderError};

/// The fields in which model lists give the context size.
const CONTEXT_FIELDS: [&str; 5] =
    ["/meta/n_ctx", "/max_model_len", "/context_window", "/context_length", "/max_input_tokens"];

pub(crate) fn parameters(temperature: Option<Value>) -> Vec<Parameter> {
    let usage = Parameter::optional("stream_options", json!({ "include_usage": true }), &["include_usage"]);
    std::iter::once(usage).chain(temperature.map(|value| Parameter::optional("temperature", value, &[]))).collect()
}

pub(crate) fn image_part(image: &Image) -> Value {
    json!({ "type": "image_url", "image_url": { "url": format!("data:{};base64,{}", image.media_type, image.base64) } })
}

/// The size that llama.cpp has loaded its model with.
pub(crate) async fn llama_context_size(http: &Http) -> Option<u64> {
    let properties = http.probe(http.provider.server_url("props")).await.ok()?;
    properties["default_generation_settings"]["n_ctx"].as_u64().filter(|&size| size > 0)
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

pub(super) fn decode(event: &Value) -> Frame {
    let choice = &event["choices"][0];
    let reason = |field: &str| choice[field].as_str().filter(|reason| !["", "null"].contains(reason));
    // A router turns reasons that it does not know into "stop", and gives the model's own beside that.
    let native_fault = reason("native_finish_reason").filter(|reason| Finish::is_fault(reason));
    Frame {
        delta: Content::of(&choice["delta"]),
        message: Content::of(&choice["message"]),
        finish_reason: native_fault.or(reason("finish_reason")).map(str::to_owned),
        usage: usage(&event["usage"]).or_else(|| usage(&event["x_groq"]["usage"])),
        is_last: false,
    }
}

/// xAI and Gemini count reasoning only in the total.
fn usage(usage: &Value) -> Option<Usage> {
    let prompt_tokens = usage["prompt_tokens"].as_u64()?;
    let beyond_prompt = usage["total_tokens"].as_u64().map(|total| total.saturating_sub(prompt_tokens));
    Some(Usage { prompt_tokens, reply_tokens: usage["completion_tokens"].as_u64().max(beyond_prompt)? })
}
